/* The firmware interface. It names its kernels instead of choosing from the tables, so that the
 * linker can drop all the others. */
#include "svoice_crypto.h"

#include "crypto/aes/kernels.h"
#include "crypto/mlkem/kernels.h"
#include "crypto/sha256/hmac.h"
#include "crypto/sha256/kernels.h"
#include "crypto/speedy/kernels.h"

#define HOLDS(outer, inner)                                                                        \
	_Static_assert(sizeof(struct outer) >= sizeof(struct inner) &&                             \
	                       _Alignof(struct outer) >= _Alignof(struct inner),                   \
	               #outer " cannot hold " #inner)

HOLDS(svoice_aes, sv_aes_key);
HOLDS(svoice_sha256, sv_sha256);
HOLDS(svoice_hmac, sv_hmac);
HOLDS(svoice_speedy, sv_speedy);

#if defined(__OPTIMIZE_SIZE__)
#define SHA256_KERNEL (&sv_sha256_rolled.base)
#else
#define SHA256_KERNEL (&sv_sha256_portable.base)
#endif

#if defined(__AARCH64EL__)
#define MLKEM_KERNEL (&sv_mlkem_neon)
#else
#define MLKEM_KERNEL (&sv_mlkem_portable)
#endif

void svoice_wipe(void *secret, size_t len)
{
	sv_wipe(secret, len);
}

bool svoice_equal(const void *a, const void *b, size_t len)
{
	const volatile uint8_t *left = a, *right = b;
	uint32_t difference = 0;

	for (size_t i = 0; i < len; i++)
		difference |= (uint32_t)(left[i] ^ right[i]);
	return (difference - 1) >> 31;
}

void svoice_aes_init(struct svoice_aes *key, const uint8_t *secret, size_t secret_len)
{
	sv_aes_init_with((void *)key, &sv_aes_portable.base, secret, secret_len);
}

void svoice_aes_ctr(const struct svoice_aes *key, uint8_t *out, const uint8_t *in, size_t len,
                    const uint8_t counter[16])
{
	sv_aes_ctr((const void *)key, out, in, len, counter);
}

void svoice_aes_cbc_encrypt(const struct svoice_aes *key, uint8_t *out, const uint8_t *in,
                            size_t len, const uint8_t iv[16])
{
	sv_aes_cbc_encrypt((const void *)key, out, in, len, iv);
}

void svoice_aes_cbc_decrypt(const struct svoice_aes *key, uint8_t *out, const uint8_t *in,
                            size_t len, const uint8_t iv[16])
{
	sv_aes_cbc_decrypt((const void *)key, out, in, len, iv);
}

void svoice_sha256_init(struct svoice_sha256 *hash)
{
	sv_sha256_init_with((void *)hash, SHA256_KERNEL);
}

void svoice_sha256_update(struct svoice_sha256 *hash, const void *data, size_t len)
{
	sv_sha256_update((void *)hash, data, len);
}

void svoice_sha256_final(struct svoice_sha256 *hash, uint8_t digest[32])
{
	sv_sha256_final((void *)hash, digest);
}

void svoice_hmac_init(struct svoice_hmac *hmac, const void *secret, size_t secret_len)
{
	struct sv_hmac_key key;

	sv_hmac_key_init_with(&key, SHA256_KERNEL, secret, secret_len);
	sv_hmac_init((void *)hmac, &key);
	sv_hmac_key_wipe(&key);
}

void svoice_hmac_update(struct svoice_hmac *hmac, const void *data, size_t len)
{
	sv_hmac_update((void *)hmac, data, len);
}

void svoice_hmac_final(struct svoice_hmac *hmac, uint8_t mac[32])
{
	sv_hmac_final((void *)hmac, mac);
}

void svoice_mlkem_keygen(uint8_t public_key[SVOICE_MLKEM_PUBLIC_BYTES],
                         uint8_t secret_key[SVOICE_MLKEM_SECRET_BYTES],
                         const uint8_t seed[SVOICE_MLKEM_SEED_BYTES])
{
	sv_mlkem_keygen_with(MLKEM_KERNEL, public_key, secret_key, seed);
}

bool svoice_mlkem_encaps(uint8_t ciphertext[SVOICE_MLKEM_CIPHERTEXT_BYTES], uint8_t shared[32],
                         const uint8_t public_key[SVOICE_MLKEM_PUBLIC_BYTES],
                         const uint8_t coins[32])
{
	return sv_mlkem_encaps_with(MLKEM_KERNEL, ciphertext, shared, public_key, coins);
}

void svoice_mlkem_decaps(uint8_t shared[32],
                         const uint8_t ciphertext[SVOICE_MLKEM_CIPHERTEXT_BYTES],
                         const uint8_t secret_key[SVOICE_MLKEM_SECRET_BYTES])
{
	sv_mlkem_decaps_with(MLKEM_KERNEL, shared, ciphertext, secret_key);
}

void svoice_speedy_init(struct svoice_speedy *key, const uint8_t secret[24], unsigned rounds)
{
	sv_speedy_init_with((void *)key, &sv_speedy_portable.base, secret, rounds);
}

void svoice_speedy_encrypt(const struct svoice_speedy *key, uint8_t *out, const uint8_t *in,
                           size_t blocks)
{
	sv_speedy_encrypt((const void *)key, out, in, blocks);
}

void svoice_speedy_decrypt(const struct svoice_speedy *key, uint8_t *out, const uint8_t *in,
                           size_t blocks)
{
	sv_speedy_decrypt((const void *)key, out, in, blocks);
}

void svoice_speedy_ctr(const struct svoice_speedy *key, uint8_t *out, const uint8_t *in, size_t len,
                       const uint8_t nonce[16])
{
	sv_speedy_ctr((const void *)key, nonce, out, in, len);
}
