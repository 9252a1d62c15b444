/* Moves the delay to where it should be as inaudibly as it can. Drift and small errors are taken up
 * by fine resampling; larger ones wait for a pause, and only if none comes is speech spliced. */
#pragma once

#include "dsp/stretch.h"
#include "frame/drift.h"

#define SV_DELAY_CONTROL_CALLS 24

struct sv_delay_control {
	struct sv_drift drift;

	int64_t played;                               /* samples */
	sv_time call_offsets[SV_DELAY_CONTROL_CALLS]; /* from the sound played to the device's
	                                               * latest calls
	                                               */
	size_t calls;

	float speech_level, noise_level;
	unsigned quiet_frames; /* in a row */
	double impatience;     /* grows while the delay is wrong */
	int allowance;         /* samples that may be spliced in speech */
};

void sv_delay_control_init(struct sv_delay_control *control);

/* Once a frame: the earliest that the device might have asked for it, given that it did so `now`.
 */
sv_time sv_delay_control_deadline(struct sv_delay_control *control, sv_time now);

/* Below, `excess` is how much longer the delay is than it should be, and `wait` is how long the
 * quickest packets should wait. */

/* How much faster to play, for sv_drift_resampler_run(). */
double sv_delay_control_haste(const struct sv_delay_control *control, sv_time excess, sv_time wait);

/* The samples to add if there is a free chance to. */
size_t sv_delay_control_shortfall(sv_time excess, sv_time wait);

/* Once a frame: the samples to leave out, or if negative to repeat; or 0. `frame` is as for
 * sv_splice_apply(), whose limit a pause may exceed. */
int sv_delay_control_splice(struct sv_delay_control *control, const float *frame, bool is_concealed,
                            sv_time excess, sv_time wait);
