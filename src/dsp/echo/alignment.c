#include "dsp/echo/alignment.h"

#include <math.h>
#include <stdlib.h>

#define PPM (SV_FRAME_SAMPLES * 1e-6) /* as a drift */
#define DRIFT_MAX (3000 * PPM)

/* How wrong each is taken to be when an echo is found. */
#define DRIFT_SPREAD (300 * PPM)
#define POSITION_SPREAD 0.32

/* Neighbouring bins and frames repeat each other's evidence about this many times. */
#define OVERLAP 4

/* The variance that each frame adds, as crystals warm and cool. */
#define POSITION_WANDER 1e-6
#define DRIFT_WANDER 1e-10

/* How far the position may stray from the timestamps, in samples, without an echo and with. */
#define STRAY_IDLE 64
#define STRAY_FOLLOWING 2400

/* Corrections take two frames to show, so larger ones would overshoot. */
#define GAIN_MAX 0.3

void sv_alignment_doubt_position(struct sv_alignment *alignment)
{
	alignment->position_variance += 1;
}

void sv_alignment_unsettle(struct sv_alignment *alignment)
{
	alignment->position_variance = POSITION_SPREAD * POSITION_SPREAD;
	alignment->drift_variance = DRIFT_SPREAD * DRIFT_SPREAD;
	alignment->covariance = 0;
}

static void add_drift(struct sv_alignment *alignment, double more)
{
	alignment->drift = SV_CLAMP(alignment->drift + more, -DRIFT_MAX, DRIFT_MAX);
}

static void predict(struct sv_alignment *alignment)
{
	alignment->position += SV_FRAME_SAMPLES + alignment->drift;
	alignment->position_variance +=
		2 * alignment->covariance + alignment->drift_variance + POSITION_WANDER;
	alignment->covariance += alignment->drift_variance;
	alignment->drift_variance += DRIFT_WANDER;
	alignment->frames++;
}

bool sv_alignment_advance(struct sv_alignment *alignment, const struct sv_reference *reference,
                          sv_time captured_at, bool follows_echo)
{
	sv_time gap = captured_at - alignment->captured_at - SV_FRAME_NS;
	bool has_gap = llabs(gap) > SV_REFERENCE_JUMP;

	predict(alignment);
	alignment->captured_at = captured_at;
	if (has_gap)
		alignment->position += sv_seconds(gap) * SV_SAMPLE_RATE;

	double stray = sv_reference_position(reference, captured_at) - 1 - alignment->position;

	if (fabs(stray) < (follows_echo ? STRAY_FOLLOWING : STRAY_IDLE))
		return has_gap;
	if (!follows_echo && fabs(stray) < 2 * DRIFT_MAX * alignment->frames)
		add_drift(alignment, stray / alignment->frames);
	alignment->position += stray;
	alignment->frames = 0;
	return true;
}

void sv_alignment_correct(struct sv_alignment *alignment, struct sv_mismatch error)
{
	if (error.certainty < 1e-6)
		return;

	double total = SV_MAX(alignment->position_variance + OVERLAP / error.certainty,
	                      alignment->position_variance / GAIN_MAX);
	double position_gain = alignment->position_variance / total;
	double drift_gain = alignment->covariance / total;

	alignment->position += position_gain * error.early;
	add_drift(alignment, drift_gain * error.early);
	alignment->drift_variance -= drift_gain * alignment->covariance;
	alignment->position_variance *= 1 - position_gain;
	alignment->covariance *= 1 - position_gain;
}
