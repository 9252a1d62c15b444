/* The header of an encrypted file, and the key to its chunks. */
#pragma once

#include "file/details.h"
#include "file/job.h"

/* In guarded memory. */
struct sv_file_keys {
	struct sv_suite_key chunks;
	uint8_t details[SV_GCM_KEY];

	/* Wiped once the header is made or verified. */
	struct {
		uint8_t file_key[SV_FILE_KEY], mac_key[SV_SHA256_LEN];
		uint8_t chunk_material[SV_SUITE_KEY_MATERIAL];
	} roots;
};

struct sv_chunk_digests {
	uint8_t (*digests)[SV_FILE_DIGEST];
	size_t count, capacity;
};

/* Zero it to begin, and free it whatever happens. */
struct sv_file_header {
	/* Before making one, set the author to sign it, and any purpose in the details. */
	const struct sv_identity *author;
	struct sv_file_details details; /* once it is unlocked */

	struct sv_file_kind kind;
	size_t signature_len; /* of what follows the last chunk */
	uint8_t *bytes;       /* as stored */
	size_t len, details_len;
	struct sv_entry entries[SV_FILE_RECIPIENTS_MAX];
	size_t entry_count;
	unsigned version;
	bool salvaging, is_damaged;
	struct sv_file_keys *keys;        /* once it is made or unlocked */
	struct sv_chunk_digests verified; /* see sv_file_verify() */
};

/* Draws a file key and wraps it for 1 to SV_FILE_RECIPIENTS_MAX recipients. A passphrase must be
 * the only one. The version is 1 unless something needs 2, so that 1.0 opens what it can. */
SV_MUST_USE bool sv_file_header_make(struct sv_file_header *header, const struct sv_file_kind *kind,
                                     const struct sv_recipient *recipients, size_t count,
                                     struct sv_error *err);

/* Reads the header and no more, and checks its limits and checksum. Nothing in it is authentic
 * until it is unlocked. With `salvaging`, damage that leaves it readable only sets `is_damaged`. */
SV_MUST_USE bool sv_file_header_read(struct sv_file_header *header, const struct sv_file_end *in,
                                     bool salvaging, struct sv_error *err);

size_t sv_file_header_count(const struct sv_file_header *header, enum sv_recipient_type type);

/* Tries `secret` on each entry, then verifies the whole header. `name` is the file's. */
SV_MUST_USE enum sv_unlock sv_file_header_unlock(struct sv_file_header *header,
                                                 const struct sv_recipient_secret *secret,
                                                 const char *name, struct sv_error *err);

void sv_file_header_free(struct sv_file_header *header);

static inline bool sv_file_needs_digest(const struct sv_file_job *job,
                                        const struct sv_file_header *header)
{
	return job->wants_digest || header->signature_len;
}

/* Whether `bytes`, the start of a file, are those of an encrypted file of any version. */
bool sv_file_has_magic(const uint8_t *bytes, size_t len);
