/* One operand of encrypt or decrypt, and what the user is told of it. */
#pragma once

#include "cli/files/bar.h"
#include "cli/files/output.h"
#include "file/file.h"

struct sv_task {
	const char *input; /* as given; "-" is standard input */
	char *output_path; /* NULL while there is none */
	struct sv_output output;
	struct sv_file_header header;
	struct sv_file_job job;
	struct stat input_status; /* when the work began */
	bool input_changed;
	struct sv_bar bar;

	bool is_salvaged;
	struct sv_salvage salvage;
	struct sv_file_gap *gaps;
	size_t gap_count;
};

/* Opens the input. Close the task whatever the result. */
SV_MUST_USE bool sv_task_open(struct sv_task *task, const char *input, struct sv_error *err);

/* Call it once no more questions will be asked: the bar's clock starts. */
void sv_task_begin(struct sv_task *task);

/* After encryption: warns if the input changed on the way, so that the output is no copy of it. */
void sv_task_notice_change(struct sv_task *task);

/* Of a task that ran to its end: success only if all of the input came through. */
enum sv_exit sv_task_status(const struct sv_task *task);

void sv_task_close(struct sv_task *task);
