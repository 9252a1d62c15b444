/* The echo is modelled at 24 kHz, which halves the work and is exact up to 8.5 kHz. These convert
 * to that rate and back. */
#pragma once

#include "base/sound.h"

enum {
	SV_HALF_FRAME = SV_FRAME_SAMPLES / 2
};

/* The delay of either conversion, in samples of the half rate. */
#define SV_HALF_DELAY 8

/* Each starts zeroed. */
struct sv_decimator {
	float even[2 * SV_HALF_DELAY + SV_HALF_FRAME], odd[2 * SV_HALF_DELAY + SV_HALF_FRAME];
};

struct sv_interpolator {
	float recent[2 * SV_HALF_DELAY + SV_HALF_FRAME];
};

void sv_decimate(struct sv_decimator *decimator, const float frame[static SV_FRAME_SAMPLES],
                 float half[static SV_HALF_FRAME]);
void sv_interpolate(struct sv_interpolator *interpolator, const float half[static SV_HALF_FRAME],
                    float frame[static SV_FRAME_SAMPLES]);
