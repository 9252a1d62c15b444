/* The header of an encrypted file, and the key to its chunks. */
#pragma once

#include "file/job.h"
#include "file/recipient.h"

/* Zero it to begin, and free it whatever happens. */
struct sv_file_header {
	struct sv_file_kind kind;
	uint8_t *bytes; /* as stored */
	size_t len;
	struct sv_entry entries[SV_FILE_RECIPIENTS_MAX]; /* of a header that was read */
	size_t entry_count;
	bool salvaging, is_damaged;
	struct sv_suite_key *chunk_key; /* in guarded memory, once made or unlocked */
};

/* Draws a file key and wraps it for 1 to SV_FILE_RECIPIENTS_MAX recipients. A passphrase must be
 * the only one. */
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

/* Whether `bytes`, the start of a file, are those of an encrypted file of any version. */
bool sv_file_has_magic(const uint8_t *bytes, size_t len);
