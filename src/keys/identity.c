#include "keys/identity.h"

#include <errno.h>
#include <fcntl.h>
#include <sodium.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/atomic_file.h"
#include "base/fields.h"
#include "base/io.h"
#include "keys/armour.h"
#include "keys/folder.h"
#include "keys/text_file.h"

#define FILE_BYTES_MAX ((size_t)64 << 10)
#define HEADING                                                                                    \
	"# The secret keys of an svoice identity. Back this file up, and show it to nobody.\n"     \
	"# Fingerprint: %s\n"

enum secret_type {
	SECRET_CALL = 1,
	SECRET_FILE_X25519,
	SECRET_FILE_NTRU,
	PUBLIC_FILE_NTRU, /* NTRU has no standard way from the secret key to it */
	SECRET_TYPES,
};

/* Room in guarded memory for the keys on their way to or from a file. */
struct workspace {
	struct sv_key_list list;
	char text[sizeof HEADING + SV_FINGERPRINT_TEXT_SIZE +
	          SV_ARMOUR_SIZE(SV_IDENTITY_PREFIX, SV_ARMOUR_LIST_MAX)];
};

static struct sv_identity *allocate(void)
{
	struct sv_identity *identity = sodium_malloc(sizeof *identity);

	return identity ? memset(identity, 0, sizeof *identity) : NULL;
}

void sv_identity_free(struct sv_identity *identity)
{
	sodium_free(identity);
}

static void derive_public_keys(struct sv_identity *identity)
{
	crypto_scalarmult_base(identity->public_key.call, identity->call_secret);
	crypto_scalarmult_base(identity->public_key.file_x25519, identity->file_x25519_secret);
	identity->public_key.has_file_keys = true;
}

struct sv_identity *sv_identity_generate(void)
{
	struct sv_identity *identity = allocate();

	if (!identity)
		return NULL;
	randombytes_buf(identity->call_secret, sizeof identity->call_secret);
	randombytes_buf(identity->file_x25519_secret, sizeof identity->file_x25519_secret);
	sv_ntru_keygen(identity->public_key.file_ntru, identity->file_ntru_secret);
	derive_public_keys(identity);
	identity->is_new = true;
	return identity;
}

static void encode(struct sv_key_list *list, const struct sv_identity *identity)
{
	uint8_t *end =
		sv_field_put(list->bytes, SECRET_CALL, identity->call_secret, SV_X25519_BYTES);

	end = sv_field_put(end, SECRET_FILE_X25519, identity->file_x25519_secret, SV_X25519_BYTES);
	end = sv_field_put(end, SECRET_FILE_NTRU, identity->file_ntru_secret, SV_NTRU_SECRET_BYTES);
	end = sv_field_put(end, PUBLIC_FILE_NTRU, identity->public_key.file_ntru,
	                   SV_NTRU_PUBLIC_BYTES);
	list->len = (size_t)(end - list->bytes);
}

static bool decode(struct sv_identity *identity, const struct sv_key_list *list)
{
	struct sv_field fields[SECRET_TYPES];

	return sv_fields_parse(fields, SECRET_TYPES, list->bytes, list->len) &&
	       sv_field_copy(identity->call_secret, SV_X25519_BYTES, &fields[SECRET_CALL]) &&
	       sv_field_copy(identity->file_x25519_secret, SV_X25519_BYTES,
	                     &fields[SECRET_FILE_X25519]) &&
	       sv_field_copy(identity->file_ntru_secret, SV_NTRU_SECRET_BYTES,
	                     &fields[SECRET_FILE_NTRU]) &&
	       sv_field_copy(identity->public_key.file_ntru, SV_NTRU_PUBLIC_BYTES,
	                     &fields[PUBLIC_FILE_NTRU]);
}

/* The next key that is not in a comment, or NULL. */
static const char *find_key(const char *text)
{
	for (; *text; text++) {
		if (*text == '#')
			text += strcspn(text, "\r\n") - 1;
		else if (strncmp(text, SV_IDENTITY_PREFIX, strlen(SV_IDENTITY_PREFIX)) == 0)
			return text;
	}
	return NULL;
}

static bool parse(struct sv_identity *identity, struct sv_key_list *list, const char *text,
                  const char *source, struct sv_error *err)
{
	const char *start = find_key(text);

	if (!start)
		return sv_fail(
			err, SV_EXIT_AUTH, "give the file that svoice id names, or a backup of it",
			strstr(text, SV_PUBLIC_KEY_PREFIX) ? "%s is a public key, not a secret one"
							   : "%s holds no svoice identity",
			source);
	const char *end = sv_armour_read(list, SV_IDENTITY_PREFIX, start);

	if (!end || !decode(identity, list))
		return sv_fail(err, SV_EXIT_AUTH,
		               "restore it from a backup, or move it away to start as someone new",
		               "the identity in %s is cut short or damaged", source);
	if (find_key(end))
		return sv_fail(err, SV_EXIT_AUTH,
		               "keep each in a file of its own, and choose with -i",
		               "%s holds more than one identity", source);
	derive_public_keys(identity);
	return true;
}

struct sv_identity *sv_identity_parse(const char *text, const char *source, struct sv_error *err)
{
	struct sv_identity *identity = allocate();
	struct sv_key_list *list = sodium_malloc(sizeof *list);
	bool ok = identity && list ? parse(identity, list, text, source, err) : sv_fail_memory(err);

	sodium_free(list);
	if (ok)
		return identity;
	sv_identity_free(identity);
	return NULL;
}

static void warn_if_exposed(struct sv_identity *identity, int fd)
{
	struct stat status;

	if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode) &&
	    status.st_mode & (S_IRGRP | S_IROTH))
		snprintf(identity->warning, sizeof identity->warning,
		         "others can read your secret key; run: chmod 600 %.900s", identity->path);
}

static struct sv_identity *load(const char *path, struct sv_error *err)
{
	int fd = sv_open_input(path, err);

	if (fd < 0)
		return NULL;
	char *text = sv_text_file_read(fd, sv_input_name(path), FILE_BYTES_MAX, err);
	struct sv_identity *identity =
		text ? sv_identity_parse(text, sv_input_name(path), err) : NULL;

	if (identity) {
		snprintf(identity->path, sizeof identity->path, "%s", path);
		warn_if_exposed(identity, fd);
	}
	sodium_free(text);
	close(fd);
	return identity;
}

static bool save(struct sv_identity *identity, const char *path, struct sv_error *err)
{
	struct workspace *work = sodium_malloc(sizeof *work);
	char fingerprint[SV_FINGERPRINT_TEXT_SIZE];

	if (!work)
		return sv_fail_memory(err);
	sv_public_key_fingerprint_text(fingerprint, &identity->public_key);
	encode(&work->list, identity);
	sv_armour_write(work->text + sprintf(work->text, HEADING, fingerprint), SV_IDENTITY_PREFIX,
	                &work->list);
	size_t len = strlen(work->text);

	work->text[len++] = '\n';
	bool ok = sv_atomic_file_save(path, work->text, len, false, err);

	sodium_free(work);
	if (ok)
		snprintf(identity->path, sizeof identity->path, "%s", path);
	return ok;
}

/* A file that cannot be reached, or a link that leads nowhere, may well hold an identity. */
static bool is_absent(const char *path)
{
	struct stat status;

	return strcmp(path, "-") != 0 && lstat(path, &status) != 0 &&
	       (errno == ENOENT || errno == ENOTDIR);
}

static struct sv_identity *generate(struct sv_error *err)
{
	struct sv_identity *identity = sv_identity_generate();

	if (!identity)
		(void)sv_fail_memory(err);
	return identity;
}

static struct sv_identity *create(const char *path, struct sv_error *err)
{
	struct sv_identity *identity = generate(err);

	if (!identity || save(identity, path, err))
		return identity;
	sv_identity_free(identity);
	/* Another svoice may have got there first. */
	return is_absent(path) ? NULL : load(path, err);
}

/* `err` says why none could be saved. */
static struct sv_identity *make_temporary(struct sv_error *err)
{
	struct sv_identity *identity = generate(err);

	if (identity)
		snprintf(identity->warning, sizeof identity->warning,
		         "%s; peers will see a new key that lasts only for this run", err->cause);
	return identity;
}

struct sv_identity *sv_identity_open(const char *path, enum sv_identity_mode mode,
                                     struct sv_error *err)
{
	bool is_default = !path,
	     may_be_temporary = !path && mode == SV_IDENTITY_CREATE_OR_TEMPORARY;
	char default_path[PATH_MAX];

	if (is_default && !sv_folder_path(default_path, "identity", err))
		return may_be_temporary ? make_temporary(err) : NULL;
	if (is_default)
		path = default_path;
	if (!is_absent(path))
		return load(path, err);
	if (mode == SV_IDENTITY_EXISTING) {
		sv_error_set(err, SV_EXIT_AUTH,
		             "copy your identity file there, or name it with -i FILE",
		             "there is no identity in %s", path);
		return NULL;
	}
	struct sv_identity *identity =
		!is_default || sv_folder_make(path, err) ? create(path, err) : NULL;

	return !identity && may_be_temporary && is_absent(path) ? make_temporary(err) : identity;
}
