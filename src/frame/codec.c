#include "frame/codec.h"

#include <math.h>
#include <opus.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>

#include "dsp/concealment.h"
#include "dsp/resample.h"
#include "frame/melp/melp.h"

enum {
	/* Opus has no 22.5 ms frame, so its clock is scaled: it takes ours for one of 20 ms. */
	OPUS_SAMPLES = 960,
	OPUS_FRAMES_PER_SECOND = SV_SAMPLE_RATE / OPUS_SAMPLES,
	OPUS_LOOKAHEAD = 312,

	WIDEBAND_BYTES_MIN = 22,
	FULLBAND_BYTES_MIN = 112, /* 40 kbit/s */
	PROTECTED_FULLBAND_BYTES_MIN = 80,
};

/* How a codec's own samples relate to ours. */
struct clock {
	unsigned samples; /* in a frame */
	unsigned delay;   /* from encoder to decoder */
	enum sv_resample_quality quality;
	unsigned resampler_delay;
};

struct sv_encoder {
	size_t frame_bytes;
	struct clock clock;
	struct sv_resampler *resampler;
	OpusEncoder *opus; /* one or the other */
	struct sv_melp_encoder *melp;
};

struct sv_decoder {
	size_t frame_bytes;
	struct clock clock;
	struct sv_resampler *resampler;
	OpusDecoder *opus; /* one or the other */
	struct sv_melp_decoder *melp;
	float decoded[OPUS_SAMPLES]; /* the last frame, on the codec's clock */
	struct sv_concealment sustain;
};

static struct clock clock_of(const struct sv_voice_format *format)
{
	if (format->codec == SV_CODEC_MELP)
		return (struct clock){ SV_MELP_SAMPLES, SV_MELP_DELAY, SV_RESAMPLE_QUICK, 16 };
	if (format->frame_bytes < FULLBAND_BYTES_MIN)
		return (struct clock){ OPUS_SAMPLES, OPUS_LOOKAHEAD, SV_RESAMPLE_SHORT, 8 };
	return (struct clock){ OPUS_SAMPLES, OPUS_LOOKAHEAD, SV_RESAMPLE_VOICE, 24 };
}

size_t sv_codec_delay(const struct sv_voice_format *format)
{
	struct clock clock = clock_of(format);

	return (clock.delay + 2 * clock.resampler_delay) * SV_FRAME_SAMPLES / clock.samples;
}

/* Only the ratio matters, and the scaled clock's rate is no whole number of hertz. */
static struct sv_resampler *create_resampler(unsigned from_samples, unsigned to_samples,
                                             enum sv_resample_quality quality, struct sv_error *err)
{
	return sv_resampler_new(from_samples * OPUS_FRAMES_PER_SECOND,
	                        to_samples * OPUS_FRAMES_PER_SECOND, quality, err);
}

static void clip(const float *sound, float *clipped)
{
	for (size_t i = 0; i < SV_FRAME_SAMPLES; i++)
		clipped[i] =
			fabsf(sound[i]) <= 1 ? sound[i] : (float)((sound[i] > 0) - (sound[i] < 0));
}

static OpusEncoder *create_opus_encoder(void)
{
	OpusEncoder *opus = opus_encoder_create(SV_SAMPLE_RATE, 1, OPUS_APPLICATION_VOIP, NULL);

	if (opus) {
		opus_encoder_ctl(opus, OPUS_SET_SIGNAL(OPUS_SIGNAL_VOICE));
		opus_encoder_ctl(opus, OPUS_SET_COMPLEXITY(10));
		opus_encoder_ctl(opus, OPUS_SET_VBR(0));
		opus_encoder_ctl(opus, OPUS_SET_DTX(0));
	}
	return opus;
}

struct sv_encoder *sv_encoder_new(const struct sv_voice_format *format, struct sv_error *err)
{
	struct sv_encoder *encoder = calloc(1, sizeof *encoder);

	if (encoder) {
		encoder->frame_bytes = format->frame_bytes;
		encoder->clock = clock_of(format);
		encoder->resampler = create_resampler(SV_FRAME_SAMPLES, encoder->clock.samples,
		                                      encoder->clock.quality, err);
		if (format->codec == SV_CODEC_MELP)
			encoder->melp = sv_melp_encoder_new();
		else
			encoder->opus = create_opus_encoder();
		if (encoder->resampler && (encoder->melp || encoder->opus))
			return encoder;
	}
	sv_encoder_free(encoder);
	(void)sv_fail_memory(err);
	return NULL;
}

void sv_encoder_free(struct sv_encoder *encoder)
{
	if (!encoder)
		return;
	if (encoder->opus) {
		sv_wipe(encoder->opus, (size_t)opus_encoder_get_size(1));
		opus_encoder_destroy(encoder->opus);
	}
	sv_melp_encoder_free(encoder->melp);
	sv_resampler_free(encoder->resampler);
	free(encoder);
}

static int opus_bandwidth(const struct sv_encoder *encoder, opus_int32 bytes)
{
	if (encoder->frame_bytes >= FULLBAND_BYTES_MIN && bytes >= PROTECTED_FULLBAND_BYTES_MIN)
		return OPUS_BANDWIDTH_FULLBAND;
	return bytes >= WIDEBAND_BYTES_MIN ? OPUS_BANDWIDTH_WIDEBAND : OPUS_BANDWIDTH_NARROWBAND;
}

static void encode_opus(struct sv_encoder *encoder, const float *samples, uint8_t *frame,
                        opus_int32 bytes, bool with_rough_copy)
{
	OpusEncoder *opus = encoder->opus;

	/* Left to choose the bandwidth, Opus drops its FEC at will. A loss hint above 1 costs more
	 * sound than it saves. */
	opus_encoder_ctl(opus, OPUS_SET_BITRATE(bytes * 8 * OPUS_FRAMES_PER_SECOND));
	opus_encoder_ctl(opus, OPUS_SET_BANDWIDTH(opus_bandwidth(encoder, bytes)));
	opus_encoder_ctl(opus, OPUS_SET_INBAND_FEC(with_rough_copy));
	opus_encoder_ctl(opus, OPUS_SET_PACKET_LOSS_PERC(with_rough_copy));

	opus_int32 written = opus_encode_float(opus, samples, OPUS_SAMPLES, frame, bytes);

	/* All zeros is a frame of the wrong duration, which the decoder conceals. */
	if (written < 1 || opus_packet_pad(frame, written, bytes) != OPUS_OK)
		memset(frame, 0, (size_t)bytes);
}

void sv_encode_sized(struct sv_encoder *encoder, const float sound[static SV_FRAME_SAMPLES],
                     uint8_t *frame, size_t bytes, bool with_rough_copy)
{
	float clipped[SV_FRAME_SAMPLES], samples[OPUS_SAMPLES + 1];
	size_t count = SV_FRAME_SAMPLES;

	clip(sound, clipped);
	sv_resample(encoder->resampler, clipped, &count, samples, SV_COUNT(samples));
	if (encoder->melp)
		sv_melp_encode(encoder->melp, frame, samples);
	else
		encode_opus(encoder, samples, frame, (opus_int32)bytes, with_rough_copy);
}

void sv_encode(struct sv_encoder *encoder, const float sound[static SV_FRAME_SAMPLES],
               uint8_t *frame)
{
	sv_encode_sized(encoder, sound, frame, encoder->frame_bytes, false);
}

struct sv_decoder *sv_decoder_new(const struct sv_voice_format *format, struct sv_error *err)
{
	struct sv_decoder *decoder = calloc(1, sizeof *decoder);

	if (decoder) {
		decoder->frame_bytes = format->frame_bytes;
		decoder->clock = clock_of(format);
		decoder->resampler = create_resampler(decoder->clock.samples, SV_FRAME_SAMPLES,
		                                      decoder->clock.quality, err);
		if (format->codec == SV_CODEC_MELP)
			decoder->melp = sv_melp_decoder_new();
		else
			decoder->opus = opus_decoder_create(SV_SAMPLE_RATE, 1, NULL);
		if (decoder->resampler && (decoder->melp || decoder->opus))
			return decoder;
	}
	sv_decoder_free(decoder);
	(void)sv_fail_memory(err);
	return NULL;
}

void sv_decoder_free(struct sv_decoder *decoder)
{
	if (!decoder)
		return;
	if (decoder->opus) {
		sv_wipe(decoder->opus, (size_t)opus_decoder_get_size(1));
		opus_decoder_destroy(decoder->opus);
	}
	sv_melp_decoder_free(decoder->melp);
	sv_resampler_free(decoder->resampler);
	sv_wipe(decoder, sizeof *decoder);
	free(decoder);
}

static void resample_decoded(struct sv_decoder *decoder, float sound[static SV_FRAME_SAMPLES])
{
	size_t count = decoder->clock.samples;

	sv_resample(decoder->resampler, decoder->decoded, &count, sound, SV_FRAME_SAMPLES);
}

static void finish_frame(struct sv_decoder *decoder, float sound[static SV_FRAME_SAMPLES],
                         bool is_missing)
{
	resample_decoded(decoder, sound);
	clip(sound, sound);
	if (decoder->opus)
		sv_concealment_run(&decoder->sustain, sound, is_missing);
}

void sv_conceal(struct sv_decoder *decoder, float sound[static SV_FRAME_SAMPLES])
{
	if (decoder->melp)
		sv_melp_conceal(decoder->melp, decoder->decoded);
	else if (opus_decode_float(decoder->opus, NULL, 0, decoder->decoded, OPUS_SAMPLES, 0) < 0)
		memset(decoder->decoded, 0, sizeof decoder->decoded);
	finish_frame(decoder, sound, true);
}

static void decode_opus(struct sv_decoder *decoder, const uint8_t *frame, opus_int32 bytes,
                        bool rough_copy, float sound[static SV_FRAME_SAMPLES])
{
	if (opus_packet_get_nb_samples(frame, bytes, SV_SAMPLE_RATE) == OPUS_SAMPLES &&
	    opus_decode_float(decoder->opus, frame, bytes, decoder->decoded, OPUS_SAMPLES,
	                      rough_copy) == OPUS_SAMPLES)
		finish_frame(decoder, sound, false);
	else
		sv_conceal(decoder, sound);
}

void sv_decode_sized(struct sv_decoder *decoder, const uint8_t *frame, size_t bytes,
                     float sound[static SV_FRAME_SAMPLES])
{
	if (decoder->melp) {
		sv_melp_decode(decoder->melp, decoder->decoded, frame);
		finish_frame(decoder, sound, false);
	} else {
		decode_opus(decoder, frame, (opus_int32)bytes, false, sound);
	}
}

void sv_decode(struct sv_decoder *decoder, const uint8_t *frame,
               float sound[static SV_FRAME_SAMPLES])
{
	sv_decode_sized(decoder, frame, decoder->frame_bytes, sound);
}

void sv_decode_rough_copy(struct sv_decoder *decoder, const uint8_t *next_frame, size_t bytes,
                          float sound[static SV_FRAME_SAMPLES])
{
	if (decoder->melp)
		sv_conceal(decoder, sound);
	else
		decode_opus(decoder, next_frame, (opus_int32)bytes, true, sound);
}

void sv_decoder_copy(struct sv_decoder *to, const struct sv_decoder *from)
{
	float discarded[SV_FRAME_SAMPLES];

	/* An Opus decoder is documented to be one block that holds no pointers into itself. */
	if (from->melp)
		sv_melp_decoder_copy(to->melp, from->melp);
	else
		memcpy(to->opus, from->opus, (size_t)opus_decoder_get_size(1));

	to->sustain = from->sustain;

	/* The resampler cannot be copied, but remembers less than a frame. */
	memcpy(to->decoded, from->decoded, sizeof to->decoded);
	resample_decoded(to, discarded);
}
