/* The input as MELP frames, and then as sound to encode: 16-bit samples, or any floats. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/bytes.h"
#include "frame/melp/bits.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t len);

static void require(bool condition)
{
	if (!condition)
		abort();
}

/* The two spare bits of a frame choose whether it is lost. */
static void play(struct sv_melp_decoder *decoder, const uint8_t frame[static SV_MELP_BYTES])
{
	float sound[SV_MELP_SAMPLES];

	if ((frame[SV_MELP_BYTES - 1] & 3) == 3)
		sv_melp_conceal(decoder, sound);
	else
		sv_melp_decode(decoder, sound, frame);
	for (int n = 0; n < SV_MELP_SAMPLES; n++)
		require(fabsf(sound[n]) <= 1);
}

/* Short input repeats, which makes it a periodic sound. */
static void record(struct sv_melp_decoder *decoder, const uint8_t *data, size_t len, bool floats)
{
	struct sv_melp_encoder *encoder = sv_melp_encoder_new();
	size_t width = floats ? sizeof(float) : sizeof(int16_t), count = len / width;

	require(encoder);
	for (size_t at = 0; at < count + 3 * SV_MELP_SAMPLES;) {
		float sound[SV_MELP_SAMPLES];
		uint8_t frame[SV_MELP_BYTES];
		struct sv_melp_fields fields;

		for (int n = 0; n < SV_MELP_SAMPLES; n++, at++) {
			const uint8_t *sample = data + at % count * width;

			if (floats)
				memcpy(&sound[n], sample, width);
			else
				sound[n] = (float)(int16_t)sv_load_le16(sample) / 32768;
		}
		sv_melp_encode(encoder, frame, sound);
		require(sv_melp_unpack(&fields, frame));
		play(decoder, frame);
	}
	sv_melp_encoder_free(encoder);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t len)
{
	struct sv_melp_decoder *decoder = sv_melp_decoder_new();

	require(decoder);
	for (size_t at = 0; at + SV_MELP_BYTES <= len; at += SV_MELP_BYTES)
		play(decoder, data + at);
	if (len >= sizeof(float))
		record(decoder, data, len, len % 2);
	sv_melp_decoder_free(decoder);
	return 0;
}
