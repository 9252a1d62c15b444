/* What encrypt and decrypt share: going through the operands, naming and protecting outputs, and
 * reporting. A file that fails does not stop the others. */
#pragma once

#include "cli/args.h"
#include "cli/files/task.h"

#define SV_FILE_SUFFIX ".svx"

extern const struct sv_option sv_output_options[]; /* -o, --force, --quiet */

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
	const char **sorted_inputs;
	const char *output; /* -o, or NULL */
	char *derived_output;
	bool is_folder; /* the one operand is; `output` then names one, if there is any */
	bool output_is_folder, is_json, is_quiet;
	unsigned channel;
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

/* Fails, with at least the status that `err` has, if a report could not be written. */
SV_MUST_USE bool sv_batch_check_stdout(struct sv_error *err);

/* The length of `path` without SV_FILE_SUFFIX, or 0 if it is not named FILE.svx. */
size_t sv_stem_len(const char *path);

/* What a decrypted file's name gains: a voice message comes back as WAV, whatever it was. */
const char *sv_decrypted_suffix(const struct sv_file_kind *kind, const char *stem, size_t len);

void sv_batch_free(struct sv_batch *batch);
