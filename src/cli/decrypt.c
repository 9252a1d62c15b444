#include <stdint.h>

#include "audio/device.h"
#include "cli/commands.h"
#include "cli/files/keyring.h"
#include "cli/files/passphrase.h"
#include "cli/files/play.h"
#include "cli/print.h"

struct decryptor {
	struct sv_batch batch;
	struct sv_keyring keyring;
	bool warned_of_study;
};

static const struct sv_option decrypt_options[] = {
	{ "check", 0, NULL, "only verify, and print a line for each file" },
	{ "play", 0, NULL, "only play; nothing is written to disk" },
	{ "device", 0, "NAME", "the ALSA device to play on (see svoice devices)" },
	{ "salvage", 0, NULL, "recover a damaged file, with silence in the gaps" },
	{ "identity", 'i', "FILE", "use this identity or RSA key (PEM); repeatable" },
	{ 0 },
};

static bool check_options(const struct sv_args *args, struct sv_error *err)
{
	static const char *const clashes[][2] = {
		{ "check", "play" },
		{ "check", "salvage" },
		{ "check", "output" },
		{ "play", "output" },
	};

	for (size_t i = 0; i < SV_COUNT(clashes); i++)
		if (sv_args_has(args, clashes[i][0]) && sv_args_has(args, clashes[i][1]))
			return sv_fail(err, SV_EXIT_USAGE, "give one of them",
			               "--%s and --%s cannot go together", clashes[i][0],
			               clashes[i][1]);
	return !sv_args_has(args, "device") || sv_args_has(args, "play") ||
	       sv_fail(err, SV_EXIT_USAGE, "add --play", "--device is for playing");
}

static bool recover(struct sv_task *task, struct sv_error *err)
{
	return task->is_salvaged ? sv_file_salvage(&task->job, &task->header, &task->salvage, err)
	                         : sv_file_decrypt(&task->job, &task->header, err);
}

static bool recover_to_player(void *context, int fd, struct sv_error *err)
{
	struct sv_task *task = context;

	task->job.out = (struct sv_file_end){ fd, "the player" };
	return recover(task, err);
}

static bool play(struct sv_batch *batch, struct sv_task *task, struct sv_error *err)
{
	const char *device = sv_args_value(batch->args, "device");

	if (sv_print_is_live())
		sv_say("Playing %s; Ctrl-C stops.", task->job.in.name);
	task->job.observer.progress = NULL;
	if (sv_play(device ? device : SV_DEVICE_DEFAULT, task->job.in.name, recover_to_player, task,
	            err))
		return true;
	batch->gave_up = err->status == SV_EXIT_AUDIO;
	return false;
}

/* The output is checked before a passphrase is asked for, but after a key has been found, which
 * it must then not replace. */
static bool unlock_and_open_output(struct decryptor *decryptor, struct sv_task *task,
                                   struct sv_error *err)
{
	struct sv_batch *batch = &decryptor->batch;

	if (batch->job != SV_BATCH_DECRYPT)
		return sv_keyring_unlock(&decryptor->keyring, batch, task, err);
	if (sv_file_header_count(&task->header, SV_RECIPIENT_PASSPHRASE))
		return sv_batch_open_output(batch, task, err) &&
		       sv_keyring_unlock(&decryptor->keyring, batch, task, err);
	return sv_keyring_unlock(&decryptor->keyring, batch, task, err) &&
	       sv_batch_open_output(batch, task, err);
}

static bool decrypt_one(void *context, struct sv_task *task, struct sv_error *err)
{
	struct decryptor *decryptor = context;
	struct sv_batch *batch = &decryptor->batch;

	task->is_salvaged = sv_args_has(batch->args, "salvage");
	if (!sv_file_header_read(&task->header, &task->job.in, task->is_salvaged, err) ||
	    !unlock_and_open_output(decryptor, task, err))
		return false;
	if (task->header.kind.suite->study && !decryptor->warned_of_study) {
		sv_warn("%s uses %s, a cipher for study", task->job.in.name,
		        task->header.kind.suite->name);
		decryptor->warned_of_study = true;
	}
	sv_task_begin(task);
	return batch->job == SV_BATCH_PLAY ? play(batch, task, err) : recover(task, err);
}

static bool run(const struct sv_args *args, struct sv_error *err)
{
	struct decryptor decryptor = { .batch = { .args = args,
		                                  .job = SV_BATCH_DECRYPT,
		                                  .process = decrypt_one,
		                                  .context = &decryptor } };

	if (sv_args_has(args, "check"))
		decryptor.batch.job = SV_BATCH_CHECK;
	if (sv_args_has(args, "play"))
		decryptor.batch.job = SV_BATCH_PLAY;

	bool ok = check_options(args, err) && sv_batch_check(&decryptor.batch, err) &&
	          sv_keyring_open(&decryptor.keyring, args, err) &&
	          sv_batch_run(&decryptor.batch, err);
	sv_keyring_free(&decryptor.keyring);
	sv_batch_free(&decryptor.batch);
	return ok;
}

const struct sv_command sv_command_decrypt = {
	.name = "decrypt",
	.operands = "[FILE...]",
	.operands_max = SIZE_MAX,
	.summary = "decrypt, check, play or salvage encrypted files",
	.details = "Each FILE.svx is kept, and becomes FILE once all of it has verified. With no\n"
		   "FILE, or -, standard input goes to standard output. A passphrase is asked for\n"
		   "if the file needs one.\n\n"
		   "Examples:\n"
		   "  svoice decrypt interview.wav.svx\n"
		   "  svoice decrypt --check archive/*.svx\n"
		   "  svoice decrypt --play memo.wav.svx\n",
	.option_groups = { sv_output_options, decrypt_options, sv_passphrase_options,
	                   sv_impl_options },
	.run = run,
};
