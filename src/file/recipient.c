#include "file/recipient.h"

#include <inttypes.h>
#include <sodium.h>
#include <string.h>

#include "base/bytes.h"
#include "crypto/sha256/hkdf.h"
#include "file/xwing.h"

enum {
	WRAPPED_KEY = SV_FILE_KEY + SV_GCM_TAG,

	HYBRID_CIPHERTEXT_AT = SV_X25519_BYTES,
	HYBRID_WRAPPED_AT = HYBRID_CIPHERTEXT_AT + SV_NTRU_CIPHERTEXT_BYTES,
	HYBRID_BODY = HYBRID_WRAPPED_AT + WRAPPED_KEY,

	XWING_BODY = SV_XWING_CIPHERTEXT_BYTES + WRAPPED_KEY,

	ARGON2_SALT = 16,
	ARGON2_MEMORY_AT = 16,
	ARGON2_PASSES_AT = 20,
	PASSPHRASE_NONCE = 16,
	PASSPHRASE_WRAPPED_AT = SV_ARGON2_RECIPE + PASSPHRASE_NONCE,
	PASSPHRASE_BODY = PASSPHRASE_WRAPPED_AT + WRAPPED_KEY,

	DEFAULT_MEMORY_KIB = 256 << 10,
	DEFAULT_PASSES = 3,
};

static const char hybrid_label[] = "svoice file 1 hybrid";
static const char xwing_label[] = "svoice file 2 x-wing";
static const char passphrase_label[] = "svoice file 1 passphrase";
static const uint8_t rsa_label[] = "svoice file 1 rsa";

static const char no_such_file[] = "svoice makes no such file: ask the sender for another copy";

/* Each wrapping key is used once. */
static const uint8_t zero_nonce[SV_GCM_NONCE];

struct hybrid_secrets {
	uint8_t ntru[SV_NTRU_SHARED_BYTES], x25519[SV_X25519_BYTES];
};

static void derive_wrapper(struct sv_gcm_key *wrapper, const uint8_t *salt, size_t salt_len,
                           const void *secret, size_t secret_len, const char *label)
{
	uint8_t key[SV_GCM_KEY];

	sv_hkdf(key, sizeof key, salt, salt_len, secret, secret_len, label, strlen(label));
	sv_gcm_init(wrapper, key);
	sv_wipe(key, sizeof key);
}

static void wrap_and_wipe(struct sv_gcm_key *wrapper, uint8_t *wrapped, const uint8_t *file_key)
{
	sv_gcm_seal(wrapper, wrapped, file_key, SV_FILE_KEY, NULL, 0, zero_nonce);
	sv_gcm_wipe(wrapper);
}

static bool unwrap_and_wipe(struct sv_gcm_key *wrapper, uint8_t *file_key, const uint8_t *wrapped)
{
	bool opened = sv_gcm_open(wrapper, file_key, wrapped, WRAPPED_KEY, NULL, 0, zero_nonce);

	sv_gcm_wipe(wrapper);
	return opened;
}

static void hybrid_wrapper(struct sv_gcm_key *wrapper, const struct hybrid_secrets *secrets,
                           const uint8_t *body, const struct sv_public_key *key)
{
	uint8_t salt[HYBRID_WRAPPED_AT + SV_X25519_BYTES + SV_NTRU_PUBLIC_BYTES];

	memcpy(salt, body, HYBRID_WRAPPED_AT);
	memcpy(salt + HYBRID_WRAPPED_AT, key->file_x25519, SV_X25519_BYTES);
	memcpy(salt + HYBRID_WRAPPED_AT + SV_X25519_BYTES, key->file_ntru, SV_NTRU_PUBLIC_BYTES);
	derive_wrapper(wrapper, salt, sizeof salt, secrets, sizeof *secrets, hybrid_label);
}

static bool wrap_hybrid(const struct sv_public_key *key, const uint8_t *file_key, uint8_t *body)
{
	uint8_t ephemeral[SV_X25519_BYTES];
	struct hybrid_secrets secrets;
	struct sv_gcm_key wrapper;

	randombytes_buf(ephemeral, sizeof ephemeral);
	bool ok = crypto_scalarmult_base(body, ephemeral) == 0 &&
	          crypto_scalarmult(secrets.x25519, ephemeral, key->file_x25519) == 0;
	if (ok) {
		sv_ntru_encaps(body + HYBRID_CIPHERTEXT_AT, secrets.ntru, key->file_ntru);
		hybrid_wrapper(&wrapper, &secrets, body, key);
		wrap_and_wipe(&wrapper, body + HYBRID_WRAPPED_AT, file_key);
	}
	sv_wipe(ephemeral, sizeof ephemeral);
	sv_wipe(&secrets, sizeof secrets);
	return ok;
}

static bool unwrap_hybrid(const struct sv_identity *identity, const struct sv_entry *entry,
                          uint8_t *file_key)
{
	struct hybrid_secrets secrets;
	struct sv_gcm_key wrapper;

	if (entry->len != HYBRID_BODY ||
	    crypto_scalarmult(secrets.x25519, identity->file_x25519_secret, entry->body) != 0)
		return false;
	sv_ntru_decaps(secrets.ntru, entry->body + HYBRID_CIPHERTEXT_AT,
	               identity->file_ntru_secret);
	hybrid_wrapper(&wrapper, &secrets, entry->body, &identity->public_key);
	sv_wipe(&secrets, sizeof secrets);
	return unwrap_and_wipe(&wrapper, file_key, entry->body + HYBRID_WRAPPED_AT);
}

static bool wrap_xwing(const struct sv_public_key *key, const uint8_t *file_key, uint8_t *body)
{
	uint8_t coins[SV_XWING_COINS_BYTES], shared[SV_XWING_SHARED_BYTES];
	struct sv_gcm_key wrapper;

	randombytes_buf(coins, sizeof coins);

	bool ok = sv_xwing_encaps(body, shared, key->file_xwing, coins);
	if (ok) {
		derive_wrapper(&wrapper, NULL, 0, shared, sizeof shared, xwing_label);
		wrap_and_wipe(&wrapper, body + SV_XWING_CIPHERTEXT_BYTES, file_key);
	}
	sv_wipe(coins, sizeof coins);
	sv_wipe(shared, sizeof shared);
	return ok;
}

static bool unwrap_xwing(const struct sv_identity *identity, const struct sv_entry *entry,
                         uint8_t *file_key)
{
	uint8_t shared[SV_XWING_SHARED_BYTES];
	struct sv_gcm_key wrapper;

	if (entry->len != XWING_BODY ||
	    !sv_xwing_decaps(shared, entry->body, &identity->file_xwing_secret))
		return false;
	derive_wrapper(&wrapper, NULL, 0, shared, sizeof shared, xwing_label);
	sv_wipe(shared, sizeof shared);
	return unwrap_and_wipe(&wrapper, file_key, entry->body + SV_XWING_CIPHERTEXT_BYTES);
}

struct sv_passphrase *sv_passphrase_new(const char *text, size_t len)
{
	struct sv_passphrase *passphrase = sodium_malloc(sizeof *passphrase);

	if (!passphrase)
		return NULL;
	*passphrase = (struct sv_passphrase){ .len = len,
		                              .memory_kib = DEFAULT_MEMORY_KIB,
		                              .passes = DEFAULT_PASSES,
		                              .lock = PTHREAD_MUTEX_INITIALIZER };
	memcpy(passphrase->text, text, len);
	return passphrase;
}

void sv_passphrase_free(struct sv_passphrase *passphrase)
{
	if (passphrase)
		sodium_free(passphrase->as_typed);
	sodium_free(passphrase);
}

void sv_passphrase_recipe(struct sv_passphrase *passphrase, uint8_t recipe[static SV_ARGON2_RECIPE])
{
	pthread_mutex_lock(&passphrase->lock);
	if (sodium_is_zero(passphrase->recipe, ARGON2_SALT))
		randombytes_buf(passphrase->recipe, ARGON2_SALT);
	memcpy(recipe, passphrase->recipe, ARGON2_SALT);
	pthread_mutex_unlock(&passphrase->lock);
	sv_store_be32(recipe + ARGON2_MEMORY_AT, passphrase->memory_kib);
	sv_store_be32(recipe + ARGON2_PASSES_AT, passphrase->passes);
}

static bool check_recipe(const uint8_t *recipe, const char *name, struct sv_error *err)
{
	uint32_t memory_kib = sv_load_be32(recipe + ARGON2_MEMORY_AT);
	uint32_t passes = sv_load_be32(recipe + ARGON2_PASSES_AT);

	if (memory_kib < SV_ARGON2_KIB_MIN || memory_kib > SV_ARGON2_KIB_MAX)
		return sv_fail(err, SV_EXIT_AUTH, no_such_file,
		               "%s asks for %" PRIu32 " KiB of memory to try a passphrase; "
		               "the limits are %d KiB and %d MiB",
		               name, memory_kib, SV_ARGON2_KIB_MIN, SV_ARGON2_KIB_MAX >> 10);
	if (passes < 1 || passes > SV_ARGON2_PASSES_MAX)
		return sv_fail(err, SV_EXIT_AUTH, no_such_file,
		               "%s asks for %" PRIu32 " passes to try a passphrase; "
		               "the limits are 1 and %d",
		               name, passes, SV_ARGON2_PASSES_MAX);
	return true;
}

static bool stretch(struct sv_passphrase *passphrase, const uint8_t *recipe, struct sv_error *err)
{
	uint32_t memory_kib = sv_load_be32(recipe + ARGON2_MEMORY_AT);

	if (passphrase->is_stretched && memcmp(passphrase->recipe, recipe, SV_ARGON2_RECIPE) == 0)
		return true;
	memcpy(passphrase->recipe, recipe, SV_ARGON2_RECIPE);
	passphrase->is_stretched =
		crypto_pwhash(passphrase->stretched, sizeof passphrase->stretched, passphrase->text,
	                      passphrase->len, recipe, sv_load_be32(recipe + ARGON2_PASSES_AT),
	                      (size_t)memory_kib << 10, crypto_pwhash_ALG_ARGON2ID13) == 0;
	return passphrase->is_stretched ||
	       sv_fail(err, SV_EXIT_FAILURE, "close other programs, or raise ulimit -v",
	               "cannot get the %" PRIu32 " MiB of memory that the passphrase needs",
	               memory_kib >> 10);
}

bool sv_passphrase_stretch(struct sv_passphrase *passphrase,
                           const uint8_t recipe[static SV_ARGON2_RECIPE],
                           uint8_t stretched[static SV_FILE_KEY], const char *name,
                           struct sv_error *err)
{
	pthread_mutex_lock(&passphrase->lock);

	bool ok = check_recipe(recipe, name, err) && stretch(passphrase, recipe, err);
	memcpy(stretched, passphrase->stretched, SV_FILE_KEY);
	pthread_mutex_unlock(&passphrase->lock);
	return ok;
}

static bool passphrase_wrapper(struct sv_gcm_key *wrapper, struct sv_passphrase *passphrase,
                               const uint8_t *body, struct sv_error *err)
{
	uint8_t stretched[SV_FILE_KEY];
	bool ok = sv_passphrase_stretch(passphrase, body, stretched, "the file", err);

	if (ok)
		derive_wrapper(wrapper, body, PASSPHRASE_WRAPPED_AT, stretched, sizeof stretched,
		               passphrase_label);
	sv_wipe(stretched, sizeof stretched);
	return ok;
}

static bool wrap_passphrase(struct sv_passphrase *passphrase, const uint8_t *file_key,
                            uint8_t *body, struct sv_error *err)
{
	struct sv_gcm_key wrapper;

	sv_passphrase_recipe(passphrase, body);
	randombytes_buf(body + SV_ARGON2_RECIPE, PASSPHRASE_NONCE);
	if (!passphrase_wrapper(&wrapper, passphrase, body, err))
		return false;
	wrap_and_wipe(&wrapper, body + PASSPHRASE_WRAPPED_AT, file_key);
	return true;
}

static enum sv_unlock unwrap_passphrase(struct sv_passphrase *passphrase,
                                        const struct sv_entry *entry, uint8_t *file_key,
                                        struct sv_error *err)
{
	struct sv_gcm_key wrapper;

	for (; passphrase; passphrase = passphrase->as_typed) {
		if (!passphrase_wrapper(&wrapper, passphrase, entry->body, err))
			return SV_UNLOCK_FAILED;
		if (unwrap_and_wipe(&wrapper, file_key, entry->body + PASSPHRASE_WRAPPED_AT))
			return SV_UNLOCKED;
	}
	return SV_UNLOCK_NO_MATCH;
}

unsigned sv_recipient_entry_type(const struct sv_recipient *recipient)
{
	bool is_xwing = recipient->type == SV_RECIPIENT_HYBRID && recipient->hybrid.has_v2_keys;

	return is_xwing ? SV_ENTRY_XWING : recipient->type;
}

bool sv_entry_is_for(const struct sv_entry *entry, enum sv_recipient_type type)
{
	return type == (entry->type == SV_ENTRY_XWING ? SV_RECIPIENT_HYBRID : entry->type);
}

bool sv_recipient_fail_unusable(struct sv_error *err)
{
	return sv_fail(err, SV_EXIT_FAILURE, "ask its owner to export it again",
	               "a recipient's public key is not a usable key");
}

bool sv_recipient_wrap(const struct sv_recipient *recipient,
                       const uint8_t file_key[static SV_FILE_KEY],
                       uint8_t body[static SV_FILE_ENTRY_MAX], size_t *len, struct sv_error *err)
{
	bool wrapped;

	if (recipient->type == SV_RECIPIENT_PASSPHRASE) {
		*len = PASSPHRASE_BODY;
		return wrap_passphrase(recipient->passphrase, file_key, body, err);
	}
	if (recipient->type == SV_RECIPIENT_RSA) {
		*len = recipient->rsa.bytes;
		wrapped = sv_rsa_encrypt(&recipient->rsa, body, file_key, SV_FILE_KEY, rsa_label,
		                         sizeof rsa_label - 1);
	} else if (recipient->hybrid.has_v2_keys) {
		*len = XWING_BODY;
		wrapped = wrap_xwing(&recipient->hybrid, file_key, body);
	} else {
		*len = HYBRID_BODY;
		wrapped = wrap_hybrid(&recipient->hybrid, file_key, body);
	}
	return wrapped || sv_recipient_fail_unusable(err);
}

bool sv_entry_check(const struct sv_entry *entry, const char *name, struct sv_error *err)
{
	if (entry->type != SV_RECIPIENT_PASSPHRASE)
		return true;
	if (entry->len != PASSPHRASE_BODY)
		return sv_fail(err, SV_EXIT_AUTH, no_such_file,
		               "%s has a malformed passphrase entry", name);
	return check_recipe(entry->body, name, err);
}

enum sv_unlock sv_entry_unwrap(const struct sv_entry *entry,
                               const struct sv_recipient_secret *secret,
                               uint8_t file_key[static SV_FILE_KEY], struct sv_error *err)
{
	bool opened;

	if (!sv_entry_is_for(entry, secret->type))
		return SV_UNLOCK_NO_MATCH;
	if (secret->type == SV_RECIPIENT_PASSPHRASE)
		return unwrap_passphrase(secret->passphrase, entry, file_key, err);
	if (secret->type == SV_RECIPIENT_RSA)
		opened = sv_rsa_decrypt(secret->rsa, file_key, SV_FILE_KEY, entry->body, entry->len,
		                        rsa_label, sizeof rsa_label - 1);
	else if (entry->type == SV_ENTRY_XWING)
		opened = unwrap_xwing(secret->identity, entry, file_key);
	else
		opened = unwrap_hybrid(secret->identity, entry, file_key);
	return opened ? SV_UNLOCKED : SV_UNLOCK_NO_MATCH;
}
