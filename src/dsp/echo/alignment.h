/* Where in what was played each microphone frame lies.
 *
 * The devices' timestamps are good to a millisecond, but taking 40 dB off an echo needs a
 * microsecond. So they only place the first frame and bridge gaps. From there the position runs on
 * at the ratio of the two clocks, and a Kalman filter trims both from the echo itself. */
#pragma once

#include "dsp/echo/filter.h"
#include "dsp/echo/reference.h"

/* Starts zeroed. */
struct sv_alignment {
	double position; /* of the frame's last sample */
	double drift;    /* the further samples that are played in each frame */
	double position_variance, drift_variance, covariance;
	sv_time captured_at;
	unsigned frames; /* since the position was last taken from the timestamps */
};

/* Moves on to the next frame. Without an echo to follow, it keeps near the timestamps. Returns
 * whether the position jumped. */
bool sv_alignment_advance(struct sv_alignment *alignment, const struct sv_reference *reference,
                          sv_time captured_at, bool follows_echo);

/* Drop its confidence: in the position, and in the drift as well. */
void sv_alignment_doubt_position(struct sv_alignment *alignment);
void sv_alignment_unsettle(struct sv_alignment *alignment);

void sv_alignment_correct(struct sv_alignment *alignment, struct sv_mismatch error);
