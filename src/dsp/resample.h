/* A streaming sample-rate converter for mono sound, on speexdsp. Only creation allocates. */
#pragma once

#include "base/error.h"

#define SV_RESAMPLE_RATE_MIN 1000
#define SV_RESAMPLE_RATE_MAX 768000

/* The delay is in samples of the lower rate. */
enum sv_resample_quality {
	SV_RESAMPLE_SHORT, /* delay 8, flat to about half of the band */
	SV_RESAMPLE_QUICK, /* delay 16, flat to about 70 % of the band */
	SV_RESAMPLE_VOICE, /* delay 24, about 80 %: for calls */
	SV_RESAMPLE_BEST,  /* delay 80, about 90 %: for files */
};

struct sv_resampler;

/* Rates are in Hz. Equal rates copy, with no delay. NULL on failure. */
struct sv_resampler *sv_resampler_new(unsigned from_rate, unsigned to_rate,
                                      enum sv_resample_quality quality, struct sv_error *err);

/* Harmless on NULL. */
void sv_resampler_free(struct sv_resampler *resampler);

/* Converts until the input is used up or `out` is full, and returns the samples written.
 * `*in_count` is the samples offered, and becomes the samples taken: all of them if `out_capacity`
 * is at least sv_resampler_room(). The buffers must not overlap. */
size_t sv_resample(struct sv_resampler *resampler, const float *in, size_t *in_count, float *out,
                   size_t out_capacity);

/* The most output that `in_count` samples can yield. */
size_t sv_resampler_room(const struct sv_resampler *resampler, size_t in_count);

/* How far the output lags the input, in output samples. Feed silence to flush it out. */
size_t sv_resampler_delay(const struct sv_resampler *resampler);

/* Forgets the sound so far. */
void sv_resampler_reset(struct sv_resampler *resampler);
