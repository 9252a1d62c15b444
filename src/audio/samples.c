#include "audio/samples.h"

#include <math.h>
#include <string.h>

/* A sample's bits are the low ones of its container. */
struct layout {
	unsigned bytes, bits;
	bool is_float, is_big_endian;
	uint32_t bias; /* the top bit, where the format is unsigned */
};

snd_pcm_format_t sv_samples_format(size_t index)
{
	static const snd_pcm_format_t formats[] = {
		SND_PCM_FORMAT_FLOAT_LE, SND_PCM_FORMAT_S32_LE,  SND_PCM_FORMAT_S24_3LE,
		SND_PCM_FORMAT_S24_LE,   SND_PCM_FORMAT_S16_LE,  SND_PCM_FORMAT_FLOAT_BE,
		SND_PCM_FORMAT_S32_BE,   SND_PCM_FORMAT_S24_3BE, SND_PCM_FORMAT_S24_BE,
		SND_PCM_FORMAT_S16_BE,   SND_PCM_FORMAT_S20_3LE, SND_PCM_FORMAT_S18_3LE,
		SND_PCM_FORMAT_U16_LE,   SND_PCM_FORMAT_U16_BE,  SND_PCM_FORMAT_S8,
		SND_PCM_FORMAT_U8,
	};

	return index < SV_COUNT(formats) ? formats[index] : SND_PCM_FORMAT_UNKNOWN;
}

static struct layout layout_of(snd_pcm_format_t format)
{
	return (struct layout){
		.bytes = (unsigned)snd_pcm_format_physical_width(format) / 8,
		.bits = (unsigned)snd_pcm_format_width(format),
		.is_float = snd_pcm_format_float(format) == 1,
		.is_big_endian = snd_pcm_format_big_endian(format) == 1,
		.bias = snd_pcm_format_unsigned(format) == 1 ? UINT32_C(1) << 31 : 0,
	};
}

static unsigned shift_of_byte(const struct layout *layout, unsigned byte)
{
	return 8 * (layout->is_big_endian ? layout->bytes - 1 - byte : byte);
}

static float clip(float sample)
{
	return isnan(sample) ? 0 : SV_CLAMP(sample, -1.0F, 1.0F);
}

static float word_to_sample(const struct layout *layout, uint32_t word)
{
	float sample;

	if (!layout->is_float)
		return (float)(int32_t)(word << (32 - layout->bits) ^ layout->bias) * 0x1p-31F;
	memcpy(&sample, &word, sizeof sample);
	return clip(sample);
}

static uint32_t sample_to_word(const struct layout *layout, float sample)
{
	uint32_t word;

	sample = clip(sample);
	if (layout->is_float) {
		memcpy(&word, &sample, sizeof word);
		return word;
	}
	/* Counting from the most negative value lets a truncation round to nearest. */
	int64_t half = (int64_t)1 << (layout->bits - 1);
	int64_t level = SV_MIN((int64_t)((sample + 1.0) * (double)half + 0.5), 2 * half - 1);

	return (uint32_t)(layout->bias ? level : level - half);
}

void sv_samples_decode(snd_pcm_format_t format, const uint8_t *bytes, float *samples, size_t count)
{
	const struct layout layout = layout_of(format);

	for (size_t i = 0; i < count; i++) {
		uint32_t word = 0;

		for (unsigned byte = 0; byte < layout.bytes; byte++)
			word |= (uint32_t)*bytes++ << shift_of_byte(&layout, byte);
		samples[i] = word_to_sample(&layout, word);
	}
}

void sv_samples_encode(snd_pcm_format_t format, const float *samples, size_t count, uint8_t *bytes)
{
	const struct layout layout = layout_of(format);

	for (size_t i = 0; i < count; i++) {
		uint32_t word = sample_to_word(&layout, samples[i]);

		for (unsigned byte = 0; byte < layout.bytes; byte++)
			*bytes++ = (uint8_t)(word >> shift_of_byte(&layout, byte));
	}
}
