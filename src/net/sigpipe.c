#include "net/sigpipe.h"

#include <pthread.h>

/* One for the process, as the signal's action is. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void sv_sigpipe_save(struct sigaction *saved)
{
	pthread_mutex_lock(&lock);
	sigaction(SIGPIPE, NULL, saved);
}

void sv_sigpipe_restore(const struct sigaction *saved)
{
	sigaction(SIGPIPE, saved, NULL);
	pthread_mutex_unlock(&lock);
}
