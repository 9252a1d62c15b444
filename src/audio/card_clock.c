#include "audio/card_clock.h"

#include <math.h>
#include <stdlib.h>

#define SAMPLE_NS ((double)SV_SECOND / SV_SAMPLE_RATE)
#define DRIFT_MAX 0.003
#define CORRECTION_MAX 0.002
#define WINDOWS_TO_SETTLE 12

/* Long enough to hold some looks that came just after the position moved. */
static sv_time window_length(const struct sv_card_clock *clock)
{
	return SV_MAX(250 * SV_MS, 30 * clock->period);
}

/* A greater error is not drift: the card has lost or skipped samples. */
static sv_time tolerance(const struct sv_card_clock *clock)
{
	return SV_MAX(3 * SV_MS, clock->period / 2);
}

void sv_card_clock_init(struct sv_card_clock *clock, sv_time period)
{
	*clock = (struct sv_card_clock){ .period = period };
}

void sv_card_clock_set(struct sv_card_clock *clock, double position, sv_time instant)
{
	clock->position = position;
	clock->instant = instant;
	clock->correction = 0;
	clock->window_start = instant;
	clock->earliest = SV_NEVER;
	clock->windows = 0;
}

sv_time sv_card_clock_when(const struct sv_card_clock *clock, double position)
{
	double sample_ns = SAMPLE_NS * (1 + clock->drift + clock->correction);

	return clock->instant + llround((position - clock->position) * sample_ns);
}

/* A proportional-integral loop, quick at first and then calm. */
static void steer(struct sv_card_clock *clock, double error_share)
{
	double gain = clock->windows < WINDOWS_TO_SETTLE ? 0.6 : 0.2;

	clock->correction = SV_CLAMP(gain * error_share, -CORRECTION_MAX, CORRECTION_MAX);
	clock->drift += gain / 4 * clock->correction;
	clock->drift = SV_CLAMP(clock->drift, -DRIFT_MAX, DRIFT_MAX);
	clock->windows = SV_MIN(clock->windows + 1, WINDOWS_TO_SETTLE);
}

sv_time sv_card_clock_observe(struct sv_card_clock *clock, double position, sv_time instant)
{
	sv_time expected = sv_card_clock_when(clock, position);
	sv_time late = instant - expected;
	sv_time elapsed = instant - clock->window_start;

	if (late < -tolerance(clock)) {
		sv_card_clock_set(clock, position, instant);
		return 0;
	}
	clock->earliest = SV_MIN(clock->earliest, late);
	if (elapsed < window_length(clock))
		return late;
	if (clock->earliest > tolerance(clock)) {
		late -= clock->earliest;
		sv_card_clock_set(clock, position, instant - late);
		return late;
	}
	clock->position = position;
	clock->instant = expected;
	steer(clock, (double)clock->earliest / (double)elapsed);
	clock->window_start = instant;
	clock->earliest = SV_NEVER;
	return late;
}
