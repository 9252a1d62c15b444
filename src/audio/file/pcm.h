/* The uncompressed samples of a WAV file: integers of 1 to 8 bytes, and floats. */
#pragma once

#include "audio/file/wav.h"

struct sv_pcm {
	struct sv_wav *wav;
	size_t sample_bytes;
	unsigned unused_top_bits;
};

static inline bool sv_wav_is_pcm(const struct sv_wav *wav)
{
	return wav->encoding == SV_WAV_PCM || wav->encoding == SV_WAV_FLOAT;
}

/* `wav` is open, is PCM and has channels. */
SV_MUST_USE bool sv_pcm_open(struct sv_pcm *pcm, struct sv_wav *wav, struct sv_error *err);

/* Reads interleaved frames; fewer than `frames` only at the end. A float may be anything. */
size_t sv_pcm_read(struct sv_pcm *pcm, float *samples, size_t frames);
