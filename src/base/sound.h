/* Sound as it passes between svoice's parts: mono floats, full scale at +-1, at one rate. */
#pragma once

#include "base/clock.h"

#define SV_SAMPLE_RATE 48000
#define SV_FRAME_SAMPLES 1080
#define SV_FRAME_NS (22500 * SV_US)

static inline sv_time sv_samples_to_time(int64_t samples)
{
	return samples * 62500 / 3;
}

static inline int64_t sv_time_to_samples(sv_time time)
{
	return time * 3 / 62500;
}
