#include "crypto/sha256/hmac.h"

#include "crypto/sha256/kernels.h"

enum {
	INNER_PAD = 0x36,
	OUTER_PAD = 0x5c,
};

static void hash_padded(uint32_t *state, const struct sv_kernel *kernel, const uint8_t *secret,
                        uint8_t pad)
{
	struct sv_sha256 hash;

	sv_sha256_init_with(&hash, kernel);
	for (size_t i = 0; i < SV_SHA256_BLOCK; i++)
		hash.pending[i] = secret[i] ^ pad;
	hash.kernel->compress(hash.state, hash.pending, 1);
	__builtin_memcpy(state, hash.state, sizeof hash.state);
	sv_wipe(&hash, sizeof hash);
}

void sv_hmac_key_init(struct sv_hmac_key *key, const void *secret, size_t secret_len)
{
	sv_hmac_key_init_with(key, sv_kernel_select(sv_sha256_kernels), secret, secret_len);
}

void sv_hmac_key_init_with(struct sv_hmac_key *key, const struct sv_kernel *kernel,
                           const void *secret, size_t secret_len)
{
	uint8_t block[SV_SHA256_BLOCK] = { 0 };

	if (secret_len > sizeof block) {
		struct sv_sha256 hash;

		sv_sha256_init_with(&hash, kernel);
		sv_sha256_update(&hash, secret, secret_len);
		sv_sha256_final(&hash, block);
	} else if (secret_len) {
		__builtin_memcpy(block, secret, secret_len);
	}
	hash_padded(key->inner, kernel, block, INNER_PAD);
	hash_padded(key->outer, kernel, block, OUTER_PAD);
	key->kernel = (const struct sv_sha256_kernel *)kernel;
	sv_wipe(block, sizeof block);
}

void sv_hmac_key_wipe(struct sv_hmac_key *key)
{
	sv_wipe(key, sizeof *key);
}

static void resume_after_pad(struct sv_sha256 *hash, const uint32_t *state)
{
	__builtin_memcpy(hash->state, state, sizeof hash->state);
	hash->len = SV_SHA256_BLOCK;
}

void sv_hmac_init(struct sv_hmac *hmac, const struct sv_hmac_key *key)
{
	hmac->hash.kernel = key->kernel;
	resume_after_pad(&hmac->hash, key->inner);
	__builtin_memcpy(hmac->outer, key->outer, sizeof hmac->outer);
}

void sv_hmac_update(struct sv_hmac *hmac, const void *data, size_t len)
{
	sv_sha256_update(&hmac->hash, data, len);
}

void sv_hmac_final(struct sv_hmac *hmac, uint8_t mac[static SV_SHA256_LEN])
{
	if (hmac->hash.kernel->finish) {
		hmac->hash.kernel->finish(&hmac->hash, hmac->outer, mac);
		sv_wipe(hmac->hash.state, sizeof hmac->hash.state);
		sv_wipe(hmac->hash.pending, sizeof hmac->hash.pending);
	} else {
		sv_sha256_final(&hmac->hash, mac);
		resume_after_pad(&hmac->hash, hmac->outer);
		sv_sha256_update(&hmac->hash, mac, SV_SHA256_LEN);
		sv_sha256_final(&hmac->hash, mac);
	}
	sv_wipe(hmac->outer, sizeof hmac->outer);
}

void sv_hmac(uint8_t mac[static SV_SHA256_LEN], const void *secret, size_t secret_len,
             const void *data, size_t len)
{
	struct sv_hmac_key key;
	struct sv_hmac hmac;

	sv_hmac_key_init(&key, secret, secret_len);
	sv_hmac_init(&hmac, &key);
	sv_hmac_update(&hmac, data, len);
	sv_hmac_final(&hmac, mac);
	sv_hmac_key_wipe(&key);
}
