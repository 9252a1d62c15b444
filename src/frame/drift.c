#include "frame/drift.h"

#include <math.h>

#define BLOCK (500 * SV_MS)
#define POINTS_AT_FIRST 4 /* as if the clocks had been seen to agree, against early noise */
#define POINTS_MAX 80
#define STEP_SECONDS 0.003 /* a surprise this large is a new route or an xrun, not drift */
#define GAIN_MAX 0.003

void sv_drift_init(struct sv_drift *drift)
{
	*drift = (struct sv_drift){ .least_sent = SV_NEVER, .least_played = SV_NEVER };
}

void sv_drift_note_sent(struct sv_drift *drift, sv_time offset)
{
	drift->least_sent = SV_MIN(drift->least_sent, offset);
}

/* Least squares, one point at a time, until the memory is full. */
static void fit(struct sv_drift *drift, double gap, double elapsed)
{
	double expected = drift->gap + drift->gain * elapsed, surprise = gap - expected;

	if (drift->points == 0 || fabs(surprise) > STEP_SECONDS) {
		drift->points = SV_MAX(drift->points, POINTS_AT_FIRST);
		drift->gap = gap;
		return;
	}

	double n = drift->points = SV_MIN(drift->points + 1, POINTS_MAX);
	double gain = drift->gain + 6 / (n * (n + 1)) * surprise / elapsed;

	drift->gap = expected + (4 * n - 2) / (n * (n + 1)) * surprise;
	drift->gain = SV_CLAMP(gain, -GAIN_MAX, GAIN_MAX);
}

void sv_drift_note_played(struct sv_drift *drift, sv_time heard_at, sv_time played)
{
	if (heard_at - drift->block_start >= BLOCK) {
		if (drift->least_sent != SV_NEVER && drift->least_played != SV_NEVER)
			fit(drift, sv_seconds(drift->least_played - drift->least_sent),
			    sv_seconds(heard_at - drift->block_start));
		drift->block_start = heard_at;
		drift->least_sent = drift->least_played = SV_NEVER;
	}
	drift->least_played = SV_MIN(drift->least_played, heard_at - played);
}
