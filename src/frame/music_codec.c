#include "frame/music_codec.h"

#include <math.h>
#include <opus.h>
#include <stdlib.h>
#include <string.h>

/* Each channel has a mono coder of its own. Opus's joint stereo merges the sides in the upper bands
 * of frames this short, at any rate: tones of 10 and 11 kHz come out 3 dB apart. */
struct sv_music_encoder {
	OpusEncoder *opus[SV_CHANNELS_MAX];
	float sound[SV_CHANNELS_MAX][SV_MUSIC_BLOCK_MAX];
};

struct sv_music_decoder {
	OpusDecoder *opus[SV_CHANNELS_MAX];
};

enum {
	COMPLEXITY = 5, /* above this Opus mostly runs an analysis that chooses among its modes */
};

static float clipped(float sample)
{
	return fabsf(sample) <= 1 ? sample : (float)((sample > 0) - (sample < 0));
}

static OpusEncoder *create_opus_encoder(void)
{
	OpusEncoder *opus =
		opus_encoder_create(SV_SAMPLE_RATE, 1, OPUS_APPLICATION_RESTRICTED_LOWDELAY, NULL);

	if (opus) {
		opus_encoder_ctl(opus, OPUS_SET_SIGNAL(OPUS_SIGNAL_MUSIC));
		opus_encoder_ctl(opus, OPUS_SET_COMPLEXITY(COMPLEXITY));
		opus_encoder_ctl(opus, OPUS_SET_VBR(0));
		opus_encoder_ctl(opus, OPUS_SET_BITRATE(OPUS_BITRATE_MAX));
		/* Otherwise a lost block spoils the levels of the next twenty. */
		opus_encoder_ctl(opus, OPUS_SET_PREDICTION_DISABLED(1));
	}
	return opus;
}

struct sv_music_encoder *sv_music_encoder_new(void)
{
	struct sv_music_encoder *encoder = calloc(1, sizeof *encoder);

	for (size_t side = 0; encoder && side < SV_CHANNELS_MAX; side++)
		if (!(encoder->opus[side] = create_opus_encoder())) {
			sv_music_encoder_free(encoder);
			return NULL;
		}
	return encoder;
}

void sv_music_encoder_free(struct sv_music_encoder *encoder)
{
	if (!encoder)
		return;
	for (size_t side = 0; side < SV_CHANNELS_MAX && encoder->opus[side]; side++) {
		sv_wipe(encoder->opus[side], (size_t)opus_encoder_get_size(1));
		opus_encoder_destroy(encoder->opus[side]);
	}
	sv_wipe(encoder, sizeof *encoder);
	free(encoder);
}

void sv_music_encoder_reset(struct sv_music_encoder *encoder)
{
	for (size_t side = 0; side < SV_CHANNELS_MAX; side++)
		opus_encoder_ctl(encoder->opus[side], OPUS_RESET_STATE);
	memset(encoder->sound, 0, sizeof encoder->sound);
}

void sv_music_encoder_copy(struct sv_music_encoder *to, const struct sv_music_encoder *from)
{
	for (size_t side = 0; side < SV_CHANNELS_MAX; side++)
		memcpy(to->opus[side], from->opus[side], (size_t)opus_encoder_get_size(1));
	memcpy(to->sound, from->sound, sizeof to->sound);
}

void sv_music_encoder_put(struct sv_music_encoder *encoder, const float *sound, unsigned part)
{
	size_t start = (size_t)part * SV_MUSIC_FRAME_SAMPLES;

	for (size_t i = start; i < start + SV_MUSIC_FRAME_SAMPLES; i++)
		for (size_t side = 0; side < SV_CHANNELS_MAX; side++)
			encoder->sound[side][i] = clipped(*sound++);
}

void sv_music_encode(struct sv_music_encoder *encoder, unsigned frames, uint8_t *block,
                     size_t bytes)
{
	opus_int32 half = (opus_int32)bytes / SV_CHANNELS_MAX;

	memset(block, 0, bytes);
	for (size_t side = 0; side < SV_CHANNELS_MAX; side++, block += half) {
		opus_int32 written =
			opus_encode_float(encoder->opus[side], encoder->sound[side],
		                          (int)frames * SV_MUSIC_FRAME_SAMPLES, block, half);

		/* All ones is a packet of the wrong duration, which the decoder conceals. */
		if (written < 1 || opus_packet_pad(block, written, half) != OPUS_OK)
			memset(block, 0xff, (size_t)half);
	}
}

struct sv_music_decoder *sv_music_decoder_new(void)
{
	struct sv_music_decoder *decoder = calloc(1, sizeof *decoder);

	for (size_t side = 0; decoder && side < SV_CHANNELS_MAX; side++)
		if (!(decoder->opus[side] = opus_decoder_create(SV_SAMPLE_RATE, 1, NULL))) {
			sv_music_decoder_free(decoder);
			return NULL;
		}
	return decoder;
}

void sv_music_decoder_free(struct sv_music_decoder *decoder)
{
	for (size_t side = 0; decoder && side < SV_CHANNELS_MAX && decoder->opus[side]; side++) {
		sv_wipe(decoder->opus[side], (size_t)opus_decoder_get_size(1));
		opus_decoder_destroy(decoder->opus[side]);
	}
	free(decoder);
}

static void decode_side(OpusDecoder *opus, const uint8_t *packet, opus_int32 bytes, float *sound,
                        int count)
{
	bool is_decoded = packet &&
	                  opus_packet_get_nb_samples(packet, bytes, SV_SAMPLE_RATE) == count &&
	                  opus_decode_float(opus, packet, bytes, sound, count, 0) == count;

	if (!is_decoded && opus_decode_float(opus, NULL, 0, sound, count, 0) != count)
		memset(sound, 0, (size_t)count * sizeof *sound);
	for (int i = 0; i < count; i++)
		sound[i] = clipped(sound[i]);
}

void sv_music_decode(struct sv_music_decoder *decoder, const uint8_t *block, size_t bytes,
                     unsigned frames, float sound[static SV_CHANNELS_MAX][SV_MUSIC_BLOCK_MAX])
{
	size_t half = bytes / SV_CHANNELS_MAX;

	for (size_t side = 0; side < SV_CHANNELS_MAX; side++)
		decode_side(decoder->opus[side], block ? block + side * half : NULL,
		            (opus_int32)half, sound[side], (int)frames * SV_MUSIC_FRAME_SAMPLES);
}
