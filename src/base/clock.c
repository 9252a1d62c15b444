#include "base/clock.h"

#include <errno.h>
#include <poll.h>
#include <time.h>

sv_time sv_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * SV_SECOND + now.tv_nsec;
}

void sv_sleep_until(sv_time instant)
{
	struct timespec until = { (time_t)(instant / SV_SECOND), (long)(instant % SV_SECOND) };
	int error;

	while ((error = clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL)) == EINTR)
		continue;
	/* A sandbox may forbid the call, and a real-time thread must not spin for that. */
	while (error != 0 && sv_now() < instant)
		poll(NULL, 0, 1);
}

sv_time sv_thread_work(void)
{
	struct timespec used;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
	return used.tv_sec * SV_SECOND + used.tv_nsec;
}
