#include <stdint.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/files/folders.h"
#include "cli/files/passphrase.h"
#include "cli/print.h"
#include "cli/voice_options.h"
#include "dsp/downmix.h"
#include "file/voice.h"

struct encryptor {
	struct sv_batch batch;
	struct sv_file_kind kind;
	struct sv_recipients recipients;
};

static const struct sv_option encrypt_options[] = {
	{ "channel", 0, "N", "with --codec: take only this channel, from 1" },
	{ "cipher", 0, "NAME", "the cipher (default: aes-256-gcm)" },
	{ 0 },
};

static bool check_suite(const struct sv_suite *suite, struct sv_error *err)
{
	if (suite->calls_only)
		return sv_fail(
			err, SV_EXIT_USAGE,
			suite->id == SV_SUITE_NTRU
				? "leave out --cipher: the file's key is already wrapped with "
				  "NTRU and X25519 for you, or for each recipient of -r"
				: "leave out --cipher, and name an RSA key of 2048 bits or more "
				  "as a recipient: -r KEY.pem",
			"--cipher %s is for calls; in a file, recipients do the public-key "
			"work and a symmetric cipher protects the data",
			suite->name);
	if (suite->study)
		sv_warn("%s is a cipher for study: do not trust it with secrets", suite->name);
	return true;
}

static bool choose_kind(struct sv_file_kind *kind, const struct sv_args *args, struct sv_error *err)
{
	const struct sv_suite *suite = sv_suite_named(sv_args_value(args, "cipher"), err);
	struct sv_voice_format format;

	if (!suite || !check_suite(suite, err))
		return false;
	*kind = (struct sv_file_kind){ .suite = suite };
	if (!sv_args_has(args, "codec"))
		return !(sv_args_has(args, "bitrate") || sv_args_has(args, "channel")) ||
		       sv_fail(err, SV_EXIT_USAGE, "add --codec opus, if you want a lossy copy",
		               "--%s is for voice messages; without --codec every byte is kept",
		               sv_args_has(args, "bitrate") ? "bitrate" : "channel");
	if (!sv_args_voice_format(args, &format, err))
		return false;
	*kind = sv_voice_kind(suite, &format);
	return true;
}

static bool encrypt_one(void *context, struct sv_task *task, struct sv_error *err)
{
	struct encryptor *encryptor = context;
	struct sv_recipients *recipients = &encryptor->recipients;

	if (!sv_batch_open_output(&encryptor->batch, task, err))
		return false;
	encryptor->batch.gave_up = !sv_recipients_complete(recipients, &encryptor->batch, err);
	task->header.author = recipients->author;
	task->job.channel = encryptor->batch.channel;
	if (encryptor->batch.gave_up ||
	    !sv_file_header_make(&task->header, &encryptor->kind, recipients->list,
	                         recipients->count, err)) {
		encryptor->batch.gave_up = true;
		return false;
	}
	sv_task_begin(task, encryptor->batch.is_quiet);
	if (isatty(task->job.in.fd)) {
		sv_say("Reading from the terminal; end with Ctrl-D.");
		task->job.observer.progress = NULL;
	}
	return sv_file_encrypt(&task->job, &task->header, err);
}

static bool run(const struct sv_args *args, struct sv_error *err)
{
	struct encryptor encryptor = { .batch = { .args = args,
		                                  .job = SV_BATCH_ENCRYPT,
		                                  .process = encrypt_one,
		                                  .context = &encryptor } };
	bool ok = choose_kind(&encryptor.kind, args, err) &&
	          sv_args_count(args, "channel", 1, SV_DOWNMIX_CHANNELS_MAX,
	                        &encryptor.batch.channel, err) &&
	          sv_batch_check(&encryptor.batch, err) &&
	          sv_recipients_gather(&encryptor.recipients, &encryptor.batch, err) &&
	          (encryptor.batch.is_folder
	                   ? sv_folder_encrypt(&encryptor.batch, &encryptor.recipients,
	                                       &encryptor.kind, err)
	                   : sv_batch_run(&encryptor.batch, err));

	sv_recipients_free(&encryptor.recipients);
	sv_batch_free(&encryptor.batch);
	return ok;
}

const struct sv_command sv_command_encrypt = {
	.name = "encrypt",
	.operands = "[FILE... | FOLDER]",
	.operands_max = SIZE_MAX,
	.summary = "encrypt recordings, or any files or folder",
	.details = "Each FILE is kept, and becomes FILE.svx. With no FILE, or -, standard input\n"
		   "goes to standard output. Files are for your own key unless you give -r or -p.\n"
		   "Every byte comes back exactly; --codec makes a small, lossy voice message.\n"
		   "A FOLDER keeps its tree and gets a manifest; a second run does what is left.\n"
		   "Other ciphers: aes-128-cbc, aes-128-ctr and, for study, speedy-7-192.\n\n"
		   "Examples:\n"
		   "  svoice encrypt interview.wav\n"
		   "  svoice encrypt --sign -r ana -r ben.pub --self recordings/ -o archive/\n"
		   "  arecord -d 30 -f dat | svoice encrypt --codec opus -p -o memo.wav.svx\n",
	.option_groups = { sv_output_options, sv_recipients_options, sv_passphrase_options,
	                   sv_identity_options, sv_codec_options, encrypt_options,
	                   sv_impl_options },
	.run = run,
};
