#include "base/thread.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

/* A thread names itself: naming another means writing to /proc, which a listener may not. */
static void *begin(void *argument)
{
	const struct sv_thread *thread = argument;

	pthread_setname_np(pthread_self(), thread->name);
	return thread->run(thread->argument);
}

bool sv_thread_start(struct sv_thread *thread, const char *name, void *(*run)(void *),
                     void *argument, struct sv_error *err)
{
	/* Blocked, these would kill the process without running its handlers. */
	static const int synchronous[] = {
		SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS, SIGABRT
	};
	sigset_t all, previous;

	*thread = (struct sv_thread){ .name = name, .run = run, .argument = argument };
	sigfillset(&all);
	for (size_t i = 0; i < SV_COUNT(synchronous); i++)
		sigdelset(&all, synchronous[i]);
	pthread_sigmask(SIG_SETMASK, &all, &previous);
	int status = pthread_create(&thread->id, NULL, begin, thread);
	pthread_sigmask(SIG_SETMASK, &previous, NULL);
	if (status != 0)
		return sv_fail(err, SV_EXIT_FAILURE, "check the limit on processes (ulimit -u)",
		               "cannot start the %s thread: %s", name, strerror(status));
	thread->is_running = true;
	return true;
}

void sv_thread_join(struct sv_thread *thread)
{
	if (thread->is_running)
		pthread_join(thread->id, NULL);
	thread->is_running = false;
}

bool sv_wakeup_open(struct sv_wakeup *wakeup, struct sv_error *err)
{
	wakeup->fd = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
	wakeup->is_open = wakeup->fd >= 0;
	return wakeup->is_open ||
	       sv_fail(err, SV_EXIT_FAILURE, "check the limit on open files (ulimit -n)",
	               "cannot open an event descriptor: %s", strerror(errno));
}

void sv_wakeup_close(struct sv_wakeup *wakeup)
{
	if (wakeup->is_open)
		close(wakeup->fd);
	wakeup->is_open = false;
}

void sv_wakeup_signal(const struct sv_wakeup *wakeup)
{
	eventfd_write(wakeup->fd, 1);
}

void sv_wakeup_clear(const struct sv_wakeup *wakeup)
{
	eventfd_t signals;

	eventfd_read(wakeup->fd, &signals);
}

void sv_poll_until(struct pollfd *fds, size_t count, sv_time deadline)
{
	sv_time now = sv_now(), wait = deadline > now ? deadline - now : 0;
	struct timespec timeout = { (time_t)(wait / SV_SECOND), (long)(wait % SV_SECOND) };

	if (ppoll(fds, count, deadline == SV_NEVER ? NULL : &timeout, NULL) < 0)
		for (size_t i = 0; i < count; i++)
			fds[i].revents = 0;
}
