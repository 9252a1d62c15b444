/* Stereo music in Opus's restricted low-delay mode. A block is 1, 2, 4 or 8 frames of 2.5 ms, coded
 * as one: the left channel's Opus packet, then the right's. Only creation allocates. One thread
 * per object. */
#pragma once

#include "frame/format.h"

#define SV_MUSIC_DELAY 120 /* samples from encoder to decoder */
#define SV_MUSIC_BLOCK_MAX (SV_FRAMES_PER_PACKET_MAX * SV_MUSIC_FRAME_SAMPLES)

struct sv_music_encoder;
struct sv_music_decoder;

/* Each yields NULL if memory is short. */
struct sv_music_encoder *sv_music_encoder_new(void);
struct sv_music_decoder *sv_music_decoder_new(void);

/* Each wipes the sound that it holds. Harmless on NULL. */
void sv_music_encoder_free(struct sv_music_encoder *encoder);
void sv_music_decoder_free(struct sv_music_decoder *decoder);

void sv_music_encoder_reset(struct sv_music_encoder *encoder);
void sv_music_encoder_copy(struct sv_music_encoder *to, const struct sv_music_encoder *from);

/* Takes frame number `part` of the next block, interleaved. What exceeds full scale is clipped. */
void sv_music_encoder_put(struct sv_music_encoder *encoder, const float *sound, unsigned part);

/* Codes the `frames` that were put into exactly `bytes`, of which the first is never 0. */
void sv_music_encode(struct sv_music_encoder *encoder, unsigned frames, uint8_t *block,
                     size_t bytes);

/* Takes any bytes: what makes no sense is concealed, as is a NULL block. Each channel gets `frames`
 * frames, within full scale. */
void sv_music_decode(struct sv_music_decoder *decoder, const uint8_t *block, size_t bytes,
                     unsigned frames, float sound[static SV_CHANNELS_MAX][SV_MUSIC_BLOCK_MAX]);
