/* Encodes a frame once for each coding that the peers need. A peer that comes to need a coding of
 * its own takes a copy of the encoder that it shared, so that neither it nor the others hear a
 * seam. Only creation allocates. One thread. */
#pragma once

#include "frame/codec.h"

struct sv_encoder_pool;

/* One peer's use of the pool. Starts zeroed, and must be part of every frame from its first on. */
struct sv_encoder_use {
	struct sv_coding coding; /* set this before each frame */
	const uint8_t *frame;    /* the result, until the next */
	struct sv_pooled_encoder *encoder;
};

/* For up to `peers` uses, whose codings have the frame length of `format`. NULL on failure. */
struct sv_encoder_pool *sv_encoder_pool_new(const struct sv_voice_format *format, size_t peers,
                                            struct sv_error *err);

/* Wipes the speech that it holds. Harmless on NULL. */
void sv_encoder_pool_free(struct sv_encoder_pool *pool);

/* Returns how many encoders ran. */
size_t sv_encoder_pool_run(struct sv_encoder_pool *pool, const float *sound,
                           struct sv_encoder_use *const *uses, size_t count);
