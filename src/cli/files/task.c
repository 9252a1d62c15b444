#include "cli/files/task.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/io.h"
#include "cli/files/units.h"
#include "cli/print.h"

static void show_progress(void *context, uint64_t input_bytes)
{
	struct sv_task *task = context;

	sv_output_keep_up(&task->output, input_bytes);
	sv_bar_update(&task->bar, input_bytes);
}

static void show_warning(void *context, const char *text)
{
	struct sv_task *task = context;

	sv_bar_clear(&task->bar);
	sv_warn("%s", text);
}

static void show_gap(void *context, const struct sv_file_gap *gap)
{
	struct sv_task *task = context;
	struct sv_file_gap *gaps = reallocarray(task->gaps, task->gap_count + 1, sizeof *gaps);
	uint64_t last = gap->offset + gap->len - 1;

	if (gaps) {
		task->gaps = gaps;
		gaps[task->gap_count++] = *gap;
	}
	sv_bar_clear(&task->bar);
	if (isnan(gap->start))
		sv_warn("%s: bytes %" PRIu64 " to %" PRIu64 " are lost, and filled with zeroes%s",
		        task->job.in.name, gap->offset, last,
		        gap->offset ? "" : "; with the header gone, import the rest as raw sound");
	else
		sv_warn("%s: %s to %s is lost, and filled with silence (bytes %" PRIu64
		        " to %" PRIu64 ")",
		        task->job.in.name, sv_instant_text(gap->start).text,
		        sv_instant_text(gap->start + gap->seconds).text, gap->offset, last);
}

bool sv_task_open(struct sv_task *task, const char *input, struct sv_error *err)
{
	*task = (struct sv_task){
		.input = input,
		.job = { .in = { sv_open_input(input, err), sv_input_name(input) },
		         .out = { .fd = -1 },
		         .observer = { show_progress, show_warning, show_gap, task } },
	};
	return task->job.in.fd >= 0;
}

void sv_task_begin(struct sv_task *task, bool is_quiet)
{
	struct stat *status = &task->input_status;
	bool is_file = fstat(task->job.in.fd, status) == 0 && S_ISREG(status->st_mode);

	sv_bar_start(&task->bar, task->job.in.name, is_file ? (uint64_t)status->st_size : 0);
	if (is_quiet)
		task->bar.next_drawing = SV_NEVER;
}

bool sv_task_decrypt(struct sv_task *task, struct sv_error *err)
{
	return task->is_salvaged ? sv_file_salvage(&task->job, &task->header, &task->salvage, err)
	                         : sv_file_decrypt(&task->job, &task->header, err);
}

bool sv_task_input_has_changed(const struct sv_task *task)
{
	const struct stat *before = &task->input_status;
	struct stat after;

	return S_ISREG(before->st_mode) && fstat(task->job.in.fd, &after) == 0 &&
	       (after.st_size != before->st_size ||
	        after.st_mtim.tv_sec != before->st_mtim.tv_sec ||
	        after.st_mtim.tv_nsec != before->st_mtim.tv_nsec);
}

void sv_task_notice_change(struct sv_task *task)
{
	task->input_changed = sv_task_input_has_changed(task);
	if (task->input_changed)
		sv_warn("%s changed while it was read; do this again once it is finished",
		        task->job.in.name);
}

enum sv_exit sv_task_status(const struct sv_task *task)
{
	if (task->salvage.chunks_lost)
		return SV_EXIT_AUTH;
	return task->input_changed ? SV_EXIT_FAILURE : SV_EXIT_OK;
}

void sv_task_close(struct sv_task *task)
{
	sv_output_close(&task->output);
	sv_file_header_free(&task->header);
	if (task->job.in.fd >= 0)
		close(task->job.in.fd);
	free(task->output_path);
	free(task->gaps);
}
