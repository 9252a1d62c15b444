#include "file/file.h"

#include <stdlib.h>

#include "base/io.h"
#include "file/chunk.h"
#include "file/parallel_chunks.h"
#include "file/sniff.h"
#include "file/voice_writer.h"

struct encryption {
	struct sv_file_job *job;
	const struct sv_file_header *header;
	struct sv_sniff *sniff; /* written by whichever thread has the first piece */
};

/* The header waits for the first chunk, so input that is refused leaves nothing on a pipe. */
static bool write_chunk(const struct encryption *run, const uint8_t *chunk, size_t len,
                        struct sv_error *err)
{
	const struct sv_file_end *out = &run->job->out;
	uint64_t *written = &run->job->summary.sealed_bytes;

	if (*written == 0) {
		*written = run->header->len;
		if (!sv_write_full(out->fd, out->name, run->header->bytes, run->header->len, err))
			return false;
	}
	*written += len;
	return sv_write_full(out->fd, out->name, chunk, len, err);
}

static bool seal_piece(const void *context, struct sv_piece *piece, struct sv_error *err)
{
	const struct encryption *run = context;

	(void)err;
	if (piece->index == 0)
		sv_sniff_take(run->sniff, piece->bytes, piece->len);
	if (piece->is_last)
		run->job->summary.plain_bytes = piece->index * SV_CHUNK_BYTES + piece->len;
	piece->bytes -= SV_CHUNK_HEAD;
	piece->len = sv_chunk_seal(run->header, piece->index, piece->bytes, piece->len);
	return true;
}

static bool write_piece(void *context, const struct sv_piece *piece, struct sv_error *err)
{
	const struct encryption *run = context;

	sv_file_job_progress(run->job, piece->index * SV_CHUNK_BYTES);
	return write_chunk(run, piece->bytes, piece->len, err);
}

static bool encrypt_exact(struct encryption *run, struct sv_error *err)
{
	struct sv_parallel_chunks pump = { .in = run->job->in,
		                           .piece_len = SV_CHUNK_BYTES,
		                           .margin_before = SV_CHUNK_HEAD,
		                           .margin_after = SV_SUITE_OVERHEAD_MAX,
		                           .transform = seal_piece,
		                           .deliver = write_piece,
		                           .context = run };

	if (!sv_parallel_chunks_run(&pump, err))
		return false;
	sv_sniff_summarise(run->sniff, &run->job->summary);
	return true;
}

/* Each frame depends on those before it, so this is the work of one core. */
static bool write_voice_chunks(const struct encryption *run, struct sv_voice_writer *writer,
                               struct sv_error *err)
{
	size_t full = sv_file_chunk_bytes(writer->kind), len = full;
	uint8_t *chunk = malloc(sv_file_stride(writer->kind));
	bool ok = true;

	if (!chunk)
		return sv_fail_memory(err);
	for (uint64_t index = 0; ok && len == full; index++) {
		ok = sv_voice_write_chunk(writer, chunk + SV_CHUNK_HEAD, &len, err) &&
		     write_chunk(run, chunk, sv_chunk_seal(run->header, index, chunk, len), err);
		sv_file_job_progress(run->job, sv_sound_reader_position(writer->reader));
	}
	sv_wipe(chunk, sv_file_stride(writer->kind));
	free(chunk);
	return ok;
}

static bool encrypt_voice(const struct encryption *run, struct sv_error *err)
{
	struct sv_file_job *job = run->job;
	struct sv_voice_writer writer;
	bool ok = sv_voice_writer_open(&writer, &run->header->kind, job, err) &&
	          write_voice_chunks(run, &writer, err);

	if (ok)
		sv_voice_writer_warn(&writer);
	sv_voice_summarise(writer.kind, writer.samples, &job->summary);
	sv_voice_writer_close(&writer);
	return ok;
}

bool sv_file_encrypt(struct sv_file_job *job, const struct sv_file_header *header,
                     struct sv_error *err)
{
	struct sv_sniff sniff = { 0 };
	struct encryption run = { .job = job, .header = header, .sniff = &sniff };

	job->summary = (struct sv_file_summary){ 0 };
	return header->kind.is_voice ? encrypt_voice(&run, err) : encrypt_exact(&run, err);
}
