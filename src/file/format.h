/* The sizes and limits of encrypted files. docs/file-format.md is the specification.
 * Stored files depend on every number here. */
#pragma once

#include "crypto/suite.h"
#include "frame/format.h"

enum {
	SV_FILE_VERSION = 2, /* the latest */
	SV_FILE_KEY = 32,
	SV_FILE_RECIPIENTS_MAX = 256,
	SV_FILE_ENTRY_MAX = 4096, /* the body of one recipient's entry */
	SV_FILE_DETAILS_MAX = 8192,
	SV_FILE_SIGNATURE = 80, /* sealed */
	SV_FILE_DIGEST = 32,
	SV_FILE_CHANNELS_MAX = 2,

	SV_CHUNK_HEAD = 8,
	SV_CHUNK_BYTES = 65536,    /* of plaintext in a full chunk of an exact file */
	SV_CHUNK_FRAMES = 256,     /* in a full chunk of a voice message */
	SV_CALL_CHUNK_FRAMES = 32, /* of a call recording: all that a kill can lose */

	SV_ARGON2_KIB_MIN = 8,
	SV_ARGON2_KIB_MAX = 1 << 20,
	SV_ARGON2_PASSES_MAX = 16,
};

/* What a header says of the chunks that follow it. */
struct sv_file_kind {
	const struct sv_suite *suite;
	bool is_voice;
	bool is_call; /* voice on two channels, each coded by itself */
	struct sv_voice_format voice;
	unsigned lead_in; /* decoded samples that come before the sound */
};

static inline unsigned sv_file_channels(const struct sv_file_kind *kind)
{
	return kind->is_call ? 2 : 1;
}

/* Of a voice kind: a frame of every channel, and how many of those fill a chunk. */
static inline size_t sv_file_frame_bytes(const struct sv_file_kind *kind)
{
	return (size_t)sv_file_channels(kind) * kind->voice.frame_bytes;
}

static inline size_t sv_file_chunk_frames(const struct sv_file_kind *kind)
{
	return kind->is_call ? SV_CALL_CHUNK_FRAMES : SV_CHUNK_FRAMES;
}

/* The plaintext of a full chunk. A multiple of the AES block, so that even with CBC's padding the
 * last chunk, which holds less, is shorter than the others. */
static inline size_t sv_file_chunk_bytes(const struct sv_file_kind *kind)
{
	return kind->is_voice ? sv_file_chunk_frames(kind) * sv_file_frame_bytes(kind)
	                      : SV_CHUNK_BYTES;
}

/* A full chunk as it is stored. */
static inline size_t sv_file_stride(const struct sv_file_kind *kind)
{
	return SV_CHUNK_HEAD + sv_suite_sealed_size(kind->suite, sv_file_chunk_bytes(kind));
}
