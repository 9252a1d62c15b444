/* Puts a file's parts on its output in order: the header, sealed chunks, and any signature. */
#pragma once

#include "file/chunk.h"

struct sv_chunk_writer {
	struct sv_file_job *job; /* its summary gets the sealed size and the digest */
	const struct sv_file_header *header;
	struct sv_sha256 hash;
};

/* Writes nothing: the header waits for the first chunk, so that input which is refused leaves
 * nothing on a pipe. */
void sv_chunk_writer_init(struct sv_chunk_writer *writer, struct sv_file_job *job,
                          const struct sv_file_header *header);

/* `digest` is the chunk's SHA-256, and is read only if sv_file_needs_digest(). */
SV_MUST_USE bool sv_chunk_writer_put(struct sv_chunk_writer *writer, const uint8_t *chunk,
                                     size_t len, const uint8_t digest[static SV_FILE_DIGEST],
                                     struct sv_error *err);

/* After the last chunk. */
SV_MUST_USE bool sv_chunk_writer_finish(struct sv_chunk_writer *writer, struct sv_error *err);
