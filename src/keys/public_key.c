#include "keys/public_key.h"

#include <ctype.h>
#include <sodium.h>
#include <string.h>

#include "base/fields.h"
#include "crypto/sha256/sha256.h"
#include "keys/identity.h"

#define ASK_AGAIN "ask its owner for the file that svoice id --export writes"

#define CALL_KEY_START "AQAg" /* the header of its field, in base64 */
#define CALL_KEY_DIGITS 46

/* Type 0 is padding, and 4 belongs to identities. */
enum key_type {
	KEY_CALL = 1,
	KEY_FILE_X25519,
	KEY_FILE_NTRU,
	KEY_CALL_MLKEM = 5,
	KEY_FILE_XWING,
	KEY_SIGNING,
	KEY_TYPES,
};

static void hash_all_keys(uint8_t digest[static SV_SHA256_LEN], const char *label,
                          const struct sv_public_key *key)
{
	uint8_t list[SV_PUBLIC_KEY_BYTES_MAX];
	struct sv_sha256 hash;

	sv_sha256_init(&hash);
	sv_sha256_update(&hash, label, strlen(label));
	sv_sha256_update(&hash, list, sv_public_key_encode(list, key, 2));
	sv_sha256_final(&hash, digest);
}

void sv_public_key_hash(uint8_t hash[static SV_KEY_HASH_BYTES], const struct sv_public_key *key)
{
	hash_all_keys(hash, "svoice 2 key hash", key);
}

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

void sv_full_fingerprint_text(char text[static SV_FINGERPRINT_TEXT_SIZE],
                              const struct sv_public_key *key)
{
	struct sv_fingerprint fingerprint;
	uint8_t digest[SV_SHA256_LEN];

	hash_all_keys(digest, "svoice 2 fingerprint", key);
	memcpy(fingerprint.bytes, digest, sizeof fingerprint.bytes);
	sv_fingerprint_text(text, &fingerprint);
}

bool sv_public_key_same_person(const struct sv_public_key *a, const struct sv_public_key *b)
{
	return memcmp(a->call, b->call, sizeof a->call) == 0;
}

/* Each group of keys extends the list of those before it, so two keys agree as far as their lists
 * do. */
enum sv_key_match sv_public_key_compare(const struct sv_public_key *saved,
                                        const struct sv_public_key *shown)
{
	uint8_t saved_list[SV_PUBLIC_KEY_BYTES_MAX], shown_list[SV_PUBLIC_KEY_BYTES_MAX];
	size_t saved_len = sv_public_key_encode(saved_list, saved, 2);
	size_t shown_len = sv_public_key_encode(shown_list, shown, 2);

	if (!sv_public_key_same_person(saved, shown))
		return SV_KEYS_OTHER_PERSON;
	if (memcmp(saved_list, shown_list, SV_MIN(saved_len, shown_len)) != 0)
		return SV_KEYS_CONFLICT;
	if (shown_len == saved_len)
		return SV_KEYS_SAME;
	return shown_len < saved_len ? SV_KEYS_FEWER : SV_KEYS_MORE;
}

size_t sv_public_key_encode(uint8_t list[static SV_PUBLIC_KEY_BYTES_MAX],
                            const struct sv_public_key *key, unsigned version)
{
	struct sv_writer out = sv_writer_of(list, SV_PUBLIC_KEY_BYTES_MAX);

	sv_write_field(&out, KEY_CALL, key->call, sizeof key->call);
	if (key->has_file_keys) {
		sv_write_field(&out, KEY_FILE_X25519, key->file_x25519, sizeof key->file_x25519);
		sv_write_field(&out, KEY_FILE_NTRU, key->file_ntru, sizeof key->file_ntru);
	}
	if (key->has_v2_keys && version >= 2) {
		sv_write_field(&out, KEY_CALL_MLKEM, key->call_mlkem, sizeof key->call_mlkem);
		sv_write_field(&out, KEY_FILE_XWING, key->file_xwing, sizeof key->file_xwing);
		sv_write_field(&out, KEY_SIGNING, key->signing, sizeof key->signing);
	}
	return out.len;
}

static bool take_file_keys(struct sv_public_key *key, const struct sv_field *fields)
{
	return sv_field_copy(key->file_x25519, sizeof key->file_x25519, &fields[KEY_FILE_X25519]) &&
	       sv_field_copy(key->file_ntru, sizeof key->file_ntru, &fields[KEY_FILE_NTRU]);
}

static bool take_v2_keys(struct sv_public_key *key, const struct sv_field *fields)
{
	return sv_field_copy(key->call_mlkem, sizeof key->call_mlkem, &fields[KEY_CALL_MLKEM]) &&
	       sv_field_copy(key->file_xwing, sizeof key->file_xwing, &fields[KEY_FILE_XWING]) &&
	       sv_field_copy(key->signing, sizeof key->signing, &fields[KEY_SIGNING]) &&
	       sv_mlkem_public_key_valid(key->call_mlkem) &&
	       sv_mlkem_public_key_valid(key->file_xwing);
}

bool sv_public_key_decode(struct sv_public_key *key, const uint8_t *list, size_t len)
{
	struct sv_field fields[KEY_TYPES];

	memset(key, 0, sizeof *key);
	if (!sv_fields_parse(fields, KEY_TYPES, list, len) ||
	    !sv_field_copy(key->call, sizeof key->call, &fields[KEY_CALL]))
		return false;
	key->has_file_keys = fields[KEY_FILE_X25519].value && fields[KEY_FILE_NTRU].value;
	key->has_v2_keys = key->has_file_keys && fields[KEY_CALL_MLKEM].value &&
	                   fields[KEY_FILE_XWING].value && fields[KEY_SIGNING].value;
	return (!key->has_file_keys || take_file_keys(key, fields)) &&
	       (!key->has_v2_keys || take_v2_keys(key, fields));
}

bool sv_key_list_add_unknown(struct sv_key_list *list, const struct sv_key_list *from)
{
	struct sv_writer out =
		sv_writer_of(list->bytes + list->len, SV_ARMOUR_LIST_MAX - list->len);
	bool is_present[UINT8_MAX + 1] = { false };
	struct sv_field field;

	for (struct sv_reader in = sv_reader_of(list->bytes, list->len); in.len && !in.failed;)
		is_present[sv_read_field(&in, &field)] = true;
	for (struct sv_reader in = sv_reader_of(from->bytes, from->len); in.len && !in.failed;) {
		unsigned type = sv_read_field(&in, &field);

		if (type % SV_FIELD_CRITICAL >= KEY_TYPES && !is_present[type])
			sv_write_field(&out, type, field.value, field.len);
	}
	list->len += out.len;
	return !out.failed;
}

void sv_public_key_text(char text[static SV_PUBLIC_KEY_TEXT_SIZE], const struct sv_public_key *key)
{
	struct sv_key_list list;

	list.len = sv_public_key_encode(list.bytes, key, 2);
	sv_armour_write(text, SV_PUBLIC_KEY_PREFIX, &list);
}

static bool fail_without_key(const char *text, const char *source, struct sv_error *err)
{
	if (strstr(text, SV_IDENTITY_PREFIX) || strstr(text, SV_PROTECTED_IDENTITY_PREFIX))
		return sv_fail(err, SV_EXIT_FAILURE,
		               "keep it private; svoice id --export -i FILE writes its public key",
		               "%s is a secret key, not a public one", source);
	return sv_fail(err, SV_EXIT_FAILURE, ASK_AGAIN,
	               "%s holds no public key, which starts with " SV_PUBLIC_KEY_PREFIX, source);
}

/* The digits after the next prefix, or NULL. */
static const char *next_digits(const char *text)
{
	const char *digits = NULL;

	while (*text && !digits)
		digits = sv_armour_skip_prefix(text++, SV_PUBLIC_KEY_PREFIX);
	return digits;
}

static bool read_key(struct sv_public_key *key, struct sv_key_list *list, const char *digits)
{
	return sv_armour_read(list, SV_PUBLIC_KEY_PREFIX, digits) &&
	       sv_public_key_decode(key, list->bytes, list->len);
}

/* In a reply, the writer's key may be the damaged one and the intact one a quotation of ours. */
static bool starts_another_key(const char *text, const struct sv_public_key *key)
{
	char own[SV_PUBLIC_KEY_TEXT_SIZE];

	sv_public_key_text(own, key);
	while ((text = next_digits(text))) {
		size_t len = 0;

		while (len < CALL_KEY_DIGITS &&
		       (isalnum((uint8_t)text[len]) || text[len] == '+' || text[len] == '/'))
			len++;
		if (strncmp(text, CALL_KEY_START, strlen(CALL_KEY_START)) == 0 &&
		    len >= CALL_KEY_DIGITS / 2 &&
		    strncmp(text, own + strlen(SV_PUBLIC_KEY_PREFIX), len) != 0)
			return true;
	}
	return false;
}

static bool fail_several(const char *source, struct sv_error *err)
{
	return sv_fail(err, SV_EXIT_FAILURE, "give each key in a file of its own",
	               "%s holds more than one key", source);
}

/* The prefix may stand in a sentence, and a reply may quote the key again, cut or in an older
 * form, so every occurrence is tried. */
bool sv_public_key_find(struct sv_key_list *list, const char *text, const char *source,
                        struct sv_error *err)
{
	struct sv_public_key best, key;
	struct sv_key_list candidate;
	bool has_damaged = false;

	list->len = 0;
	for (const char *digits = text; (digits = next_digits(digits));) {
		if (!read_key(&key, &candidate, digits)) {
			has_damaged = true;
			continue;
		}
		enum sv_key_match match =
			list->len ? sv_public_key_compare(&best, &key) : SV_KEYS_MORE;

		if (match == SV_KEYS_CONFLICT || match == SV_KEYS_OTHER_PERSON)
			return fail_several(source, err);
		if (match == SV_KEYS_MORE)
			best = key, *list = candidate;
	}
	if (list->len)
		return !has_damaged || !starts_another_key(text, &best) ||
		       fail_several(source, err);
	return has_damaged ? sv_fail(err, SV_EXIT_FAILURE, ASK_AGAIN,
	                             "the key in %s is cut short or damaged", source)
	                   : fail_without_key(text, source, err);
}

bool sv_public_key_parse(struct sv_public_key *key, const char *text, const char *source,
                         struct sv_error *err)
{
	struct sv_key_list list;

	return sv_public_key_find(&list, text, source, err) &&
	       sv_public_key_decode(key, list.bytes, list.len);
}
