/* The monotonic clock. Nothing in svoice depends on the wall clock. */
#pragma once

#include "base/base.h"

/* An instant or a duration, in nanoseconds. */
typedef int64_t sv_time;

#define SV_US ((sv_time)1000)
#define SV_MS (1000 * SV_US)
#define SV_SECOND (1000 * SV_MS)
#define SV_NEVER INT64_MAX

sv_time sv_now(void);

/* Processor time that this thread has used: being preempted is not work. */
sv_time sv_thread_work(void);

/* Returns at once if `instant` has passed. Signals do not cut it short. */
void sv_sleep_until(sv_time instant);

static inline double sv_milliseconds(sv_time duration)
{
	return (double)duration / (double)SV_MS;
}

static inline double sv_seconds(sv_time duration)
{
	return (double)duration / (double)SV_SECOND;
}
