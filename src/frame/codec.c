#include "frame/codec.h"

#include <math.h>
#include <opus.h>
#include <stdlib.h>
#include <string.h>

#include "dsp/concealment.h"
#include "dsp/drift_resampler.h"
#include "dsp/resample.h"
#include "dsp/stretch.h"
#include "frame/melp/melp.h"
#include "frame/music_codec.h"

enum {
	/* Opus has no 22.5 ms frame, so its clock is scaled: it takes ours for one of 20 ms. */
	OPUS_SAMPLES = 960,
	OPUS_FRAMES_PER_SECOND = SV_SAMPLE_RATE / OPUS_SAMPLES,
	OPUS_LOOKAHEAD = 312,

	WIDEBAND_BYTES_MIN = 22,
	AMPLE_BYTES_MIN = 80,     /* from here a longer search finds nothing that can be heard */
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
	struct sv_voice_format format;
	struct sv_resampler *resampler;
	OpusEncoder *opus; /* one of these three */
	struct sv_melp_encoder *melp;
	struct sv_music_encoder *music;
	float sound[SV_FRAME_SAMPLES]; /* the last frame */
};

struct sv_decoder {
	struct sv_voice_format format;
	bool is_in_melp;
	OpusDecoder *opus; /* NULL in a MELP format */
	struct sv_melp_decoder *melp;
	struct sv_resampler *opus_resampler, *melp_resampler;
	float decoded[OPUS_SAMPLES]; /* the last frame, on the codec's clock */
	struct sv_concealment concealment;
};

static const struct clock melp_clock = { SV_MELP_SAMPLES, SV_MELP_DELAY, SV_RESAMPLE_QUICK, 16 };

static struct clock clock_of(const struct sv_voice_format *format)
{
	if (format->codec == SV_CODEC_MELP)
		return melp_clock;
	if (format->frame_bytes < FULLBAND_BYTES_MIN)
		return (struct clock){ OPUS_SAMPLES, OPUS_LOOKAHEAD, SV_RESAMPLE_SHORT, 8 };
	return (struct clock){ OPUS_SAMPLES, OPUS_LOOKAHEAD, SV_RESAMPLE_VOICE, 24 };
}

size_t sv_codec_delay(const struct sv_voice_format *format)
{
	struct clock clock = clock_of(format);

	if (format->codec == SV_CODEC_MUSIC)
		return SV_MUSIC_DELAY + SV_DRIFT_DELAY; /* with the playout's resampler */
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
		opus_encoder_ctl(opus, OPUS_SET_VBR(0));
		opus_encoder_ctl(opus, OPUS_SET_DTX(0));
	}
	return opus;
}

struct sv_encoder *sv_encoder_new(const struct sv_voice_format *format, struct sv_error *err)
{
	struct sv_encoder *encoder = calloc(1, sizeof *encoder);
	struct clock clock = clock_of(format);

	if (encoder && format->codec == SV_CODEC_MUSIC) {
		encoder->format = *format;
		if ((encoder->music = sv_music_encoder_new()))
			return encoder;
	} else if (encoder) {
		encoder->format = *format;
		encoder->resampler =
			create_resampler(SV_FRAME_SAMPLES, clock.samples, clock.quality, err);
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
	sv_music_encoder_free(encoder->music);
	sv_resampler_free(encoder->resampler);
	sv_wipe(encoder, sizeof *encoder);
	free(encoder);
}

static int opus_bandwidth(const struct sv_encoder *encoder, opus_int32 bytes)
{
	if (encoder->format.frame_bytes >= FULLBAND_BYTES_MIN &&
	    bytes >= PROTECTED_FULLBAND_BYTES_MIN)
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
	opus_encoder_ctl(opus, OPUS_SET_COMPLEXITY(bytes < AMPLE_BYTES_MIN ? 10 : 7));
	opus_encoder_ctl(opus, OPUS_SET_INBAND_FEC(with_rough_copy));
	opus_encoder_ctl(opus, OPUS_SET_PACKET_LOSS_PERC(with_rough_copy));

	opus_int32 written = opus_encode_float(opus, samples, OPUS_SAMPLES, frame, bytes);

	/* All zeros is a frame of the wrong duration, which the decoder conceals. */
	if (written < 1 || opus_packet_pad(frame, written, bytes) != OPUS_OK)
		memset(frame, 0, (size_t)bytes);
}

static void resample_sound(struct sv_encoder *encoder, float samples[static OPUS_SAMPLES + 1])
{
	size_t count = SV_FRAME_SAMPLES;

	sv_resample(encoder->resampler, encoder->sound, &count, samples, OPUS_SAMPLES + 1);
}

void sv_encode_as(struct sv_encoder *encoder, const struct sv_coding *coding,
                  const float sound[static SV_FRAME_SAMPLES], uint8_t *frame)
{
	float samples[OPUS_SAMPLES + 1];

	if (encoder->music) {
		sv_music_encoder_put(encoder->music, sound, coding->part);
		if (coding->part + 1 == coding->frames)
			sv_music_encode(encoder->music, coding->frames, frame, coding->bytes);
		return;
	}
	clip(sound, encoder->sound);
	resample_sound(encoder, samples);
	if (encoder->melp)
		sv_melp_encode(encoder->melp, frame, samples);
	else
		encode_opus(encoder, samples, frame, (opus_int32)coding->bytes,
		            coding->has_rough_copy);
}

void sv_encode(struct sv_encoder *encoder, const float sound[static SV_FRAME_SAMPLES],
               uint8_t *frame)
{
	struct sv_coding coding = { encoder->format.codec, encoder->format.frame_bytes,
		                    .frames = 1 };

	sv_encode_as(encoder, &coding, sound, frame);
}

/* A resampler can be neither copied nor cleared, but remembers less than a frame. */
static void refill_resampler(struct sv_encoder *encoder)
{
	float discarded[OPUS_SAMPLES + 1];

	resample_sound(encoder, discarded);
}

void sv_encoder_reset(struct sv_encoder *encoder)
{
	if (encoder->music) {
		sv_music_encoder_reset(encoder->music);
		return;
	}
	if (encoder->melp)
		sv_melp_encoder_reset(encoder->melp);
	else
		opus_encoder_ctl(encoder->opus, OPUS_RESET_STATE);
	memset(encoder->sound, 0, sizeof encoder->sound);
	refill_resampler(encoder);
}

/* Opus's states are documented to be single blocks that hold no pointers into themselves. */
void sv_encoder_copy(struct sv_encoder *to, const struct sv_encoder *from)
{
	if (from->music) {
		sv_music_encoder_copy(to->music, from->music);
		return;
	}
	memcpy(to->opus, from->opus, (size_t)opus_encoder_get_size(1));
	memcpy(to->sound, from->sound, sizeof to->sound);
	refill_resampler(to);
}

static struct sv_resampler *create_decoder_resampler(struct clock clock, struct sv_error *err)
{
	return create_resampler(clock.samples, SV_FRAME_SAMPLES, clock.quality, err);
}

struct sv_decoder *sv_decoder_new(const struct sv_voice_format *format, struct sv_error *err)
{
	struct sv_decoder *decoder = calloc(1, sizeof *decoder);

	if (decoder) {
		decoder->format = *format;
		decoder->is_in_melp = format->codec == SV_CODEC_MELP;
		if ((decoder->melp = sv_melp_decoder_new()) &&
		    (decoder->melp_resampler = create_decoder_resampler(melp_clock, err)) &&
		    (decoder->is_in_melp ||
		     ((decoder->opus = opus_decoder_create(SV_SAMPLE_RATE, 1, NULL)) &&
		      (decoder->opus_resampler = create_decoder_resampler(clock_of(format), err)))))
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
	sv_resampler_free(decoder->opus_resampler);
	sv_resampler_free(decoder->melp_resampler);
	sv_wipe(decoder, sizeof *decoder);
	free(decoder);
}

static void resample_decoded(struct sv_decoder *decoder, float sound[static SV_FRAME_SAMPLES])
{
	size_t count = decoder->is_in_melp ? SV_MELP_SAMPLES : OPUS_SAMPLES;

	sv_resample(decoder->is_in_melp ? decoder->melp_resampler : decoder->opus_resampler,
	            decoder->decoded, &count, sound, SV_FRAME_SAMPLES);
}

static void finish_frame(struct sv_decoder *decoder, float sound[static SV_FRAME_SAMPLES],
                         bool is_missing)
{
	resample_decoded(decoder, sound);
	clip(sound, sound);
	if (!decoder->is_in_melp)
		sv_concealment_run(&decoder->concealment, sound, is_missing);
}

void sv_conceal(struct sv_decoder *decoder, float sound[static SV_FRAME_SAMPLES])
{
	if (decoder->is_in_melp)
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

static void decode(struct sv_decoder *decoder, const uint8_t *frame, unsigned bytes,
                   float sound[static SV_FRAME_SAMPLES])
{
	if (decoder->is_in_melp) {
		sv_melp_decode(decoder->melp, decoder->decoded, frame);
		finish_frame(decoder, sound, false);
	} else {
		decode_opus(decoder, frame, (opus_int32)bytes, false, sound);
	}
}

/* The sender's new encoder starts from silence too. */
static void change_codec(struct sv_decoder *decoder)
{
	decoder->is_in_melp = !decoder->is_in_melp;
	if (decoder->is_in_melp)
		sv_melp_decoder_reset(decoder->melp);
	else
		opus_decoder_ctl(decoder->opus, OPUS_RESET_STATE);
	decoder->concealment = (struct sv_concealment){ .period = 0 };
}

void sv_decode_as(struct sv_decoder *decoder, const struct sv_coding *coding, const uint8_t *frame,
                  float sound[static SV_FRAME_SAMPLES])
{
	float ending[SV_FRAME_SAMPLES];

	if ((coding->codec == SV_CODEC_MELP) == decoder->is_in_melp) {
		decode(decoder, frame, coding->bytes, sound);
		return;
	}
	sv_conceal(decoder, ending);
	change_codec(decoder);
	decode(decoder, frame, coding->bytes, sound);
	sv_crossfade(ending, sound, SV_FRAME_SAMPLES, sound);
}

void sv_decode(struct sv_decoder *decoder, const uint8_t *frame,
               float sound[static SV_FRAME_SAMPLES])
{
	decode(decoder, frame, decoder->format.frame_bytes, sound);
}

void sv_decode_rough_copy(struct sv_decoder *decoder, const uint8_t *next_frame, size_t bytes,
                          float sound[static SV_FRAME_SAMPLES])
{
	if (decoder->is_in_melp)
		sv_conceal(decoder, sound);
	else
		decode_opus(decoder, next_frame, (opus_int32)bytes, true, sound);
}

void sv_decoder_copy(struct sv_decoder *to, const struct sv_decoder *from)
{
	float discarded[SV_FRAME_SAMPLES];

	/* The other codec's state is reset before it is used. */
	to->is_in_melp = from->is_in_melp;
	if (from->is_in_melp)
		sv_melp_decoder_copy(to->melp, from->melp);
	else
		memcpy(to->opus, from->opus, (size_t)opus_decoder_get_size(1));
	to->concealment = from->concealment;
	memcpy(to->decoded, from->decoded, sizeof to->decoded);
	resample_decoded(to, discarded); /* as refill_resampler() does */
}
