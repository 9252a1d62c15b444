#include "base/clock.h"

#include <errno.h>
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

	while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL) == EINTR)
		continue;
}

sv_time sv_thread_work(void)
{
	struct timespec used;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
	return used.tv_sec * SV_SECOND + used.tv_nsec;
}
