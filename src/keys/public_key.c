#include "keys/public_key.h"

#include <sodium.h>
#include <string.h>
#include <unistd.h>

#include "base/fields.h"
#include "base/io.h"
#include "crypto/sha256/sha256.h"
#include "keys/armour.h"
#include "keys/identity.h"
#include "keys/text_file.h"

#define FILE_BYTES_MAX ((size_t)1 << 20)
#define ASK_AGAIN "ask its owner for the file that svoice id --export writes"

enum key_type {
	KEY_CALL = 1,
	KEY_FILE_X25519,
	KEY_FILE_NTRU,
	KEY_TYPES,
};

_Static_assert(SV_ARMOUR_SIZE(SV_PUBLIC_KEY_PREFIX, SV_PUBLIC_KEY_BYTES_MAX) <=
                       SV_PUBLIC_KEY_TEXT_SIZE,
               "a public key fits its text");

static struct sv_fingerprint digest_of(const char *label, const uint8_t *x25519,
                                       const uint8_t *ntru)
{
	struct sv_fingerprint fingerprint;
	uint8_t digest[SV_SHA256_LEN];
	struct sv_sha256 hash;

	sv_sha256_init(&hash);
	sv_sha256_update(&hash, label, strlen(label));
	sv_sha256_update(&hash, x25519, SV_X25519_BYTES);
	sv_sha256_update(&hash, ntru, ntru ? SV_NTRU_PUBLIC_BYTES : 0);
	sv_sha256_final(&hash, digest);
	memcpy(fingerprint.bytes, digest, sizeof fingerprint.bytes);
	return fingerprint;
}

struct sv_fingerprint sv_fingerprint_of(const uint8_t call_key[static SV_X25519_BYTES])
{
	return digest_of("svoice 1 fingerprint", call_key, NULL);
}

bool sv_fingerprint_equal(const struct sv_fingerprint *a, const struct sv_fingerprint *b)
{
	return memcmp(a->bytes, b->bytes, sizeof a->bytes) == 0;
}

void sv_fingerprint_text(char text[static SV_FINGERPRINT_TEXT_SIZE],
                         const struct sv_fingerprint *fingerprint)
{
	for (size_t group = 0; group < SV_FINGERPRINT_BYTES / 2; group++) {
		if (group > 0)
			text[5 * group - 1] = '-';
		sodium_bin2hex(text + 5 * group, 5, fingerprint->bytes + 2 * group, 2);
	}
}

void sv_public_key_fingerprint_text(char text[static SV_FINGERPRINT_TEXT_SIZE],
                                    const struct sv_public_key *key)
{
	struct sv_fingerprint fingerprint = sv_fingerprint_of(key->call);

	sv_fingerprint_text(text, &fingerprint);
}

void sv_file_fingerprint_text(char text[static SV_FINGERPRINT_TEXT_SIZE],
                              const struct sv_public_key *key)
{
	struct sv_fingerprint fingerprint =
		digest_of("svoice 1 file keys", key->file_x25519, key->file_ntru);

	sv_fingerprint_text(text, &fingerprint);
}

bool sv_public_key_same_person(const struct sv_public_key *a, const struct sv_public_key *b)
{
	return memcmp(a->call, b->call, sizeof a->call) == 0;
}

size_t sv_public_key_encode(uint8_t list[static SV_PUBLIC_KEY_BYTES_MAX],
                            const struct sv_public_key *key)
{
	uint8_t *end = sv_field_put(list, KEY_CALL, key->call, sizeof key->call);

	if (key->has_file_keys) {
		end = sv_field_put(end, KEY_FILE_X25519, key->file_x25519, sizeof key->file_x25519);
		end = sv_field_put(end, KEY_FILE_NTRU, key->file_ntru, sizeof key->file_ntru);
	}
	return (size_t)(end - list);
}

bool sv_public_key_decode(struct sv_public_key *key, const uint8_t *list, size_t len)
{
	struct sv_field fields[KEY_TYPES];

	memset(key, 0, sizeof *key);
	if (!sv_fields_parse(fields, KEY_TYPES, list, len) ||
	    !sv_field_copy(key->call, sizeof key->call, &fields[KEY_CALL]))
		return false;
	key->has_file_keys = fields[KEY_FILE_X25519].value && fields[KEY_FILE_NTRU].value;
	return !key->has_file_keys ||
	       (sv_field_copy(key->file_x25519, sizeof key->file_x25519,
	                      &fields[KEY_FILE_X25519]) &&
	        sv_field_copy(key->file_ntru, sizeof key->file_ntru, &fields[KEY_FILE_NTRU]));
}

void sv_public_key_text(char text[static SV_PUBLIC_KEY_TEXT_SIZE], const struct sv_public_key *key)
{
	struct sv_key_list list;

	list.len = sv_public_key_encode(list.bytes, key);
	sv_armour_write(text, SV_PUBLIC_KEY_PREFIX, &list);
}

const char *sv_public_key_read(struct sv_public_key *key, const char *text)
{
	struct sv_key_list list;
	const char *end = sv_armour_read(&list, SV_PUBLIC_KEY_PREFIX, text);

	return end && sv_public_key_decode(key, list.bytes, list.len) ? end : NULL;
}

static bool fail_without_key(const char *text, const char *source, struct sv_error *err)
{
	if (strstr(text, SV_IDENTITY_PREFIX))
		return sv_fail(err, SV_EXIT_FAILURE,
		               "keep it private; svoice id --export -i FILE writes its public key",
		               "%s is a secret key, not a public one", source);
	return sv_fail(err, SV_EXIT_FAILURE, ASK_AGAIN,
	               "%s holds no public key, which starts with " SV_PUBLIC_KEY_PREFIX, source);
}

bool sv_public_key_parse(struct sv_public_key *key, const char *text, const char *source,
                         struct sv_error *err)
{
	const char *start = strstr(text, SV_PUBLIC_KEY_PREFIX);
	struct sv_public_key other;

	if (!start)
		return fail_without_key(text, source, err);
	/* A reply may quote the same key again. */
	for (struct sv_public_key *into = key; start; into = &other) {
		const char *end = sv_public_key_read(into, start);

		if (!end)
			return sv_fail(err, SV_EXIT_FAILURE, ASK_AGAIN,
			               "the key in %s is cut short or damaged", source);
		if (memcmp(into, key, sizeof *key) != 0)
			return sv_fail(err, SV_EXIT_FAILURE, "give each key in a file of its own",
			               "%s holds more than one key", source);
		start = strstr(end, SV_PUBLIC_KEY_PREFIX);
	}
	return true;
}

bool sv_public_key_load(struct sv_public_key *key, const char *path, struct sv_error *err)
{
	int fd = sv_open_input(path, err);

	if (fd < 0)
		return false;
	char *text = sv_text_file_read(fd, sv_input_name(path), FILE_BYTES_MAX, err);
	bool ok = text && sv_public_key_parse(key, text, sv_input_name(path), err);

	sodium_free(text);
	close(fd);
	return ok;
}
