/* Replaces the monotonic clock of the program that includes it, and of its ALSA plugins. Time
 * passes only in sleeps and polls, so a minute of sound is quick and the same on any machine. */
#pragma once

/* Include this first: a fortified libc would define ppoll() itself. */
#undef _FORTIFY_SOURCE

#include <poll.h>
#include <signal.h>
#include <time.h>

#include "base/clock.h"
#include "base/prng.h"

static struct {
	sv_time now;
	sv_time oversleep_max; /* each sleep ends up to this much late */
	sv_time poll_max;
	unsigned long waits;
	struct sv_prng prng;
} made_up = { .now = 1000 * SV_SECOND, .poll_max = SV_MS };

static sv_time from_timespec(const struct timespec *time)
{
	return time->tv_sec * SV_SECOND + time->tv_nsec;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved */
int clock_gettime(clockid_t clock, struct timespec *time)
{
	(void)clock;
	made_up.now += SV_US;
	*time = (struct timespec){ made_up.now / SV_SECOND, made_up.now % SV_SECOND };
	return 0;
}

int clock_nanosleep(clockid_t clock, int flags, const struct timespec *until, struct timespec *left)
{
	(void)clock, (void)flags, (void)left;
	made_up.waits++;
	if (from_timespec(until) > made_up.now)
		made_up.now = from_timespec(until) + (sv_time)(sv_prng_unit(&made_up.prng) *
		                                               (double)made_up.oversleep_max);
	return 0;
}

/* Descriptors keep real time, so a poll just ends early, as it may. */
int ppoll(struct pollfd *fds, nfds_t count, const struct timespec *timeout, const sigset_t *mask)
{
	(void)fds, (void)count, (void)mask;
	made_up.waits++;
	made_up.now += SV_MIN(from_timespec(timeout), made_up.poll_max);
	return 0;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
