/* The sizes and limits of encrypted files, format 1. docs/file-format.md is the specification.
 * Stored files depend on every number here. */
#pragma once

#include "crypto/suite.h"
#include "frame/format.h"

enum {
	SV_FILE_VERSION = 1,
	SV_FILE_KEY = 32,
	SV_FILE_RECIPIENTS_MAX = 256,
	SV_FILE_ENTRY_MAX = 4096, /* the body of one recipient's entry */

	SV_CHUNK_HEAD = 8,
	SV_CHUNK_BYTES = 65536, /* of plaintext in a full chunk of an exact file */
	SV_CHUNK_FRAMES = 256,  /* in a full chunk of a voice message */

	SV_ARGON2_KIB_MIN = 8,
	SV_ARGON2_KIB_MAX = 1 << 20,
	SV_ARGON2_PASSES_MAX = 16,
};

/* What a header says of the chunks that follow it. */
struct sv_file_kind {
	const struct sv_suite *suite;
	bool is_voice;
	struct sv_voice_format voice;
	unsigned lead_in; /* decoded samples that come before the sound */
};

/* The plaintext of a full chunk. A multiple of the AES block, so that even with CBC's padding the
 * last chunk, which holds less, is shorter than the others. */
static inline size_t sv_file_chunk_bytes(const struct sv_file_kind *kind)
{
	return kind->is_voice ? (size_t)SV_CHUNK_FRAMES * kind->voice.frame_bytes : SV_CHUNK_BYTES;
}

/* A full chunk as it is stored. */
static inline size_t sv_file_stride(const struct sv_file_kind *kind)
{
	return SV_CHUNK_HEAD + sv_suite_sealed_size(kind->suite, sv_file_chunk_bytes(kind));
}
