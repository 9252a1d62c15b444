#include "file/scan.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/io.h"
#include "file/voice.h"

#define WINDOW_STRIDES 4
/* Stray bytes pass for a head now and then, and a forged file can be all heads or ask for endless
 * silence. So only this much output may be missing altogether, and false heads have a budget. */
#define MISSING_BYTES_MAX ((uint64_t)4 << 30)
#define FALSE_HEADS_PER_STRIDE 8

static size_t stride_of(const struct sv_scan *scan)
{
	return sv_file_stride(&scan->header->kind);
}

static uint64_t missing_chunks_max(const struct sv_file_kind *kind)
{
	uint64_t voice_bytes =
		sv_voice_wav_offset(kind, sv_file_chunk_frames(kind) * SV_FRAME_SAMPLES);

	return MISSING_BYTES_MAX / (kind->is_voice ? voice_bytes : SV_CHUNK_BYTES);
}

/* A disk's unreadable sectors are damage like any other: they read as zeroes. */
static bool fill_window(struct sv_scan *scan, uint64_t offset, struct sv_error *err)
{
	enum {
		SECTOR = 4096
	};
	size_t len = (size_t)SV_MIN(scan->end - offset, (uint64_t)WINDOW_STRIDES * stride_of(scan));

	for (size_t done = 0; done < len;) {
		uint64_t at = offset + done;
		ssize_t got = pread(scan->file.fd, scan->window + done, len - done, (off_t)at);

		if (got < 0 && errno != EIO)
			return sv_fail_errno(err, "read", scan->file.name);
		if (got <= 0) {
			got = (ssize_t)SV_MIN(len - done, (size_t)(SECTOR - at % SECTOR));
			memset(scan->window + done, 0, (size_t)got);
		}
		done += (size_t)got;
	}
	scan->window_start = offset;
	scan->window_len = len;
	return true;
}

/* NULL on failure. */
static const uint8_t *view(struct sv_scan *scan, uint64_t offset, size_t len, struct sv_error *err)
{
	bool in_window = offset >= scan->window_start &&
	                 offset + len <= scan->window_start + scan->window_len;

	if (!in_window && !fill_window(scan, offset, err))
		return NULL;
	return scan->window + (offset - scan->window_start);
}

static bool opens_as(struct sv_scan *scan, const struct sv_chunk_head *head, const uint8_t *stored,
                     size_t *plain_len)
{
	memcpy(scan->chunk, stored, SV_CHUNK_HEAD + head->sealed_len);
	return sv_chunk_open(scan->header, head, scan->chunk, plain_len);
}

/* Before any is found, an empty run at the start. */
static struct sv_chunk_run latest_run(const struct sv_scan *scan)
{
	return scan->run_count ? scan->runs[scan->run_count - 1]
	                       : (struct sv_chunk_run){ .start = scan->start, .end = scan->start };
}

static bool record(struct sv_scan *scan, const struct sv_chunk_head *head, uint64_t offset,
                   struct sv_error *err)
{
	struct sv_chunk_run run = latest_run(scan);
	bool continues = run.count > 0 && run.end == offset &&
	                 run.first + run.count == head->index &&
	                 run.end - run.start == run.count * stride_of(scan);

	if (!continues && scan->run_count == scan->run_capacity) {
		size_t capacity = 2 * scan->run_capacity + 16;
		struct sv_chunk_run *runs = reallocarray(scan->runs, capacity, sizeof *runs);

		if (!runs)
			return sv_fail_memory(err);
		scan->runs = runs;
		scan->run_capacity = capacity;
	}
	if (!continues) {
		run = (struct sv_chunk_run){ .first = head->index, .start = offset };
		scan->run_count++;
	}
	run.count++;
	run.end = offset + SV_CHUNK_HEAD + head->sealed_len;
	scan->runs[scan->run_count - 1] = run;
	scan->found_last |= head->is_last;
	return true;
}

/* Tries the head that is stored, then the one that the place calls for. */
static bool find_chunk(struct sv_scan *scan, uint64_t offset, const uint8_t *stored, size_t len,
                       uint64_t *false_heads, struct sv_chunk_head *head)
{
	const struct sv_file_kind *kind = &scan->header->kind;
	struct sv_chunk_run run = latest_run(scan);
	uint64_t next = run.first + run.count, skipped = offset - run.end;
	size_t stride = stride_of(scan), plain_len;

	*head = sv_chunk_head_load(stored);
	if (head->index <= scan->end / stride + missing_chunks_max(kind) &&
	    SV_CHUNK_HEAD + head->sealed_len <= len && sv_chunk_head_is_possible(kind, head) &&
	    *false_heads < FALSE_HEADS_PER_STRIDE * (offset / stride + 1)) {
		if (opens_as(scan, head, stored, &plain_len))
			return true;
		++*false_heads;
	}
	if (skipped % stride != 0)
		return false;

	uint64_t left = scan->end - SV_MIN(offset + scan->header->signature_len, scan->end);
	*head = sv_chunk_head_for(kind, next + skipped / stride,
	                          (size_t)SV_CLAMP(left, SV_CHUNK_HEAD + SV_SUITE_TAG, len));

	bool mended = opens_as(scan, head, stored, &plain_len);
	scan->mended_a_head |= mended;
	return mended;
}

static int compare_runs(const void *a, const void *b)
{
	const struct sv_chunk_run *first = a, *second = b;

	return (first->first > second->first) - (first->first < second->first);
}

bool sv_scan_run(struct sv_scan *scan, struct sv_error *err)
{
	size_t stride = stride_of(scan);
	uint64_t false_heads = 0;

	scan->window = malloc(WINDOW_STRIDES * stride);
	scan->chunk = malloc(stride);
	if (!scan->window || !scan->chunk)
		return sv_fail_memory(err);
	for (uint64_t at = scan->start; at + SV_CHUNK_HEAD + SV_SUITE_TAG <= scan->end;) {
		size_t len = (size_t)SV_MIN(scan->end - at, (uint64_t)stride);
		const uint8_t *stored = view(scan, at, len, err);
		struct sv_chunk_head head;

		if (!stored)
			return false;
		if (!find_chunk(scan, at, stored, len, &false_heads, &head)) {
			at++;
			continue;
		}
		if (!record(scan, &head, at, err))
			return false;
		at += SV_CHUNK_HEAD + head.sealed_len;
		sv_file_job_progress(scan->job, at / 2); /* the first of two passes */
	}
	if (scan->run_count > 1)
		qsort(scan->runs, scan->run_count, sizeof *scan->runs, compare_runs);
	return true;
}

bool sv_scan_fetch(struct sv_scan *scan, const struct sv_chunk_run *run, uint64_t index,
                   const uint8_t **plain, size_t *len, struct sv_error *err)
{
	uint64_t offset = run->start + (index - run->first) * stride_of(scan);
	size_t stored_len = (size_t)SV_MIN(run->end - offset, (uint64_t)stride_of(scan));
	struct sv_chunk_head head = sv_chunk_head_for(&scan->header->kind, index, stored_len);
	const uint8_t *stored = view(scan, offset, stored_len, err);

	if (!stored)
		return false;
	*plain = scan->chunk + SV_CHUNK_HEAD;
	sv_file_job_progress(scan->job, (scan->end + offset) / 2);
	return opens_as(scan, &head, stored, len) ||
	       sv_fail(err, SV_EXIT_FAILURE, "copy it to a sound disk, and salvage the copy",
	               "%s changed while it was being salvaged", scan->file.name);
}

void sv_scan_free(struct sv_scan *scan)
{
	if (scan->chunk)
		sv_wipe(scan->chunk, stride_of(scan));
	free(scan->chunk);
	free(scan->window);
	free(scan->runs);
}
