#include "cli/files/folder_run.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/text.h"
#include "base/thread.h"
#include "cli/files/report.h"
#include "cli/json.h"
#include "cli/print.h"
#include "file/parallel_chunks.h"

/* A file of no size still takes time. */
#define BYTES_PER_FILE 65536

void sv_folder_run_init(struct sv_folder_run *run)
{
	pthread_mutex_init(&run->lock, NULL);
}

static void *work(void *argument)
{
	struct sv_folder_run *run = argument;

	for (size_t index; !run->gave_up && (index = run->next++) < run->count;)
		run->process(run->context, index);
	return NULL;
}

void sv_folder_run_all(struct sv_folder_run *run, size_t count, uint64_t total_bytes)
{
	struct sv_thread threads[SV_WORKERS_MAX] = { 0 };
	size_t workers = run->is_serial ? 1 : SV_MIN(sv_worker_count(), count);
	struct sv_error not_missed;

	run->count = count;
	sv_bar_start(&run->bar, run->bar_label, total_bytes + (uint64_t)count * BYTES_PER_FILE);
	run->bar.hides_speed = true;
	if (run->batch->is_quiet)
		run->bar.next_drawing = SV_NEVER;
	for (size_t i = 1; i < workers; i++)
		if (!sv_thread_start(&threads[i], "files", work, run, &not_missed))
			break;
	work(run);
	for (size_t i = 1; i < workers; i++)
		sv_thread_join(&threads[i]);
	sv_bar_clear(&run->bar);
}

static void advance(struct sv_folder_task *file, uint64_t bytes)
{
	struct sv_folder_run *run = file->run;
	size_t begun = SV_MIN((size_t)run->next, run->count);

	run->bytes_done += bytes - SV_MIN(file->bytes_counted, bytes);
	file->bytes_counted = SV_MAX(file->bytes_counted, bytes);
	snprintf(run->bar_label, sizeof run->bar_label, "%zu of %zu", begun, run->count);
	if (run->count > 0)
		sv_bar_update(&run->bar, run->bytes_done + (uint64_t)begun * BYTES_PER_FILE);
}

static void show_progress(void *context, uint64_t input_bytes)
{
	struct sv_folder_task *file = context;

	pthread_mutex_lock(&file->run->lock);
	advance(file, SV_MIN(input_bytes, file->bytes));
	pthread_mutex_unlock(&file->run->lock);
}

static void show_warning(void *context, const char *text)
{
	sv_folder_run_warn(((struct sv_folder_task *)context)->run, "%s", text);
}

void sv_folder_task_init(struct sv_folder_task *file, struct sv_folder_run *run, const char *input,
                         uint64_t bytes)
{
	*file = (struct sv_folder_task){
		.task = { .input = input,
		          .job = { .in = { -1, input },
		                   .out = { .fd = -1 },
		                   .wants_digest = true,
		                   .observer = { show_progress, show_warning, NULL, file } } },
		.run = run,
		.bytes = bytes,
	};
}

void sv_folder_task_end(struct sv_folder_task *file, const struct sv_error *failure)
{
	struct sv_folder_run *run = file->run;
	struct sv_task *task = &file->task;

	if (failure && (errno == ENOSPC || errno == EDQUOT))
		run->gave_up = true;
	pthread_mutex_lock(&run->lock);
	if (failure || run->batch->job == SV_BATCH_CHECK || run->batch->is_json) {
		sv_bar_clear(&run->bar);
		sv_task_report(task, run->batch, failure);
	}
	run->failed += failure != NULL;
	run->skipped += !failure && task->is_skipped;
	run->succeeded += !failure;
	run->status = SV_MAX(run->status, failure ? failure->status : SV_EXIT_OK);
	advance(file, file->bytes);
	pthread_mutex_unlock(&run->lock);
	sv_task_close(task);
}

void sv_folder_run_fail(struct sv_folder_run *run, const char *path, const char *problem,
                        const struct sv_error *failure)
{
	struct sv_folder_task file;

	sv_folder_task_init(&file, run, path, 0);
	file.task.problem = problem;
	sv_folder_task_end(&file, failure);
}

void sv_folder_run_warn(struct sv_folder_run *run, const char *format, ...)
{
	char text[2048];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof text, format, arguments);
	va_end(arguments);
	pthread_mutex_lock(&run->lock);
	sv_bar_clear(&run->bar);
	sv_warn("%s", text);
	pthread_mutex_unlock(&run->lock);
}

static void print_json(const struct sv_folder_run *run, const struct sv_task *manifest,
                       const char *input, const char *output)
{
	struct sv_json json = sv_json_begin();

	sv_json_string(&json, "input", input);
	sv_json_bool(&json, "ok", run->failed == 0);
	sv_json_string(&json, "output", output);
	sv_json_integer(&json, "files", (int64_t)run->succeeded);
	sv_json_integer(&json, "files_skipped", (int64_t)run->skipped);
	sv_json_integer(&json, "files_failed", (int64_t)run->failed);
	if (run->batch->job != SV_BATCH_ENCRYPT)
		sv_task_add_origin(&json, manifest);
	sv_json_end(&json);
}

static void say_result(const struct sv_folder_run *run, const struct sv_task *manifest,
                       const char *input, const char *output)
{
	char skipped[64] = "", origin[256] = "";

	if (run->skipped)
		snprintf(skipped, sizeof skipped, ", of which %zu already done", run->skipped);
	if (manifest->header.details.date && run->batch->job != SV_BATCH_ENCRYPT)
		snprintf(origin, sizeof origin, "; the manifest of %s is %s%s",
		         sv_date_text(manifest->header.details.date).text,
		         manifest->signer.label[0] ? "signed by " : "not signed",
		         manifest->signer.label);
	sv_say("%s%s%s: %zu file%s%s%s%s", input, output ? " -> " : "", output ? output : "",
	       run->succeeded, run->succeeded == 1 ? "" : "s", output ? "" : " OK", skipped,
	       origin);
}

bool sv_folder_run_finish(struct sv_folder_run *run, const struct sv_task *manifest,
                          const char *input, const char *output, struct sv_error *err)
{
	bool is_told = !run->batch->is_quiet || run->failed;

	if (is_told && run->batch->is_json)
		print_json(run, manifest, input, output);
	else if (!run->batch->is_quiet)
		say_result(run, manifest, input, output);
	if (run->failed)
		sv_say("svoice: %zu failed%s", run->failed,
		       run->gave_up ? ", and the rest were not tried" : "");
	*err = (struct sv_error){ .status = run->status };
	return sv_batch_check_stdout(err) && run->failed == 0;
}
