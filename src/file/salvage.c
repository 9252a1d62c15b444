#include "file/file.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/io.h"
#include "file/scan.h"
#include "file/sink.h"

static const char copy_name[] = "a temporary copy of the ciphertext";

static bool spool(const struct sv_file_end *in, int copy, struct sv_error *err)
{
	uint8_t bytes[16384];

	for (size_t got = 1; got > 0;)
		if (!sv_read_some(in->fd, in->name, bytes, sizeof bytes, &got, err) ||
		    !sv_write_full(copy, copy_name, bytes, got, err))
			return false;
	return lseek(copy, 0, SEEK_SET) == 0 || sv_fail_errno(err, "rewind", copy_name);
}

int sv_file_open_seekable(const struct sv_file_end *in, struct sv_error *err)
{
	bool can_seek = lseek(in->fd, 0, SEEK_CUR) >= 0;
	FILE *copy = can_seek ? NULL : tmpfile();
	int fd = can_seek || copy ? fcntl(copy ? fileno(copy) : in->fd, F_DUPFD_CLOEXEC, 0) : -1;

	if (fd < 0) {
		sv_error_from_errno(err, "open", can_seek ? in->name : copy_name);
	} else if (copy && !spool(in, fd, err)) {
		close(fd);
		fd = -1;
	}
	if (copy)
		fclose(copy);
	return fd;
}

static bool find_extent(struct sv_scan *scan, struct sv_error *err)
{
	off_t start = lseek(scan->file.fd, 0, SEEK_CUR), end = lseek(scan->file.fd, 0, SEEK_END);

	scan->start = (uint64_t)start;
	scan->end = (uint64_t)SV_MAX(start, end);
	return (start >= 0 && end >= 0) || sv_fail_errno(err, "seek in", scan->file.name);
}

/* With the last chunk gone, the ciphertext that is left over shows how much to fill. */
static bool fill_lost_end(const struct sv_scan *scan, struct sv_sink *sink,
                          struct sv_salvage *salvage, struct sv_error *err)
{
	size_t stride = sv_file_stride(sink->kind), overhead = SV_CHUNK_HEAD + SV_SUITE_TAG;
	uint64_t found_end = 0;

	for (size_t i = 0; i < scan->run_count; i++)
		found_end = SV_MAX(found_end, scan->runs[i].end);

	uint64_t left = scan->end - SV_MIN(found_end + scan->header->signature_len, scan->end);
	uint64_t whole = left / stride, part = left % stride;
	salvage->chunks_lost += whole + 1;
	return sv_sink_put_gap(
		sink, whole * sv_file_chunk_bytes(sink->kind) + SV_MAX(part, overhead) - overhead,
		err);
}

static bool put_runs(struct sv_scan *scan, struct sv_sink *sink, struct sv_salvage *salvage,
                     struct sv_error *err)
{
	uint64_t next = 0;

	for (size_t i = 0; i < scan->run_count; i++) {
		const struct sv_chunk_run *run = &scan->runs[i];
		uint64_t lost = SV_MAX(run->first, next) - next;

		salvage->chunks_lost += lost;
		if (!sv_sink_put_gap(sink, lost * sv_file_chunk_bytes(sink->kind), err))
			return false;
		for (next += lost; next < run->first + run->count; next++) {
			const uint8_t *plain;
			size_t len;

			if (!sv_scan_fetch(scan, run, next, &plain, &len, err) ||
			    !sv_sink_put(sink, plain, len, err))
				return false;
			salvage->chunks_found++;
		}
	}
	return scan->found_last || fill_lost_end(scan, sink, salvage, err);
}

static bool is_flawless(const struct sv_scan *scan)
{
	const struct sv_chunk_run *run = scan->runs;

	return !scan->header->is_damaged && !scan->mended_a_head && scan->found_last &&
	       run->first == 0 && run->start == scan->start &&
	       run->end + scan->header->signature_len == scan->end;
}

static bool recover(struct sv_file_job *job, struct sv_scan *scan, struct sv_salvage *salvage,
                    struct sv_error *err)
{
	struct sv_sink sink;

	if (scan->run_count == 0)
		return sv_fail(err, SV_EXIT_AUTH, "get another copy of it",
		               "%s has no chunk left that verifies", job->in.name);
	*salvage = (struct sv_salvage){ .end_is_lost = !scan->found_last,
		                        .had_faults = !is_flawless(scan) };
	job->summary.sealed_bytes = scan->header->len + scan->end - scan->start;

	bool ok = sv_sink_open(&sink, &scan->header->kind, job, err) &&
	          put_runs(scan, &sink, salvage, err) && sv_sink_finish(&sink, err);
	sv_sink_close(&sink);
	return ok;
}

bool sv_file_salvage(struct sv_file_job *job, const struct sv_file_header *header,
                     struct sv_salvage *salvage, struct sv_error *err)
{
	struct sv_scan scan = { .job = job,
		                .header = header,
		                .file = { sv_file_open_seekable(&job->in, err), job->in.name } };

	if (scan.file.fd < 0)
		return false;

	bool ok = find_extent(&scan, err) && sv_scan_run(&scan, err) &&
	          recover(job, &scan, salvage, err);
	sv_scan_free(&scan);
	close(scan.file.fd);
	return ok;
}
