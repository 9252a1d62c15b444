/* Single 22.5 ms frames of constant size, in either codec. A frame takes `format->frame_bytes`;
 * frames_per_packet plays no part. Only creation allocates. One thread per object.
 *
 * An encoder takes a format of music too, and then frames of that format's length. */
#pragma once

#include "frame/format.h"

struct sv_encoder;
struct sv_decoder;

/* Each yields NULL on failure. */
struct sv_encoder *sv_encoder_new(const struct sv_voice_format *format, struct sv_error *err);
struct sv_decoder *sv_decoder_new(const struct sv_voice_format *format, struct sv_error *err);

/* Each wipes the speech that it holds. Harmless on NULL. */
void sv_encoder_free(struct sv_encoder *encoder);
void sv_decoder_free(struct sv_decoder *decoder);

/* Takes any floats: what exceeds full scale is clipped. */
void sv_encode(struct sv_encoder *encoder, const float sound[static SV_FRAME_SAMPLES],
               uint8_t *frame);

/* Takes any bytes: a frame that makes no sense is concealed. Stays within full scale. */
void sv_decode(struct sv_decoder *decoder, const uint8_t *frame,
               float sound[static SV_FRAME_SAMPLES]);

/* Makes up a frame in place of one that is missing. */
void sv_conceal(struct sv_decoder *decoder, float sound[static SV_FRAME_SAMPLES]);

/* How many samples the decoder's output lags the encoder's input. */
size_t sv_codec_delay(const struct sv_voice_format *format);

/* What a call needs besides. */

/* An Opus frame may have other `bytes` than the format's, and may carry a rough copy of the frame
 * before it: Opus's in-band FEC. MELP does neither. */
struct sv_coding {
	enum sv_codec codec;
	unsigned bytes;
	bool has_rough_copy;

	/* Music's frames are coded together: `bytes` are written at the last of a block. */
	unsigned frames, part;
};

/* The coding's codec is the encoder's. */
void sv_encode_as(struct sv_encoder *encoder, const struct sv_coding *coding,
                  const float sound[static SV_FRAME_SAMPLES], uint8_t *frame);

/* A decoder of Opus takes MELP too, and fades from one to the other. */
void sv_decode_as(struct sv_decoder *decoder, const struct sv_coding *coding, const uint8_t *frame,
                  float sound[static SV_FRAME_SAMPLES]);

/* Stands in for a missing frame with the rough copy in the next, or conceals if that has none. */
void sv_decode_rough_copy(struct sv_decoder *decoder, const uint8_t *next_frame, size_t bytes,
                          float sound[static SV_FRAME_SAMPLES]);

/* Forgets the speech so far. */
void sv_encoder_reset(struct sv_encoder *encoder);

/* Each makes one continue as another of the same format would. Encoders must be Opus's. */
void sv_encoder_copy(struct sv_encoder *to, const struct sv_encoder *from);
void sv_decoder_copy(struct sv_decoder *to, const struct sv_decoder *from);
