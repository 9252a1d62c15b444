#include "cli/files/batch.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/io.h"
#include "cli/files/passphrase.h"
#include "cli/files/report.h"
#include "cli/print.h"

const struct sv_option sv_output_options[] = {
	{ "output", 'o', "FILE", "write there, into that folder, or to - (stdout)" },
	{ "force", 0, NULL, "replace files that exist (never an input or a key)" },
	{ "quiet", 0, NULL, "print only failures and warnings" },
	{ 0 },
};

static bool is_dash(const char *path)
{
	return strcmp(path, "-") == 0;
}

static bool ends_with(const char *text, size_t len, const char *suffix)
{
	size_t suffix_len = strlen(suffix);

	return len >= suffix_len && strncasecmp(text + len - suffix_len, suffix, suffix_len) == 0;
}

size_t sv_stem_len(const char *path)
{
	size_t len = strlen(path), stem = len - strlen(SV_FILE_SUFFIX);

	return ends_with(path, len, SV_FILE_SUFFIX) && stem > 0 && path[stem - 1] != '/' ? stem : 0;
}

const char *sv_decrypted_suffix(const struct sv_file_kind *kind, const char *stem, size_t len)
{
	return kind->is_voice && !ends_with(stem, len, ".wav") ? ".wav" : "";
}

static bool writes_output(const struct sv_batch *batch)
{
	return batch->job == SV_BATCH_ENCRYPT || batch->job == SV_BATCH_DECRYPT;
}

/* As in cp: `svoice encrypt a.wav b.svx`. */
static bool last_operand_is_meant_as_output(const struct sv_batch *batch)
{
	const char *last = batch->inputs[batch->input_count - 1];
	bool has_suffix = ends_with(last, strlen(last), SV_FILE_SUFFIX);
	struct stat status;

	if (batch->input_count < 2 || batch->output || !writes_output(batch))
		return false;
	if (is_dash(last))
		return true;
	if (stat(last, &status) == 0)
		return batch->input_count == 2 && S_ISDIR(status.st_mode);
	if (batch->job == SV_BATCH_DECRYPT)
		return errno == ENOENT && !has_suffix;
	return errno == ENOENT && (has_suffix || batch->input_count == 2);
}

static bool check_operands(const struct sv_batch *batch, struct sv_error *err)
{
	const char *last = batch->inputs[batch->input_count - 1];

	if (last_operand_is_meant_as_output(batch)) {
		sv_error_set(err, SV_EXIT_USAGE, "",
		             "%s is not a file to read, so nothing was done", last);
		sv_error_advise(err, "every operand is an input; to write there, use -o %s", last);
		return false;
	}
	for (size_t i = 0; i < batch->input_count; i++)
		if (is_dash(batch->inputs[i]) &&
		    (batch->input_count > 1 || batch->output_is_folder))
			return sv_fail(
				err, SV_EXIT_USAGE,
				"give it alone, with -o FILE or to standard output",
				"standard input cannot go with other files or into a folder");
	if (batch->job != SV_BATCH_ENCRYPT && is_dash(last) && isatty(STDIN_FILENO))
		return sv_fail(err, SV_EXIT_USAGE, "name one: svoice decrypt FILE.svx",
		               "there is no file to decrypt");
	return true;
}

/* DIR gives DIR.svx, and back. */
static bool name_output_folder(struct sv_batch *batch, struct sv_error *err)
{
	const char *input = batch->inputs[0];
	size_t len = strlen(input);

	while (len > 1 && input[len - 1] == '/')
		len--;
	if (asprintf(&batch->derived_output, "%.*s" SV_FILE_SUFFIX, (int)len, input) < 0) {
		batch->derived_output = NULL;
		return sv_fail_memory(err);
	}
	batch->output = batch->derived_output;
	if (batch->job == SV_BATCH_DECRYPT) {
		batch->derived_output[len] = '\0';
		len = sv_stem_len(batch->output);
		batch->derived_output[len] = '\0';
	}
	return (len > 0 && !strchr("./", input[len - 1])) ||
	       sv_fail(err, SV_EXIT_USAGE, "name a folder for the output with -o",
	               "%s is a folder, and its output has no name", input);
}

static bool check_output(struct sv_batch *batch, struct sv_error *err)
{
	const char *output = batch->output;

	if (batch->is_folder && output)
		return !is_dash(output) ||
		       sv_fail(err, SV_EXIT_USAGE, "name a folder with -o, or pipe tar's output in",
		               "a folder cannot go to standard output");
	if (batch->is_folder)
		return !writes_output(batch) || name_output_folder(batch, err);
	if (!output || batch->output_is_folder)
		return true;
	if (ends_with(output, strlen(output), "/"))
		return sv_fail(err, SV_EXIT_FAILURE, "make it first, with mkdir",
		               "there is no folder %s", output);
	return batch->input_count == 1 ||
	       sv_fail(err, SV_EXIT_USAGE, "give -o a folder that exists, or leave it out",
	               "%zu files cannot all be written to %s", batch->input_count, output);
}

/* Whether some operand is the same stream or file as `status`. */
static bool reads(const struct sv_batch *batch, const struct stat *status)
{
	struct stat input;

	for (size_t i = 0; i < batch->input_count; i++)
		if (sv_stat_input(batch->inputs[i], &input) && sv_same_file(&input, status))
			return true;
	return false;
}

/* A key that is read from the data's own stream would swallow it. */
static bool guard_keys(struct sv_batch *batch, const char *option, const char *role,
                       struct sv_error *err)
{
	const char *path;
	struct stat status;

	for (size_t i = 0; (path = sv_args_nth(batch->args, option, i)); i++) {
		if (sv_stat_input(path, &status) && (is_dash(path) || !S_ISREG(status.st_mode)) &&
		    reads(batch, &status))
			return sv_fail(err, SV_EXIT_USAGE, "put the key in a file",
			               "%s cannot be both a key and an input", sv_input_name(path));
		sv_protected_paths_add(&batch->guard, path, role);
	}
	return true;
}

static bool guard_passphrase(struct sv_batch *batch, struct sv_error *err)
{
	struct stat status;

	if (!sv_passphrase_is_supplied(batch->args))
		return true;
	if (!sv_passphrase_source_status(batch->args, &status, err))
		return false;
	sv_protected_paths_add_status(&batch->guard, &status, "the passphrase file");
	return !reads(batch, &status) ||
	       sv_fail(err, SV_EXIT_USAGE, "keep the passphrase apart from the data, or type it",
	               "one file or stream cannot be both the passphrase and an input");
}

static int compare_paths(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* As when a pattern that names a folder's files is used a second time. */
static bool is_copy_of_an_input(const struct sv_batch *batch, const char *input)
{
	char original[PATH_MAX];
	const char *wanted = original;

	snprintf(original, sizeof original, "%.*s", (int)sv_stem_len(input), input);
	return batch->job == SV_BATCH_ENCRYPT && *original &&
	       bsearch((const void *)&wanted, (const void *)batch->sorted_inputs,
	               batch->input_count, sizeof wanted, compare_paths);
}

static bool guard_inputs(struct sv_batch *batch, struct sv_error *err)
{
	size_t size = batch->input_count * sizeof *batch->inputs;

	batch->sorted_inputs = (const char **)malloc(size);
	if (!batch->sorted_inputs)
		return sv_fail_memory(err);
	memcpy((void *)batch->sorted_inputs, (const void *)batch->inputs, size);
	qsort((void *)batch->sorted_inputs, batch->input_count, sizeof *batch->inputs,
	      compare_paths);
	for (size_t i = 0; i < batch->input_count; i++)
		if (!is_copy_of_an_input(batch, batch->inputs[i]))
			sv_protected_paths_add(&batch->guard, batch->inputs[i], "an input");
	return true;
}

static bool is_folder(const char *path)
{
	struct stat status;

	return path && !is_dash(path) && stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static bool takes_folders(const struct sv_batch *batch)
{
	return batch->job != SV_BATCH_PLAY && !sv_args_has(batch->args, "salvage");
}

static void die_cleanly(int signal_number)
{
	int saved_errno = errno;

	sv_atomic_files_abandon();
	raise(signal_number);
	errno = saved_errno;
}

static void leave_no_unfinished_files(void)
{
	static const int fatal[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT };
	struct sigaction action = { .sa_handler = die_cleanly, .sa_flags = (int)SA_RESETHAND };
	struct sigaction current;

	for (size_t i = 0; i < SV_COUNT(fatal); i++)
		if (sigaction(fatal[i], NULL, &current) == 0 && current.sa_handler == SIG_DFL)
			sigaction(fatal[i], &action, NULL);
}

bool sv_batch_check(struct sv_batch *batch, struct sv_error *err)
{
	static const char *const standard_input[] = { "-" };
	const struct sv_args *args = batch->args;

	signal(SIGXFSZ, SIG_IGN); /* so that a limit on file size is reported like a full disk */
	if (batch->job != SV_BATCH_PLAY)
		leave_no_unfinished_files();
	batch->inputs = args->operand_count ? args->operands : standard_input;
	batch->input_count = SV_MAX(args->operand_count, 1);
	batch->output = sv_args_value(args, "output");
	batch->output_is_folder = is_folder(batch->output);
	batch->is_folder =
		batch->input_count == 1 && is_folder(batch->inputs[0]) && takes_folders(batch);
	batch->is_json = sv_args_has(args, "json");
	batch->is_quiet = sv_args_has(args, "quiet");
	return guard_inputs(batch, err) && check_operands(batch, err) && check_output(batch, err) &&
	       guard_passphrase(batch, err) && guard_keys(batch, "identity", "a secret key", err) &&
	       guard_keys(batch, "recipient", "a recipient's key", err) &&
	       guard_keys(batch, "from", "a signer's key", err);
}

/* FILE gives FILE.svx, and back. */
static bool derive_path(const struct sv_batch *batch, struct sv_task *task, struct sv_error *err)
{
	const char *slash = strrchr(task->input, '/'), *base = slash ? slash + 1 : task->input;
	const char *folder = batch->output ? batch->output : "", *suffix = SV_FILE_SUFFIX;
	const char *stem = batch->output ? base : task->input;
	size_t len = strlen(stem);

	if (batch->job == SV_BATCH_DECRYPT) {
		len = sv_stem_len(stem);
		if (len == 0)
			return sv_fail(err, SV_EXIT_USAGE, "name the output with -o",
			               "%s is not named FILE.svx, so its output has no name",
			               task->input);
		suffix = sv_decrypted_suffix(&task->header.kind, stem, len);
	}

	bool needs_slash = *folder && !ends_with(folder, strlen(folder), "/");
	bool would_be_dash = !*folder && !*suffix && len == 1 && *stem == '-';
	char *path;
	if (asprintf(&path, "%s%s%.*s%s", would_be_dash ? "./" : folder, needs_slash ? "/" : "",
	             (int)len, stem, suffix) < 0)
		return sv_fail_memory(err);
	task->output_path = path;
	return true;
}

/* A file of the same name may be the better original. */
static const char *exists_remedy(const struct sv_batch *batch, const struct sv_task *task)
{
	if (task->is_salvaged)
		return "choose a name with -o: what is salvaged may have gaps, so do not let "
		       "--force put it in place of its original";
	if (batch->job == SV_BATCH_DECRYPT && task->header.kind.is_voice)
		return "choose a name with -o: a voice message is lossy, so do not let --force "
		       "put it in place of its original";
	return "replace it with --force, or choose a name with -o";
}

bool sv_batch_open_output(struct sv_batch *batch, struct sv_task *task, struct sv_error *err)
{
	bool encrypting = batch->job == SV_BATCH_ENCRYPT;
	struct sv_output_rules rules = {
		.guard = &batch->guard,
		.force = sv_args_has(batch->args, "force"),
		.exists_remedy = exists_remedy(batch, task),
		.json = batch->is_json,
		.is_named = batch->output ? !batch->output_is_folder : is_dash(task->input),
		.is_plaintext = !encrypting,
		.contents = encrypting ? "ciphertext" : "decrypted file",
		.terminal_remedy = encrypting ? "name a file to encrypt, or an output with -o, or "
		                                "redirect standard output"
		                              : "name an output with -o, pipe it on, or use --play",
	};

	if (rules.is_named && !(task->output_path = strdup(batch->output ? batch->output : "-")))
		return sv_fail_memory(err);
	if ((!rules.is_named && !derive_path(batch, task, err)) ||
	    !sv_output_open(&task->output, task->output_path, &rules, err))
		return false;
	task->job.out = task->output.end;
	return true;
}

static enum sv_exit run_task(struct sv_batch *batch, const char *input)
{
	struct sv_error err = { .status = SV_EXIT_FAILURE };
	struct sv_task task = { .input = input, .is_skipped = true };

	if (is_copy_of_an_input(batch, input)) {
		sv_task_report(&task, batch, NULL);
		return SV_EXIT_OK;
	}

	bool ok = sv_task_open(&task, input, &err) && batch->process(batch->context, &task, &err) &&
	          sv_output_commit(&task.output, &err);

	if (!ok && takes_folders(batch) && is_folder(input))
		sv_error_advise(&err, "give a folder alone, or name what it holds: FOLDER/*");
	sv_bar_clear(&task.bar);
	if (ok && batch->job == SV_BATCH_ENCRYPT)
		sv_task_notice_change(&task);
	if (!ok)
		sv_output_die_if_unread(&task.output);
	else if (batch->input_count > 1)
		sv_protected_paths_add(&batch->guard, task.output_path,
		                       "the output of an earlier file");
	sv_task_report(&task, batch, ok ? NULL : &err);

	enum sv_exit status = ok ? sv_task_status(&task) : err.status;
	sv_task_close(&task);
	return status;
}

bool sv_batch_run(struct sv_batch *batch, struct sv_error *err)
{
	size_t succeeded = 0;

	*err = (struct sv_error){ .status = SV_EXIT_OK };
	for (size_t i = 0; i < batch->input_count && !batch->gave_up; i++) {
		enum sv_exit status = run_task(batch, batch->inputs[i]);

		succeeded += status == SV_EXIT_OK;
		err->status = SV_MAX(err->status, status);
	}
	if (succeeded < batch->input_count && batch->input_count > 1)
		sv_say("svoice: %zu of %zu files failed%s", batch->input_count - succeeded,
		       batch->input_count, batch->gave_up ? " or were not tried" : "");
	return sv_batch_check_stdout(err) && succeeded == batch->input_count;
}

bool sv_batch_check_stdout(struct sv_error *err)
{
	return !ferror(stdout) ||
	       sv_fail(err, SV_MAX(err->status, SV_EXIT_FAILURE), "check where it leads",
	               "cannot write the report to standard output");
}

void sv_batch_free(struct sv_batch *batch)
{
	sv_protected_paths_free(&batch->guard);
	sv_passphrase_forget();
	free((void *)batch->sorted_inputs);
	free(batch->derived_output);
}
