/* Sound as it passes between svoice's parts: floats, full scale at +-1, at one rate. It is mono
 * unless a number of channels goes with it; they are then interleaved, and counts are of one. */
#pragma once

#include "base/clock.h"

#define SV_SAMPLE_RATE 48000
#define SV_CHANNELS_MAX 2

/* The frame of speech, and the longest that any format has. */
#define SV_FRAME_SAMPLES 1080
#define SV_FRAME_NS (22500 * SV_US)

/* The most samples that an audio thread handles at a time. */
#define SV_BLOCK_MAX ((size_t)2 * SV_FRAME_SAMPLES)

static inline sv_time sv_samples_to_time(int64_t samples)
{
	return samples * 62500 / 3;
}

static inline int64_t sv_time_to_samples(sv_time time)
{
	return time * 3 / 62500;
}
