/* The steady noise under speech, band by band: the least smoothed power of the last two seconds
 * or so, raised by what taking a minimum loses. */
#pragma once

#include "dsp/bands.h"

#define SV_NOISE_SPANS 6

/* Starts zeroed. */
struct sv_noise_floor {
	float power[SV_BANDS]; /* the result */
	float smoothed[SV_BANDS];
	float least[SV_NOISE_SPANS][SV_BANDS];
	size_t frames;
};

/* `other`, which may be NULL, is power that is known not to be noise. Where it could explain a
 * band, the floor stays where it is, unless the band is plainly quieter. */
void sv_noise_floor_update(struct sv_noise_floor *noise, const float power[static SV_BANDS],
                           const float *other);
