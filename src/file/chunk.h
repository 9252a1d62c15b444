/* One chunk: a head that gives its place and length, then the sealed plaintext. All is done in
 * place, with the plaintext SV_CHUNK_HEAD bytes in. Threads may share a header. */
#pragma once

#include "file/header.h"

struct sv_chunk_head {
	uint64_t index;
	bool is_last;
	size_t sealed_len;
};

/* What a file's head says: not to be trusted until the chunk opens. */
struct sv_chunk_head sv_chunk_head_load(const uint8_t chunk[static SV_CHUNK_HEAD]);

/* The head that belongs on `stored_len` bytes at `index`: at least a head, at most a stride. */
struct sv_chunk_head sv_chunk_head_for(const struct sv_file_kind *kind, uint64_t index,
                                       size_t stored_len);

/* Whether some chunk of such a file could have this head. */
bool sv_chunk_head_is_possible(const struct sv_file_kind *kind, const struct sv_chunk_head *head);

/* A chunk of less than the full plaintext is the last. `chunk` has room for a stride. Returns the
 * length to store. */
size_t sv_chunk_seal(const struct sv_file_header *header, uint64_t index, uint8_t *chunk,
                     size_t plain_len);

/* Opens `chunk` as if it had `head`, which is a possible one. A failure may destroy it. */
SV_MUST_USE bool sv_chunk_open(const struct sv_file_header *header,
                               const struct sv_chunk_head *head, uint8_t *chunk, size_t *plain_len);

/* Opens what was read at the place of chunk `index`: a stride, or less before the signature or the
 * end of the file. Tells damage, truncation, wrong order and extra bytes apart. */
SV_MUST_USE bool sv_chunk_open_in_order(const struct sv_file_header *header, uint64_t index,
                                        uint8_t *chunk, size_t stored_len, size_t *plain_len,
                                        const char *name, struct sv_error *err);
