#include "cli/sound_setup.h"

#include <alsa/asoundlib.h>
#include <signal.h>
#include <sys/resource.h>

#include "base/priority.h"

/* The kernel sends SIGXCPU at half of this, and SIGKILL at all of it. rtkit allows no more. */
#define SPINNING_MAX_US 200000

static void ignore_message(const char *file, int line, const char *function, int error,
                           const char *format, ...)
{
	(void)file, (void)line, (void)function, (void)error, (void)format;
}

static void limit_spinning(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_RTTIME, &limit) != 0)
		return;
	limit.rlim_max = SV_MIN(limit.rlim_max, (rlim_t)SPINNING_MAX_US);
	limit.rlim_cur = limit.rlim_max / 2;
	setrlimit(RLIMIT_RTTIME, &limit);
}

/* Runs on the thread that spun. The kernel has moved the soft limit past the hard one. */
static void on_spinning(int signal)
{
	int saved = errno;

	(void)signal;
	sv_priority_drop();
	limit_spinning();
	errno = saved;
}

void sv_sound_setup(void)
{
	snd_lib_error_set_handler(ignore_message);
	sigaction(SIGXCPU, &(struct sigaction){ .sa_handler = on_spinning, .sa_flags = SA_RESTART },
	          NULL);
	limit_spinning();
}
