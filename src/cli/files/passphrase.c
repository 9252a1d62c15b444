#include "cli/files/passphrase.h"

#include <fcntl.h>
#include <limits.h>
#include <sodium.h>
#include <string.h>
#include <unistd.h>

#include "base/io.h"
#include "base/text.h"
#include "cli/files/key_file.h"
#include "cli/files/prompt.h"
#include "cli/files/protected_paths.h"
#include "cli/identity.h"
#include "cli/print.h"
#include "file/job.h"
#include "file/passphrase_text.h"

#define SHORT_PASSPHRASE 10
#define NO_BREAK_SPACE 0xa0

const struct sv_option sv_passphrase_options[] = {
	{ "passphrase", 'p', NULL, "use a passphrase, typed at the terminal" },
	{ "passphrase-file", 0, "FILE", "read the passphrase from this file of one line" },
	{ "passphrase-fd", 0, "N", "read it from this descriptor" },
	{ 0 },
};

bool sv_passphrase_is_supplied(const struct sv_args *args)
{
	return sv_args_has(args, "passphrase-file") || sv_args_has(args, "passphrase-fd");
}

bool sv_passphrase_is_wanted(const struct sv_args *args)
{
	return sv_args_has(args, "passphrase") || sv_passphrase_is_supplied(args);
}

static bool open_supplied(const struct sv_args *args, struct sv_file_end *from,
                          struct sv_error *err)
{
	const char *path = sv_args_value(args, "passphrase-file");
	unsigned fd = 0;

	if (path && sv_args_has(args, "passphrase-fd"))
		return sv_fail(err, SV_EXIT_USAGE, "give one of them",
		               "--passphrase-file and --passphrase-fd cannot go together");
	if (path) {
		*from = (struct sv_file_end){ sv_open_input(path, err), sv_input_name(path) };
		return from->fd >= 0;
	}
	if (!sv_args_count(args, "passphrase-fd", 0, INT_MAX, &fd, err))
		return false;
	*from = (struct sv_file_end){ fcntl((int)fd, F_DUPFD_CLOEXEC, 0),
		                      "the passphrase's descriptor" };
	return from->fd >= 0 || sv_fail(err, SV_EXIT_USAGE, "open it first, as in 3<FILE",
	                                "descriptor %u is not open", fd);
}

bool sv_passphrase_source_status(const struct sv_args *args, struct stat *status,
                                 struct sv_error *err)
{
	const char *path = sv_args_value(args, "passphrase-file");
	struct sv_file_end from;

	/* Opening a FIFO twice would lose what it holds. */
	if (path && !sv_args_has(args, "passphrase-fd"))
		return sv_stat_input(path, status) || sv_fail_errno(err, "open", path);
	if (!open_supplied(args, &from, err))
		return false;

	bool ok = fstat(from.fd, status) == 0 || sv_fail_errno(err, "open", from.name);
	close(from.fd);
	return ok;
}

/* It may come through a pipe, and may be needed for the identity and for files. */
static struct sv_passphrase *supplied;

static struct sv_passphrase *copy_supplied(const struct sv_args *args, struct sv_error *err)
{
	struct sv_file_end from;

	if (!supplied && open_supplied(args, &from, err)) {
		supplied = sv_passphrase_read(from.fd, from.name, err);
		close(from.fd);
	}
	if (!supplied)
		return NULL;

	const struct sv_passphrase *typed = supplied->as_typed ? supplied->as_typed : supplied;
	return sv_passphrase_accept(typed->text, typed->len, "", err);
}

bool sv_passphrase_is_for_identity(const struct sv_args *args)
{
	struct sv_error ignored;
	struct sv_key_file file;
	struct stat status;
	char path[PATH_MAX];

	if (!sv_cli_identity_path(path, args, &ignored) || stat(path, &status) != 0 ||
	    !S_ISREG(status.st_mode) || !sv_key_file_read(&file, path, &ignored))
		return false;

	bool is_protected = file.is_protected;
	sv_key_file_free(&file);
	return is_protected && !sv_args_has(args, "passphrase");
}

void sv_passphrase_forget(void)
{
	sv_passphrase_free(supplied);
	supplied = NULL;
}

static struct sv_passphrase *ask(const char *question, struct sv_error *err)
{
	char *line = sodium_malloc(SV_PASSPHRASE_MAX + 1);
	struct sv_passphrase *passphrase = NULL;
	size_t len;

	if (line ? sv_prompt_secret(question, line, SV_PASSPHRASE_MAX + 1, &len, err)
	         : sv_fail_memory(err))
		passphrase = sv_passphrase_accept(line, len, "what was typed", err);
	sodium_free(line);
	return passphrase;
}

static bool confirm(const struct sv_passphrase *passphrase, struct sv_error *err)
{
	struct sv_passphrase *again = ask("Passphrase again: ", err);
	bool ok =
		again && (sodium_memcmp(passphrase->text, again->text, sizeof again->text) == 0 ||
	                  sv_fail(err, SV_EXIT_FAILURE, "try again", "the two passphrases differ"));

	sv_passphrase_free(again);
	return ok;
}

const char *sv_passphrase_oddity(const struct sv_passphrase *passphrase)
{
	const char *text = passphrase->text;
	uint32_t character;

	if (strchr(" \t", text[0]) || strchr(" \t", text[passphrase->len - 1]))
		return "the passphrase starts or ends with a blank, which counts as part of it";
	for (size_t len; *text; text += len) {
		len = sv_utf8_decode(text, &character);
		if (len == 0)
			return "the passphrase is not UTF-8, which is what terminals type";
		if (character == NO_BREAK_SPACE || !sv_character_is_plain(character))
			return "the passphrase holds a tab, a no-break space or an invisible "
			       "character";
	}
	return NULL;
}

static void warn_of_weaknesses(const struct sv_passphrase *passphrase)
{
	const char *oddity = sv_passphrase_oddity(passphrase);

	if (oddity)
		sv_warn("%s", oddity);
	if (passphrase->len < SHORT_PASSPHRASE)
		sv_warn("so short a passphrase can be guessed; five random words cannot");
}

struct sv_passphrase *sv_passphrase_get(const struct sv_args *args, const char *question,
                                        bool is_new, struct sv_error *err)
{
	bool is_supplied = sv_passphrase_is_supplied(args);
	struct sv_passphrase *passphrase =
		is_supplied ? copy_supplied(args, err) : ask(question, err);

	if (!passphrase || !is_new)
		return passphrase;
	if (!is_supplied && !confirm(passphrase, err)) {
		sv_passphrase_free(passphrase);
		return NULL;
	}
	warn_of_weaknesses(passphrase);
	return passphrase;
}
