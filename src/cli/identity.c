#include "cli/identity.h"

#include <sodium.h>
#include <stdio.h>
#include <string.h>

#include "base/atomic_file.h"
#include "cli/files/key_file.h"
#include "cli/files/protected_paths.h"
#include "cli/folder.h"
#include "cli/print.h"

const struct sv_option sv_unlock_options[] = {
	{ "passphrase-file", 0, "FILE", "read the identity's passphrase from this file" },
	{ "passphrase-fd", 0, "N", "read it from this descriptor" },
	{ 0 },
};

bool sv_cli_identity_path(char path[static PATH_MAX], const struct sv_args *args,
                          struct sv_error *err)
{
	const char *named = sv_args_value(args, "identity");

	if (!named)
		return sv_folder_path(path, SV_IDENTITY_FILE, err);
	return snprintf(path, PATH_MAX, "%s", named) < PATH_MAX ||
	       sv_fail(err, SV_EXIT_FAILURE, "move it", "the identity's path is too long");
}

/* Only the default folder is made: another that is missing is more likely a slip. */
static bool locate(char path[static PATH_MAX], const struct sv_args *args, bool creates,
                   struct sv_error *err)
{
	return sv_cli_identity_path(path, args, err) &&
	       (!creates || sv_args_has(args, "identity") || !sv_identity_is_absent(path) ||
	        sv_folder_make(path, err));
}

static struct sv_identity *unlock(struct sv_key_file *file, const char *path,
                                  const struct sv_args *args, struct sv_error *err)
{
	struct sv_identity *identity = sv_key_file_unlock(file, args, err)
	                                       ? sv_identity_parse(file->text, file->name, err)
	                                       : NULL;

	if (identity)
		snprintf(identity->path, sizeof identity->path, "%s", path);
	return identity;
}

static struct sv_identity *load(const char *path, const struct sv_args *args, struct sv_error *err)
{
	struct sv_key_file file;

	if (!sv_key_file_read(&file, path, err))
		return NULL;
	struct sv_identity *identity = unlock(&file, path, args, err);

	if (identity && file.is_exposed)
		sv_warn("others can read your secret key; run: chmod 600 %s", path);
	sv_key_file_free(&file);
	return identity;
}

static struct sv_identity *generate(struct sv_error *err)
{
	struct sv_identity *identity = sv_identity_generate();

	if (!identity)
		(void)sv_fail_memory(err);
	return identity;
}

struct sv_identity *sv_cli_identity(const struct sv_args *args, enum sv_identity_need need,
                                    struct sv_error *err)
{
	bool creates = need != SV_NEED_EXISTING;
	struct sv_identity *identity = NULL;
	char path[PATH_MAX];

	if (locate(path, args, creates, err)) {
		if (!sv_identity_is_absent(path))
			return load(path, args, err);
		if (!creates || sv_plaintext_name_check(path, err))
			identity = sv_identity_open(
				path, creates ? SV_IDENTITY_CREATE : SV_IDENTITY_EXISTING, err);
	}
	if (identity || need != SV_NEED_ANY || sv_args_has(args, "identity") ||
	    !sv_identity_is_absent(path))
		return identity;
	sv_warn("%s; peers will see a new key that lasts only for this run", err->cause);
	return generate(err);
}

/* Made in memory, so that one that is to be protected never lies on the disk in the clear. */
static struct sv_identity *make_new(struct sv_key_file *file, const char *path,
                                    struct sv_error *err)
{
	struct sv_identity *identity = generate(err);

	if (!identity)
		return NULL;
	snprintf(identity->path, sizeof identity->path, "%s", path);
	file->text = sv_identity_text(identity);
	if (file->text) {
		file->len = strlen(file->text);
		return identity;
	}
	sv_identity_free(identity);
	(void)sv_fail_memory(err);
	return NULL;
}

static bool check_rewritable(const char *path, struct sv_error *err)
{
	if (strcmp(path, "-") == 0)
		return sv_fail(err, SV_EXIT_USAGE, "name its file with -i",
		               "an identity on standard input cannot be changed");
	if (sv_plaintext_name_check(path, err))
		return true;
	sv_error_set(err, SV_EXIT_USAGE,
	             "svoice encrypt -p makes such a backup, and decrypt opens it",
	             "%s is named as an encrypted file, so it is left as it is", path);
	return false;
}

struct sv_identity *sv_cli_identity_protect(const struct sv_args *args, bool protects,
                                            struct sv_error *err)
{
	char path[PATH_MAX], target[PATH_MAX];
	struct sv_key_file file = { .name = path };
	struct sv_identity *identity = NULL;

	if (!locate(path, args, protects, err) || !check_rewritable(path, err) ||
	    !sv_follow_links(target, path, err))
		return NULL;
	if (sv_identity_is_absent(path))
		identity = protects ? make_new(&file, path, err)
		                    : sv_identity_open(path, SV_IDENTITY_EXISTING, err);
	else if (sv_key_file_read(&file, path, err))
		identity = unlock(&file, path, args, err);
	if (identity &&
	    !((!protects || sv_key_file_protect(&file, args, err)) &&
	      sv_atomic_file_save(target, file.text, file.len, !identity->is_new, err))) {
		sv_identity_free(identity);
		identity = NULL;
	}
	sv_key_file_free(&file);
	return identity;
}
