#include "audio/converter.h"

#include <math.h>
#include <stdlib.h>

#include "dsp/downmix.h"

#define PLANES_MAX 2
#define OUTPUT_STEP 256

/* A corner of 1.6 Hz, which leaves even the phase of speech alone. */
#define OFFSET_SECONDS 0.1
#define FADE_SECONDS 0.01
/* A smaller offset is none, which keeps denormal numbers out of silence. */
#define OFFSET_MIN 1e-9

/* One of the one or two channels that are really converted. */
struct plane {
	struct sv_resampler *resampler;
	double offset, offset_samples;
	float samples[SV_CONVERTER_INPUT_MAX];
};

struct sv_converter {
	struct sv_conversion conversion;
	struct sv_downmix downmix;
	unsigned plane_count;
	struct plane planes[PLANES_MAX];
	size_t len, used;
	float resampled[OUTPUT_STEP];
};

struct sv_converter *sv_converter_new(const struct sv_conversion *conversion, struct sv_error *err)
{
	struct sv_converter *converter = calloc(1, sizeof *converter);
	bool is_mono = conversion->from_channels == 1 || conversion->to_channels == 1 ||
	               conversion->channel || conversion->mixes;

	if (!converter)
		return sv_fail_memory(err), NULL;
	converter->conversion = *conversion;
	converter->plane_count = is_mono ? 1 : PLANES_MAX;
	sv_downmix_init(&converter->downmix, conversion->from_channels, conversion->from_rate);
	for (unsigned p = 0; p < converter->plane_count; p++) {
		converter->planes[p].resampler = sv_resampler_new(
			conversion->from_rate, conversion->to_rate, conversion->quality, err);
		if (!converter->planes[p].resampler) {
			sv_converter_free(converter);
			return NULL;
		}
	}
	return converter;
}

void sv_converter_free(struct sv_converter *converter)
{
	if (!converter)
		return;
	for (unsigned p = 0; p < converter->plane_count; p++)
		sv_resampler_free(converter->planes[p].resampler);
	sv_wipe(converter, sizeof *converter);
	free(converter);
}

/* The estimate begins as the mean of all so far, and the sound fades in while that is poor. */
static void remove_offset(struct plane *plane, size_t count, unsigned rate)
{
	for (size_t i = 0; i < count; i++) {
		plane->offset_samples = SV_MIN(plane->offset_samples + 1, OFFSET_SECONDS * rate);
		plane->offset += (plane->samples[i] - plane->offset) / plane->offset_samples;
		plane->samples[i] =
			(float)((plane->samples[i] - plane->offset) *
		                SV_MIN(plane->offset_samples / (FADE_SECONDS * rate), 1));
	}
	if (fabs(plane->offset) < OFFSET_MIN)
		plane->offset = 0;
}

void sv_converter_put(struct sv_converter *converter, const float *in, size_t frames)
{
	const struct sv_conversion *conversion = &converter->conversion;

	for (unsigned p = 0; p < converter->plane_count; p++) {
		struct plane *plane = &converter->planes[p];
		unsigned channel = conversion->channel ? conversion->channel - 1 : p;

		if (converter->plane_count == 1 && !conversion->channel)
			sv_downmix(&converter->downmix, plane->samples, in, frames);
		else
			for (size_t i = 0; i < frames; i++)
				plane->samples[i] = in[i * conversion->from_channels + channel];
		if (conversion->removes_offset)
			remove_offset(plane, frames, conversion->from_rate);
	}
	converter->len = frames;
	converter->used = 0;
}

static size_t get_step(struct sv_converter *converter, float *out, size_t capacity)
{
	unsigned channels = converter->conversion.to_channels;
	size_t taken = 0, made = 0;

	for (unsigned p = 0; p < converter->plane_count; p++) {
		struct plane *plane = &converter->planes[p];

		taken = converter->len - converter->used;
		made = sv_resample(plane->resampler, plane->samples + converter->used, &taken,
		                   converter->resampled, SV_MIN(capacity, OUTPUT_STEP));
		for (unsigned channel = p; channel < channels; channel += converter->plane_count)
			for (size_t i = 0; i < made; i++)
				out[i * channels + channel] = converter->resampled[i];
	}
	converter->used += taken;
	return made;
}

size_t sv_converter_get(struct sv_converter *converter, float *out, size_t capacity)
{
	size_t made = 0;

	while (made < capacity && converter->used < converter->len)
		made += get_step(converter, out + made * converter->conversion.to_channels,
		                 capacity - made);
	return made;
}

size_t sv_converter_delay(const struct sv_converter *converter)
{
	return sv_resampler_delay(converter->planes[0].resampler);
}

void sv_converter_reset(struct sv_converter *converter)
{
	converter->len = converter->used = 0;
	for (unsigned p = 0; p < converter->plane_count; p++)
		sv_resampler_reset(converter->planes[p].resampler);
}
