#include "keys/identity.h"

#include <errno.h>
#include <sodium.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/atomic_file.h"
#include "base/fields.h"
#include "base/io.h"
#include "crypto/keccak/keccak.h"
#include "keys/text_file.h"

#define V2_LABEL "svoice 2 identity"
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

#define TEXT_SIZE                                                                                  \
	(sizeof HEADING + SV_FINGERPRINT_TEXT_SIZE +                                               \
	 SV_ARMOUR_SIZE(SV_IDENTITY_PREFIX, SV_ARMOUR_LIST_MAX))

static struct sv_identity *allocate(void)
{
	struct sv_identity *identity = sodium_malloc(sizeof *identity);

	return identity ? memset(identity, 0, sizeof *identity) : NULL;
}

void sv_identity_free(struct sv_identity *identity)
{
	sodium_free(identity);
}

/* A quantum computer would find the X25519 secrets from their public keys, and breaking NTRU would
 * give all of its secret but the rejection key: so everything goes in. */
static void derive_v2_keys(struct sv_identity *identity)
{
	struct sv_public_key *key = &identity->public_key;
	uint8_t input[sizeof V2_LABEL - 1 + 2 * (size_t)SV_X25519_BYTES + SV_NTRU_SECRET_BYTES];
	uint8_t seeds[SV_MLKEM_SEED_BYTES + SV_XWING_SEED_BYTES + crypto_sign_SEEDBYTES];
	const uint8_t *xwing_seed = seeds + SV_MLKEM_SEED_BYTES;
	uint8_t *end = mempcpy(input, V2_LABEL, sizeof V2_LABEL - 1);

	end = mempcpy(end, identity->call_secret, SV_X25519_BYTES);
	end = mempcpy(end, identity->file_x25519_secret, SV_X25519_BYTES);
	memcpy(end, identity->file_ntru_secret, SV_NTRU_SECRET_BYTES);
	sv_shake256(seeds, sizeof seeds, input, sizeof input);
	sv_mlkem_keygen(key->call_mlkem, identity->call_mlkem_secret, seeds);
	sv_xwing_expand(key->file_xwing, &identity->file_xwing_secret, xwing_seed);
	crypto_sign_seed_keypair(key->signing, identity->signing_secret,
	                         xwing_seed + SV_XWING_SEED_BYTES);
	key->has_v2_keys = true;
	sv_wipe(input, sizeof input);
	sv_wipe(seeds, sizeof seeds);
}

static void derive_keys(struct sv_identity *identity)
{
	crypto_scalarmult_base(identity->public_key.call, identity->call_secret);
	crypto_scalarmult_base(identity->public_key.file_x25519, identity->file_x25519_secret);
	identity->public_key.has_file_keys = true;
	derive_v2_keys(identity);
}

struct sv_identity *sv_identity_generate(void)
{
	struct sv_identity *identity = allocate();

	if (!identity)
		return NULL;
	randombytes_buf(identity->call_secret, sizeof identity->call_secret);
	randombytes_buf(identity->file_x25519_secret, sizeof identity->file_x25519_secret);
	sv_ntru_keygen(identity->public_key.file_ntru, identity->file_ntru_secret);
	derive_keys(identity);
	identity->is_new = true;
	return identity;
}

static void encode(struct sv_key_list *list, const struct sv_identity *identity)
{
	struct sv_writer out = sv_writer_of(list->bytes, SV_ARMOUR_LIST_MAX);

	sv_write_field(&out, SECRET_CALL, identity->call_secret, SV_X25519_BYTES);
	sv_write_field(&out, SECRET_FILE_X25519, identity->file_x25519_secret, SV_X25519_BYTES);
	sv_write_field(&out, SECRET_FILE_NTRU, identity->file_ntru_secret, SV_NTRU_SECRET_BYTES);
	sv_write_field(&out, PUBLIC_FILE_NTRU, identity->public_key.file_ntru,
	               SV_NTRU_PUBLIC_BYTES);
	list->len = out.len;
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

/* The digits of the next key that is not in a comment, or NULL. */
static const char *find_key(const char *text)
{
	for (; *text; text++) {
		if (*text == '#')
			text += strcspn(text, "\r\n") - 1;
		else if (sv_armour_skip_prefix(text, SV_IDENTITY_PREFIX))
			return sv_armour_skip_prefix(text, SV_IDENTITY_PREFIX);
	}
	return NULL;
}

static bool parse(struct sv_identity *identity, struct sv_key_list *list, const char *text,
                  const char *source, struct sv_error *err)
{
	const char *start = find_key(text);

	if (!start && strstr(text, SV_PROTECTED_IDENTITY_PREFIX))
		return sv_fail(err, SV_EXIT_AUTH, "svoice id --unprotect takes it off",
		               "the identity in %s has a passphrase", source);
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
	derive_keys(identity);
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

static struct sv_identity *load(const char *path, struct sv_error *err)
{
	int fd = sv_open_input(path, err);

	if (fd < 0)
		return NULL;
	char *text = sv_text_file_read(fd, sv_input_name(path), SV_IDENTITY_FILE_BYTES_MAX, err);
	struct sv_identity *identity =
		text ? sv_identity_parse(text, sv_input_name(path), err) : NULL;

	if (identity)
		snprintf(identity->path, sizeof identity->path, "%s", path);
	sodium_free(text);
	close(fd);
	return identity;
}

char *sv_identity_text(const struct sv_identity *identity)
{
	struct sv_key_list *list = sodium_malloc(sizeof *list);
	char *text = list ? sodium_malloc(TEXT_SIZE) : NULL;
	char fingerprint[SV_FINGERPRINT_TEXT_SIZE];

	if (text) {
		sv_public_key_fingerprint_text(fingerprint, &identity->public_key);
		encode(list, identity);
		sv_armour_write(text + sprintf(text, HEADING, fingerprint), SV_IDENTITY_PREFIX,
		                list);
		memcpy(text + strlen(text), "\n", sizeof "\n");
	}
	sodium_free(list);
	return text;
}

bool sv_identity_is_absent(const char *path)
{
	struct stat status;

	return strcmp(path, "-") != 0 && lstat(path, &status) != 0 &&
	       (errno == ENOENT || errno == ENOTDIR);
}

static struct sv_identity *create(const char *path, struct sv_error *err)
{
	struct sv_identity *identity = sv_identity_generate();
	char *text = identity ? sv_identity_text(identity) : NULL;
	bool ok = text ? sv_atomic_file_save(path, text, strlen(text), false, err)
	               : sv_fail_memory(err);

	sodium_free(text);
	if (ok) {
		snprintf(identity->path, sizeof identity->path, "%s", path);
		return identity;
	}
	sv_identity_free(identity);
	/* Another svoice may have got there first. */
	return sv_identity_is_absent(path) ? NULL : load(path, err);
}

struct sv_identity *sv_identity_open(const char *path, enum sv_identity_mode mode,
                                     struct sv_error *err)
{
	if (!sv_identity_is_absent(path))
		return load(path, err);
	if (mode == SV_IDENTITY_CREATE)
		return create(path, err);
	sv_error_set(err, SV_EXIT_AUTH, "copy your identity file there, or name it with -i FILE",
	             "there is no identity in %s", path);
	return NULL;
}
