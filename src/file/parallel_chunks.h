/* Cuts an input into pieces, transforms them on all cores, and delivers them in order, in a few
 * megabytes of memory. Each thread takes its turn to read, works, and takes its turn to deliver,
 * so a piece stays in one core's cache and reading overlaps writing. */
#pragma once

#include "file/job.h"

#define SV_WORKERS_MAX 8

struct sv_piece {
	uint64_t index;
	uint8_t *bytes; /* the transform may move this within the margins */
	size_t len;
	bool is_last; /* the input ended in it: it was read short, perhaps empty */
	uint8_t digest[SV_FILE_DIGEST]; /* for the transform to leave */
};

struct sv_parallel_chunks {
	struct sv_file_end in;
	size_t piece_len;
	size_t trailer_len; /* so many bytes at the end, at most a signature's, join the last piece
	                     */
	size_t margin_before, margin_after; /* room around each piece */
	/* Runs on several threads at once. */
	bool (*transform)(const void *context, struct sv_piece *piece, struct sv_error *err);
	/* Runs for one piece at a time, on any thread. */
	bool (*deliver)(void *context, const struct sv_piece *piece, struct sv_error *err);
	void *context;
};

/* Stops at the earliest piece that fails, with all before it delivered, even if the input is a
 * pipe that has gone quiet. Wipes its buffers. */
SV_MUST_USE bool sv_parallel_chunks_run(const struct sv_parallel_chunks *chunks,
                                        struct sv_error *err);

/* How many threads are worth starting for work that needs only the processor. */
size_t sv_worker_count(void);
