#include "file/file.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/io.h"
#include "file/chunk.h"
#include "file/parallel_chunks.h"
#include "file/sink.h"

struct decryption {
	struct sv_file_job *job;
	const struct sv_file_header *header;
	struct sv_sink *sink;          /* NULL if the chunks are only hashed */
	struct sv_chunk_digests *seen; /* or NULL */
	struct sv_sha256 hash;
	uint8_t *signature; /* written by whichever thread has the last piece */
};

static uint64_t offset_of(const struct decryption *run, const struct sv_piece *piece)
{
	return run->header->len + piece->index * sv_file_stride(&run->header->kind);
}

static bool take_signature(const struct decryption *run, struct sv_piece *piece,
                           struct sv_error *err)
{
	size_t len = run->header->signature_len;

	run->job->summary.sealed_bytes = offset_of(run, piece) + piece->len;
	if (piece->len < len)
		return sv_fail(err, SV_EXIT_AUTH, "copy or download it again",
		               "%s is truncated: it ends at byte %" PRIu64 ", in its first chunk",
		               run->job->in.name, run->job->summary.sealed_bytes);
	piece->len -= len;
	memcpy(run->signature, piece->bytes + piece->len, len);
	return true;
}

static bool open_piece(const void *context, struct sv_piece *piece, struct sv_error *err)
{
	const struct decryption *run = context;
	uint8_t *chunk = piece->bytes;

	if (piece->is_last && !take_signature(run, piece, err))
		return false;
	if (sv_file_needs_digest(run->job, run->header))
		sv_sha256(piece->digest, chunk, piece->len);
	piece->bytes += SV_CHUNK_HEAD;
	return !run->sink || sv_chunk_open_in_order(run->header, piece->index, chunk, piece->len,
	                                            &piece->len, run->job->in.name, err);
}

static bool remember(struct sv_chunk_digests *seen, const uint8_t *digest, struct sv_error *err)
{
	if (seen->count == seen->capacity) {
		size_t capacity = 2 * seen->capacity + 16;
		void *digests = reallocarray(seen->digests, capacity, SV_FILE_DIGEST);

		if (!digests)
			return sv_fail_memory(err);
		seen->digests = digests;
		seen->capacity = capacity;
	}
	memcpy(seen->digests[seen->count++], digest, SV_FILE_DIGEST);
	return true;
}

static bool put_piece(void *context, const struct sv_piece *piece, struct sv_error *err)
{
	struct decryption *run = context;

	sv_file_job_progress(run->job, offset_of(run, piece));
	if (sv_file_needs_digest(run->job, run->header))
		sv_sha256_update(&run->hash, piece->digest, SV_FILE_DIGEST);
	return (!run->seen || remember(run->seen, piece->digest, err)) &&
	       (!run->sink || sv_sink_put(run->sink, piece->bytes, piece->len, err));
}

static bool read_chunks(struct decryption *run, struct sv_error *err)
{
	const struct sv_file_header *header = run->header;
	struct sv_parallel_chunks chunks = { .in = run->job->in,
		                             .piece_len = sv_file_stride(&header->kind),
		                             .trailer_len = header->signature_len,
		                             .transform = open_piece,
		                             .deliver = put_piece,
		                             .context = run };

	sv_sha256_init(&run->hash);
	sv_sha256_update(&run->hash, header->bytes, header->len);
	if (!sv_parallel_chunks_run(&chunks, err))
		return false;
	sv_sha256_final(&run->hash, run->job->summary.digest);
	return true;
}

static bool decrypt(struct sv_file_job *job, const struct sv_file_header *header,
                    struct sv_chunk_digests *seen, struct sv_error *err)
{
	uint8_t signature[SV_FILE_SIGNATURE];
	struct sv_sink sink;
	struct decryption run = { job, header, &sink, seen, .signature = signature };
	bool ok = sv_sink_open(&sink, &header->kind, job, err) && read_chunks(&run, err) &&
	          (!header->signature_len ||
	           sv_signature_check(signature, header->keys->details, &header->details.signer,
	                              job->summary.digest, job->in.name, err)) &&
	          sv_sink_finish(&sink, err);

	job->summary.signature_holds = ok && header->signature_len;
	sv_sink_close(&sink);
	return ok;
}

bool sv_file_decrypt(struct sv_file_job *job, const struct sv_file_header *header,
                     struct sv_error *err)
{
	return decrypt(job, header, NULL, err);
}

bool sv_file_verify(struct sv_file_job *job, struct sv_file_header *header, struct sv_error *err)
{
	struct sv_file_end out = job->out;
	struct sv_chunk_digests seen = { 0 };
	off_t start = lseek(job->in.fd, 0, SEEK_CUR);

	job->out.fd = -1;
	job->wants_digest = true;

	bool ok = decrypt(job, header, &seen, err) && (lseek(job->in.fd, start, SEEK_SET) >= 0 ||
	                                               sv_fail_errno(err, "rewind", job->in.name));
	job->out = out;
	header->verified = seen;
	return ok;
}

bool sv_file_hash(struct sv_file_job *job, const struct sv_file_header *header,
                  struct sv_error *err)
{
	uint8_t signature[SV_FILE_SIGNATURE];
	struct decryption run = { .job = job, .header = header, .signature = signature };

	job->wants_digest = true;
	return read_chunks(&run, err);
}
