/* The sound in an encrypted file from any instant on, without decrypting what comes before it. Each
 * chunk is verified as it is used; a signature is not. */
#pragma once

#include "file/header.h"
#include "file/sniff.h"

struct sv_excerpt {
	/* Of the whole. The duration is NaN for a format in which svoice cannot seek. */
	struct sv_file_summary summary;

	const struct sv_file_header *header;
	struct sv_file_end in;
	uint64_t start, sealed_len, plain_len; /* of the chunks */
	struct sv_sniff sniff;

	uint8_t *chunk;
	uint64_t chunk_index; /* of the one that is open, or UINT64_MAX */
	size_t chunk_len;

	/* For libsndfile. */
	uint64_t position;
	bool has_failed;
	struct sv_error failure;
};

/* `in` is a regular file, open at its first chunk, and `header` is unlocked. Neither is changed.
 * Close the excerpt whatever the result. */
SV_MUST_USE bool sv_excerpt_open(struct sv_excerpt *excerpt, const struct sv_file_end *in,
                                 const struct sv_file_header *header, struct sv_error *err);

/* Writes the sound from `seconds` to the end as a streamed WAV file. */
SV_MUST_USE bool sv_excerpt_write(struct sv_excerpt *excerpt, double seconds,
                                  const struct sv_file_end *out, struct sv_error *err);

/* Harmless on a zeroed one. */
void sv_excerpt_close(struct sv_excerpt *excerpt);
