/* Finds the chunks that still verify in a damaged file: in place, shifted by lost or added bytes,
 * out of order, or under a damaged head. The time is linear in the file, whatever it holds. */
#pragma once

#include "file/chunk.h"

/* Chunks that follow one another both in the plaintext and in the file. */
struct sv_chunk_run {
	uint64_t first, count;
	uint64_t start, end; /* offsets in the file */
};

struct sv_scan {
	/* Set by the caller, who zeroes the rest. The file can seek. */
	const struct sv_file_job *job;
	const struct sv_file_header *header;
	struct sv_file_end file;
	uint64_t start, end;

	struct sv_chunk_run *runs; /* in the order of their first chunks; they may overlap */
	size_t run_count, run_capacity;
	bool found_last, mended_a_head;

	uint8_t *window, *chunk;
	uint64_t window_start;
	size_t window_len;
};

/* Free the scan whatever the result. */
SV_MUST_USE bool sv_scan_run(struct sv_scan *scan, struct sv_error *err);

/* Opens a chunk of a run once more. `*plain` is valid until the next call. */
SV_MUST_USE bool sv_scan_fetch(struct sv_scan *scan, const struct sv_chunk_run *run, uint64_t index,
                               const uint8_t **plain, size_t *len, struct sv_error *err);

void sv_scan_free(struct sv_scan *scan);
