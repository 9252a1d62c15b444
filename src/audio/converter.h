/* Converts interleaved sound to another rate and number of channels. Only making one allocates.
 *
 * A mono input, or the one channel that was chosen, goes to every output. Many channels are mixed
 * for a mono output; otherwise the first two are left and right, and go to the outputs in turn. */
#pragma once

#include "dsp/resample.h"

#define SV_CONVERTER_INPUT_MAX 1200 /* frames */

struct sv_conversion {
	unsigned from_rate, to_rate;
	unsigned from_channels, to_channels; /* 1 to SV_DOWNMIX_CHANNELS_MAX */
	unsigned channel;                    /* the only one to take, from 1; or 0 */
	bool mixes;                          /* to mono, whatever the output */
	bool removes_offset;                 /* a constant one, such as cheap microphones have */
	enum sv_resample_quality quality;
};

struct sv_converter;

/* NULL on failure. */
struct sv_converter *sv_converter_new(const struct sv_conversion *conversion, struct sv_error *err);
void sv_converter_free(struct sv_converter *converter); /* takes NULL */

/* Takes up to SV_CONVERTER_INPUT_MAX frames of finite samples, in place of any that are left. */
void sv_converter_put(struct sv_converter *converter, const float *in, size_t frames);

/* Returns how many frames it wrote: fewer than `capacity` only if the input is used up. */
size_t sv_converter_get(struct sv_converter *converter, float *out, size_t capacity);

/* How far the output lags the input, in output frames. */
size_t sv_converter_delay(const struct sv_converter *converter);

/* Forgets the sound so far, but not what it has learnt of the channels. */
void sv_converter_reset(struct sv_converter *converter);
