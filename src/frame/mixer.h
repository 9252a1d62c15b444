/* Adds up the peers' sound, which comes in pieces of any length, without delaying it. Gains move
 * without a click, and the sum never passes full scale. */
#pragma once

#include "base/sound.h"

/* Starts zeroed, and so fades in. It holds speech: wipe it. */
struct sv_mixer_input {
	float wanted_gain; /* set this at will */
	float gain;
	size_t queued; /* append to `sound` while this is at most SV_BLOCK_MAX */
	float sound[2 * SV_BLOCK_MAX * SV_CHANNELS_MAX];
};

/* Adds to `mix` the first `count` samples that the input has queued, and drops them. */
void sv_mixer_add(struct sv_mixer_input *input, float *mix, size_t count, unsigned channels);

/* Starts zeroed. */
struct sv_limiter {
	float cut; /* 1 less the gain */
};

/* Turns peaks down to full scale, and leaves sound that has had none of late exactly as it is.
 * `count` is at most SV_BLOCK_MAX. */
void sv_limiter_run(struct sv_limiter *limiter, float *sound, size_t count, unsigned channels);
