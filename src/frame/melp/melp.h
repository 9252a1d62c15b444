/* A MELP vocoder: speech at 2400 bit/s. It has the frame of MIL-STD-3005 but its own codebooks,
 * so it does not interoperate with that standard's equipment. See docs/melp.md.
 *
 * Sound is mono at SV_MELP_RATE, full scale at +-1. Only the two _new functions allocate; nothing
 * blocks. One thread per encoder and per decoder. */
#pragma once

#include "base/base.h"

#define SV_MELP_RATE 8000
#define SV_MELP_SAMPLES 180 /* in a frame */
#define SV_MELP_BITS 54

/* A frame's bits fill these from the first byte's highest bit on. The encoder clears the last
 * byte's two lowest bits and the decoder ignores them. */
#define SV_MELP_BYTES 7

/* The decoder's n-th sample renders the encoder's sample n - SV_MELP_DELAY. */
#define SV_MELP_DELAY 180

struct sv_melp_encoder;
struct sv_melp_decoder;

/* Both return NULL when out of memory. */
struct sv_melp_encoder *sv_melp_encoder_new(void);
struct sv_melp_decoder *sv_melp_decoder_new(void);

/* Both wipe the speech that they hold, and accept NULL. */
void sv_melp_encoder_free(struct sv_melp_encoder *encoder);
void sv_melp_decoder_free(struct sv_melp_decoder *decoder);

/* Both forget the speech so far. */
void sv_melp_encoder_reset(struct sv_melp_encoder *encoder);
void sv_melp_decoder_reset(struct sv_melp_decoder *decoder);

/* Makes `to` continue exactly as `from` would. */
void sv_melp_decoder_copy(struct sv_melp_decoder *to, const struct sv_melp_decoder *from);

/* Takes any floats: those beyond full scale are clipped, and NaN is silence. */
void sv_melp_encode(struct sv_melp_encoder *encoder, uint8_t frame[static SV_MELP_BYTES],
                    const float samples[static SV_MELP_SAMPLES]);

/* Takes any bits, and yields samples within full scale. */
void sv_melp_decode(struct sv_melp_decoder *decoder, float samples[static SV_MELP_SAMPLES],
                    const uint8_t frame[static SV_MELP_BYTES]);

/* Stands in for sv_melp_decode when a frame is lost: continues the last sound, and fades to
 * silence if the loss goes on. */
void sv_melp_conceal(struct sv_melp_decoder *decoder, float samples[static SV_MELP_SAMPLES]);
