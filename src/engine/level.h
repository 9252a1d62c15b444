/* A level meter that an audio thread feeds and any thread reads. */
#pragma once

#include <math.h>
#include <stdatomic.h>

#include "base/sound.h"

struct sv_level {
	_Atomic float peak; /* 1 is full scale */
};

/* Rises at once, and falls by about 45 dB a second. */
static inline void sv_level_feed(struct sv_level *level, const float *samples, size_t count,
                                 unsigned channels)
{
	float peak = level->peak * expf(-5.2f * (float)count / SV_SAMPLE_RATE);

	for (size_t i = 0; i < count * channels; i++)
		peak = SV_MAX(peak, fabsf(samples[i]));
	level->peak = peak < 1e-6f ? 0 : peak;
}
