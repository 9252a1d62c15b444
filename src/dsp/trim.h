/* A resampler for ratios very near 1 that may change at every call, as following another clock
 * needs. speexdsp would rebuild its filter, and may allocate, at each change. */
#pragma once

#include "base/base.h"

#define SV_TRIM_DELAY 8 /* samples */
#define SV_TRIM_TAPS (2 * SV_TRIM_DELAY)
#define SV_TRIM_PHASES 64
#define SV_TRIM_MAX 0.005
#define SV_TRIM_INPUT_MAX 2048

struct sv_trim {
	float filters[SV_TRIM_PHASES + 1][SV_TRIM_TAPS];
	float window[SV_TRIM_TAPS + SV_TRIM_INPUT_MAX];
	double position; /* of the next output, in `window` */
};

void sv_trim_init(struct sv_trim *trim);

/* Plays `count` samples faster by the fraction `haste`, which is at most SV_TRIM_MAX either way.
 * Returns the samples written: count / (1 + haste), give or take one. */
size_t sv_trim_run(struct sv_trim *trim, const float *in, size_t count, double haste, float *out);
