/* A resampler for ratios very near 1 that may change at every call, as following another clock
 * needs. speexdsp would rebuild its filter, and may allocate, at each change. */
#pragma once

#include "base/base.h"

#define SV_DRIFT_DELAY 8 /* samples */
#define SV_DRIFT_TAPS (2 * SV_DRIFT_DELAY)
#define SV_DRIFT_PHASES 64
#define SV_DRIFT_MAX 0.005
#define SV_DRIFT_INPUT_MAX 2048

struct sv_drift_resampler {
	float filters[SV_DRIFT_PHASES + 1][SV_DRIFT_TAPS];
	float window[SV_DRIFT_TAPS + SV_DRIFT_INPUT_MAX];
	double position; /* of the next output, in `window` */
};

void sv_drift_resampler_init(struct sv_drift_resampler *trim);

/* Plays `count` samples faster by the fraction `haste`, which is at most SV_DRIFT_MAX either way.
 * Returns the samples written: count / (1 + haste), give or take one. */
size_t sv_drift_resampler_run(struct sv_drift_resampler *trim, const float *in, size_t count,
                              double haste, float *out);
