#include "file/chunk_writer.h"

#include "base/io.h"

void sv_chunk_writer_init(struct sv_chunk_writer *writer, struct sv_file_job *job,
                          const struct sv_file_header *header)
{
	*writer = (struct sv_chunk_writer){ .job = job, .header = header };
	job->summary = (struct sv_file_summary){ 0 };
	sv_sha256_init(&writer->hash);
	sv_sha256_update(&writer->hash, header->bytes, header->len);
}

static bool put(struct sv_file_job *job, const uint8_t *bytes, size_t len, struct sv_error *err)
{
	job->summary.sealed_bytes += len;
	return sv_write_full(job->out.fd, job->out.name, bytes, len, err);
}

bool sv_chunk_writer_put(struct sv_chunk_writer *writer, const uint8_t *chunk, size_t len,
                         const uint8_t digest[static SV_FILE_DIGEST], struct sv_error *err)
{
	const struct sv_file_header *header = writer->header;
	struct sv_file_job *job = writer->job;

	if (sv_file_needs_digest(job, header))
		sv_sha256_update(&writer->hash, digest, SV_FILE_DIGEST);
	return (job->summary.sealed_bytes > 0 || put(job, header->bytes, header->len, err)) &&
	       put(job, chunk, len, err);
}

bool sv_chunk_writer_finish(struct sv_chunk_writer *writer, struct sv_error *err)
{
	const struct sv_file_header *header = writer->header;
	uint8_t signature[SV_FILE_SIGNATURE], *digest = writer->job->summary.digest;

	if (sv_file_needs_digest(writer->job, header))
		sv_sha256_final(&writer->hash, digest);
	if (!header->author)
		return true;
	sv_signature_seal(signature, header->keys->details, header->author, digest);
	return put(writer->job, signature, sizeof signature, err);
}
