#include "audio/priority.h"

#include <pthread.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>

/* Above ordinary threads; below sound servers and the kernel's interrupt threads, which feed us. */
#define REAL_TIME_PRIORITY 4

bool sv_priority_raise(void)
{
	struct sched_param wanted = { .sched_priority = REAL_TIME_PRIORITY };
	struct rlimit allowed;

	/* An ordinary thread's timers may otherwise fire 50 microseconds late. */
	(void)prctl(PR_SET_TIMERSLACK, 1UL, 0UL, 0UL, 0UL);

	if (getrlimit(RLIMIT_RTPRIO, &allowed) == 0 && allowed.rlim_cur > 0 &&
	    allowed.rlim_cur < REAL_TIME_PRIORITY)
		wanted.sched_priority = (int)allowed.rlim_cur;
	return pthread_setschedparam(pthread_self(), SCHED_FIFO | SCHED_RESET_ON_FORK, &wanted) == 0;
}
