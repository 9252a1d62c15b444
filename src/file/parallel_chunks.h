/* Cuts an input into pieces, transforms them on all cores, and delivers them in order, in a few
 * megabytes of memory. Each thread takes its turn to read, works, and takes its turn to deliver,
 * so a piece stays in one core's cache and reading overlaps writing. */
#pragma once

#include "file/job.h"

struct sv_piece {
	uint64_t index;
	uint8_t *bytes; /* the transform may move this within the margins */
	size_t len;
	bool is_last; /* the input ended in it: it was read short, perhaps empty */
};

struct sv_parallel_chunks {
	struct sv_file_end in;
	size_t piece_len;
	size_t margin_before, margin_after; /* room around each piece */
	/* Runs on several threads at once. */
	bool (*transform)(const void *context, struct sv_piece *piece, struct sv_error *err);
	/* Runs for one piece at a time, on any thread. */
	bool (*deliver)(void *context, const struct sv_piece *piece, struct sv_error *err);
	void *context;
};

/* Stops at the earliest piece that fails, with all before it delivered, even if the input is a
 * pipe that has gone quiet. Wipes its buffers. */
SV_MUST_USE bool sv_parallel_chunks_run(const struct sv_parallel_chunks *pump,
                                        struct sv_error *err);
