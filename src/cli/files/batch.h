/* What encrypt and decrypt share: going through the operands, naming and protecting outputs, and
 * reporting. A file that fails does not stop the others. */
#pragma once

#include "cli/args.h"
#include "cli/files/task.h"

#define SV_FILE_SUFFIX ".svx"

extern const struct sv_option sv_output_options[]; /* -o, --force */

struct sv_batch {
	/* Set by the command, which zeroes the rest. */
	const struct sv_args *args;
	enum {
		SV_BATCH_ENCRYPT,
		SV_BATCH_DECRYPT,
		SV_BATCH_CHECK,
		SV_BATCH_PLAY
	} job;
	bool (*process)(void *context, struct sv_task *task, struct sv_error *err);
	void *context;

	const char *const *inputs;
	size_t input_count;
	const char *output; /* -o, or NULL */
	bool output_is_folder;
	struct sv_protected_paths guard;
	bool gave_up; /* set by `process` on a failure that every other file would repeat */
};

/* Refuses operands that cannot be what the user meant, before anything is done. */
SV_MUST_USE bool sv_batch_check(struct sv_batch *batch, struct sv_error *err);

/* Reports each failure itself, and fails with the highest status. */
SV_MUST_USE bool sv_batch_run(struct sv_batch *batch, struct sv_error *err);

/* For `process`. When decrypting, the task's header has been read. */
SV_MUST_USE bool sv_batch_open_output(struct sv_batch *batch, struct sv_task *task,
                                      struct sv_error *err);

void sv_batch_free(struct sv_batch *batch);
