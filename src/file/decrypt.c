#include "file/file.h"

#include "file/chunk.h"
#include "file/parallel_chunks.h"
#include "file/sink.h"

struct decryption {
	struct sv_file_job *job;
	const struct sv_file_header *header;
	struct sv_sink sink;
};

static uint64_t offset_of(const struct decryption *run, const struct sv_piece *piece)
{
	return run->header->len + piece->index * sv_file_stride(&run->header->kind);
}

static bool open_piece(const void *context, struct sv_piece *piece, struct sv_error *err)
{
	const struct decryption *run = context;
	uint8_t *chunk = piece->bytes;

	if (piece->is_last)
		run->job->summary.sealed_bytes = offset_of(run, piece) + piece->len;
	piece->bytes += SV_CHUNK_HEAD;
	return sv_chunk_open_in_order(run->header, piece->index, chunk, piece->len, &piece->len,
	                              run->job->in.name, err);
}

static bool put_piece(void *context, const struct sv_piece *piece, struct sv_error *err)
{
	struct decryption *run = context;

	sv_file_job_progress(run->job, offset_of(run, piece));
	return sv_sink_put(&run->sink, piece->bytes, piece->len, err);
}

bool sv_file_decrypt(struct sv_file_job *job, const struct sv_file_header *header,
                     struct sv_error *err)
{
	struct decryption run = { .job = job, .header = header };
	struct sv_parallel_chunks pump = { .in = job->in,
		                           .piece_len = sv_file_stride(&header->kind),
		                           .transform = open_piece,
		                           .deliver = put_piece,
		                           .context = &run };
	bool ok = sv_sink_open(&run.sink, &header->kind, job, err) &&
	          sv_parallel_chunks_run(&pump, err) && sv_sink_finish(&run.sink, err);

	sv_sink_close(&run.sink);
	return ok;
}
