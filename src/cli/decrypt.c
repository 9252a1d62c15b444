#include <stdint.h>
#include <unistd.h>

#include "audio/device.h"
#include "cli/commands.h"
#include "cli/files/folders.h"
#include "cli/files/passphrase.h"
#include "cli/files/play.h"
#include "cli/files/units.h"
#include "cli/print.h"

struct decryptor {
	struct sv_batch batch;
	struct sv_keyring keyring;
	struct sv_signers signers;
	double start;
	bool warned_of_study;
};

static const struct sv_option decrypt_options[] = {
	{ "check", 0, NULL, "only verify, and print a line for each file" },
	{ "info", 0, NULL, "only verify, and show signer, kind, length and date" },
	{ "from", 0, "NAME|FILE", "refuse what this peer, or me, did not sign; repeatable" },
	{ "play", 0, NULL, "only play; nothing is written to disk" },
	{ "start", 0, "TIME", "play from there: seconds, M:SS or H:MM:SS" },
	{ "device", 0, "NAME", "the ALSA device to play on (see svoice devices)" },
	{ "salvage", 0, NULL, "recover a damaged file, with silence in the gaps" },
	{ "identity", 'i', "FILE", "use this identity or RSA key (PEM); repeatable" },
	{ 0 },
};

static bool check_options(const struct sv_args *args, double *start, struct sv_error *err)
{
	static const char *const clashes[][2] = {
		{ "check", "play" },  { "check", "salvage" }, { "check", "output" },
		{ "play", "output" }, { "info", "play" },     { "info", "salvage" },
		{ "info", "output" }, { "info", "quiet" },
	};

	for (size_t i = 0; i < SV_COUNT(clashes); i++)
		if (sv_args_has(args, clashes[i][0]) && sv_args_has(args, clashes[i][1]))
			return sv_fail(err, SV_EXIT_USAGE, "give one of them",
			               "--%s and --%s cannot go together", clashes[i][0],
			               clashes[i][1]);
	if (!sv_args_has(args, "play") &&
	    (sv_args_has(args, "device") || sv_args_has(args, "start")))
		return sv_fail(err, SV_EXIT_USAGE, "add --play", "--%s is for playing",
		               sv_args_has(args, "device") ? "device" : "start");
	return !sv_args_has(args, "start") ||
	       sv_parse_instant(sv_args_value(args, "start"), start) ||
	       sv_fail(err, SV_EXIT_USAGE, "write it as 90, 1:30 or 1:02:03.5",
	               "--start cannot be \"%s\"", sv_args_value(args, "start"));
}

static bool play(struct decryptor *decryptor, struct sv_task *task, struct sv_error *err)
{
	struct sv_batch *batch = &decryptor->batch;
	const char *device = sv_args_value(batch->args, "device");

	if (sv_print_is_live() && !batch->is_quiet)
		sv_say("Playing %s; Ctrl-C stops.", task->job.in.name);
	if (sv_play(task, device ? device : SV_DEVICE_DEFAULT, decryptor->start, err))
		return true;
	batch->gave_up = err->status == SV_EXIT_AUDIO;
	return false;
}

/* What goes to a stream or a speaker cannot be taken back, and salvage gives no verdict. */
static bool releases_early(const struct sv_batch *batch, const struct sv_task *task)
{
	return batch->job != SV_BATCH_CHECK &&
	       (task->is_salvaged || task->output.kind != SV_OUTPUT_FILE);
}

static bool verify_first(struct decryptor *decryptor, struct sv_task *task, struct sv_error *err)
{
	int seekable = sv_file_open_seekable(&task->job.in, err);

	if (seekable < 0)
		return false;
	close(task->job.in.fd);
	task->job.in.fd = seekable;

	bool ok = sv_file_verify(&task->job, &task->header, err);
	sv_bar_clear(&task->bar);
	sv_signers_name(&decryptor->signers, &decryptor->keyring, task);
	return ok;
}

static bool check_signer(struct decryptor *decryptor, struct sv_task *task, struct sv_error *err)
{
	struct sv_batch *batch = &decryptor->batch;

	if (!sv_signers_check(&decryptor->signers, &decryptor->keyring, batch, task, err))
		return false;
	sv_task_begin(task, batch->is_quiet);
	if (!releases_early(batch, task) || !task->header.signature_len)
		return true;
	if (sv_args_has(batch->args, "from"))
		return verify_first(decryptor, task, err);
	if (!batch->is_quiet)
		sv_say("Note: %s is released before its signature is checked; --from NAME checks "
		       "it "
		       "first.",
		       task->job.in.name);
	return true;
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
	if (!check_signer(decryptor, task, err) ||
	    !(batch->job == SV_BATCH_PLAY ? play(decryptor, task, err)
	                                  : sv_task_decrypt(task, err)))
		return false;
	sv_signers_name(&decryptor->signers, &decryptor->keyring, task);
	return true;
}

static bool run(const struct sv_args *args, struct sv_error *err)
{
	struct decryptor decryptor = { .batch = { .args = args,
		                                  .job = SV_BATCH_DECRYPT,
		                                  .process = decrypt_one,
		                                  .context = &decryptor } };

	if (sv_args_has(args, "check") || sv_args_has(args, "info"))
		decryptor.batch.job = SV_BATCH_CHECK;
	if (sv_args_has(args, "play"))
		decryptor.batch.job = SV_BATCH_PLAY;

	bool ok =
		check_options(args, &decryptor.start, err) &&
		sv_batch_check(&decryptor.batch, err) &&
		sv_keyring_open(&decryptor.keyring, args, err) &&
		sv_signers_open(&decryptor.signers, args, err) &&
		(decryptor.batch.is_folder ? sv_folder_decrypt(&decryptor.batch, &decryptor.keyring,
	                                                       &decryptor.signers, err)
	                                   : sv_batch_run(&decryptor.batch, err));
	sv_signers_free(&decryptor.signers);
	sv_keyring_free(&decryptor.keyring);
	sv_batch_free(&decryptor.batch);
	return ok;
}

const struct sv_command sv_command_decrypt = {
	.name = "decrypt",
	.operands = "[FILE... | FOLDER]",
	.operands_max = SIZE_MAX,
	.summary = "decrypt, check, play or salvage encrypted files",
	.details = "Each FILE.svx is kept, and becomes FILE once all of it has verified. With no\n"
		   "FILE, or -, standard input goes to standard output. A passphrase is asked for\n"
		   "if the file needs one. A FOLDER is also compared with its manifest.\n"
		   "While playing, space pauses and the arrows seek.\n\n"
		   "Examples:\n"
		   "  svoice decrypt interview.wav.svx\n"
		   "  svoice decrypt --check --quiet --from ana archive/\n"
		   "  svoice decrypt --play --start 1:30:00 interview.wav.svx\n",
	.option_groups = { sv_output_options, decrypt_options, sv_passphrase_options,
	                   sv_impl_options },
	.run = run,
};
