/* What encrypting and decrypting a folder share: the files are spread over the cores, under one
 * progress bar, and reported one at a time. */
#pragma once

#include <stdatomic.h>

#include "cli/files/batch.h"

struct sv_folder_run {
	/* Set by the caller, who zeroes the rest. */
	const struct sv_batch *batch;
	/* Runs on several threads at once, unless `is_serial`, and reports what it has done. */
	void (*process)(void *context, size_t index);
	void *context;
	bool is_serial;

	size_t count;
	atomic_size_t next;
	atomic_bool gave_up;

	pthread_mutex_t lock; /* over the rest, and all printing */
	struct sv_bar bar;
	char bar_label[64];
	uint64_t bytes_done;
	size_t succeeded, skipped, failed;
	enum sv_exit status;
};

/* A file of the folder. Close its task whatever happens. */
struct sv_folder_task {
	struct sv_task task;
	struct sv_folder_run *run;
	uint64_t bytes, bytes_counted; /* its share of the bar */
};

void sv_folder_run_init(struct sv_folder_run *run);

/* Processes the indexes below `count`, whose tasks have `total_bytes` between them. */
void sv_folder_run_all(struct sv_folder_run *run, size_t count, uint64_t total_bytes);

/* Keeps `input`, the file's name, and opens nothing. */
void sv_folder_task_init(struct sv_folder_task *file, struct sv_folder_run *run, const char *input,
                         uint64_t bytes);

/* Reports it, and closes its task. Call it straight after a failure: if errno says that the disk is
 * full, the files that are left are not tried. */
void sv_folder_task_end(struct sv_folder_task *file, const struct sv_error *failure);

/* For what is wrong with a path that has no task. `problem` may be NULL. */
void sv_folder_run_fail(struct sv_folder_run *run, const char *path, const char *problem,
                        const struct sv_error *failure);

void sv_folder_run_warn(struct sv_folder_run *run, const char *format, ...) SV_PRINTF(2);

/* Reports the whole, as `manifest` describes it, and fails with the highest status. */
SV_MUST_USE bool sv_folder_run_finish(struct sv_folder_run *run, const struct sv_task *manifest,
                                      const char *input, const char *output, struct sv_error *err);
