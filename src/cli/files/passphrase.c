#include "cli/files/passphrase.h"

#include <fcntl.h>
#include <limits.h>
#include <sodium.h>
#include <string.h>
#include <unistd.h>

#include "base/io.h"
#include "cli/files/prompt.h"
#include "cli/talk.h"
#include "file/passphrase_text.h"

#define SHORT_PASSPHRASE 10

const struct sv_option sv_passphrase_options[] = {
	{ "passphrase", 'p', NULL, "use a passphrase, typed at the terminal" },
	{ "passphrase-file", 0, "FILE", "read the passphrase from this file of one line" },
	{ "passphrase-fd", 0, "N", "read it from this descriptor" },
	{ 0 },
};

struct entry_space {
	char first[SV_PASSPHRASE_FILE_MAX + 1], again[SV_PASSPHRASE_MAX + 1];
};

bool sv_passphrase_is_supplied(const struct sv_args *args)
{
	return sv_args_has(args, "passphrase-file") || sv_args_has(args, "passphrase-fd");
}

static bool open_supplied(const struct sv_args *args, struct sv_file_end *from,
                          struct sv_error *err)
{
	const char *path = sv_args_value(args, "passphrase-file");
	unsigned descriptor = 0;

	if (path && sv_args_has(args, "passphrase-fd"))
		return sv_fail(err, SV_EXIT_USAGE, "give one of them",
		               "--passphrase-file and --passphrase-fd cannot go together");
	if (path) {
		*from = (struct sv_file_end){ sv_open_input(path, err), sv_input_name(path) };
		return from->fd >= 0;
	}
	if (!sv_args_count(args, "passphrase-fd", 0, INT_MAX, &descriptor, err))
		return false;
	*from = (struct sv_file_end){ fcntl((int)descriptor, F_DUPFD_CLOEXEC, 0),
		                      "the passphrase's descriptor" };
	return from->fd >= 0 || sv_fail(err, SV_EXIT_USAGE, "open it first, as in 3<FILE",
	                                "descriptor %u is not open", descriptor);
}

static bool read_supplied(const struct sv_batch *batch, char *text, size_t *len,
                          struct sv_error *err)
{
	struct sv_file_end from;
	struct stat status;

	if (!open_supplied(batch->args, &from, err))
		return false;

	bool is_input = fstat(from.fd, &status) == 0 && sv_batch_reads(batch, &status);
	bool ok = (!is_input || sv_fail(err, SV_EXIT_USAGE,
	                                "keep the passphrase apart from the data, or type it with -p",
	                                "%s cannot be both the passphrase and an input", from.name)) &&
	          sv_read_full(from.fd, from.name, text, SV_PASSPHRASE_FILE_MAX + 1, len, err) &&
	          sv_passphrase_from_file(text, len, from.name, err);
	close(from.fd);
	return ok;
}

static bool ask(struct entry_space *space, bool twice, size_t *len, struct sv_error *err)
{
	size_t again_len;

	if (!sv_prompt_secret("Passphrase: ", space->first, SV_PASSPHRASE_MAX + 1, len, err) ||
	    !sv_passphrase_check_length(*len, "what was typed", err))
		return false;
	if (!twice)
		return true;
	if (!sv_prompt_secret("Passphrase again: ", space->again, sizeof space->again, &again_len,
	                      err))
		return false;
	return (again_len == *len && sodium_memcmp(space->first, space->again, *len) == 0) ||
	       sv_fail(err, SV_EXIT_FAILURE, "try again", "the two passphrases differ");
}

static void warn_of_weaknesses(const struct sv_passphrase *passphrase)
{
	const char *text = passphrase->text, *last = text + passphrase->len - 1;

	if (strchr(" \t", *text) || strchr(" \t", *last))
		sv_warn("the passphrase starts or ends with a blank, which counts as part of it");
	if (passphrase->len < SHORT_PASSPHRASE)
		sv_warn("so short a passphrase can be guessed; five random words cannot");
}

struct sv_passphrase *sv_passphrase_obtain(const struct sv_batch *batch, struct sv_error *err)
{
	struct entry_space *space = sodium_malloc(sizeof *space);
	bool is_new = batch->job == SV_BATCH_ENCRYPT;
	struct sv_passphrase *passphrase = NULL;
	size_t len;

	(void)sv_fail_memory(err); /* unless something else goes wrong first */
	if (space && (sv_passphrase_is_supplied(batch->args)
	                      ? read_supplied(batch, space->first, &len, err)
	                      : ask(space, is_new, &len, err)))
		passphrase = sv_passphrase_new(space->first, len);
	sodium_free(space);
	if (passphrase && is_new)
		warn_of_weaknesses(passphrase);
	return passphrase;
}
