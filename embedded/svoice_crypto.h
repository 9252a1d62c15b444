/* svoice's ciphers for firmware: link with libsvoice-crypto.a, which needs only memcpy,
 * memset and the compiler's own support library. Link with --gc-sections to keep only what you use.
 *
 * Nothing here allocates, blocks or has state of its own. The structures are opaque plain data: you
 * may copy them, and should svoice_wipe() them. Only `init`, `update` and `final` write to them.
 * Data may have any alignment. `out` is either `in` or apart from it.
 * All but svoice_aes128_table runs in constant time. None of the ciphers authenticates. */
#ifndef SVOICE_CRYPTO_H
#define SVOICE_CRYPTO_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Zeroes secrets in a way that the compiler cannot drop. */
void svoice_wipe(void *secret, size_t len);

/* Compares in a time that depends only on `len`: for MACs. */
__attribute__((warn_unused_result)) bool svoice_equal(const void *a, const void *b, size_t len);

/* ---- AES (FIPS 197), bit-sliced ---- */

struct svoice_aes {
#if defined(__SSE2__) || defined(__ARM_NEON)
	uint64_t opaque[242];
#else
	uint64_t opaque[62];
#endif
};

/* `secret_len` is 16, 24 or 32; any other traps. */
void svoice_aes_init(struct svoice_aes *key, const uint8_t *secret, size_t secret_len);

/* Encrypts or decrypts any length. `counter` is the first counter block, a public, big-endian
 * number. Never use a counter value twice under one key. */
void svoice_aes_ctr(const struct svoice_aes *key, uint8_t *out, const uint8_t *in, size_t len,
                    const uint8_t counter[16]);

/* `len` is a multiple of 16: padding is the caller's business. */
void svoice_aes_cbc_encrypt(const struct svoice_aes *key, uint8_t *out, const uint8_t *in,
                            size_t len, const uint8_t iv[16]);
void svoice_aes_cbc_decrypt(const struct svoice_aes *key, uint8_t *out, const uint8_t *in,
                            size_t len, const uint8_t iv[16]);

/* ---- AES-128-CTR from a table, on the Cortex-M3 and M4 ---- */

/* Several times faster than svoice_aes, but it indexes a table by secrets. That takes constant time
 * only where every read of the table costs the same: in SRAM, or in flash with no cache. Unaligned
 * data needs the core's default of not trapping on it. */
#if defined(__ARM_ARCH_7M__) || defined(__ARM_ARCH_7EM__)
#define SVOICE_HAS_AES128_TABLE 1

struct svoice_aes128_table {
	uint32_t opaque[44];
};

void svoice_aes128_table_init(struct svoice_aes128_table *key, const uint8_t secret[16]);

/* As svoice_aes_ctr(). */
void svoice_aes128_table_ctr(const struct svoice_aes128_table *key, uint8_t *out, const uint8_t *in,
                             size_t len, const uint8_t counter[16]);
#endif

/* ---- SHA-256 (FIPS 180-4) and HMAC (RFC 2104). `final` wipes the state. ---- */

struct svoice_sha256 {
	uint64_t opaque[14];
};

void svoice_sha256_init(struct svoice_sha256 *hash);
void svoice_sha256_update(struct svoice_sha256 *hash, const void *data, size_t len);
void svoice_sha256_final(struct svoice_sha256 *hash, uint8_t digest[32]);

struct svoice_hmac {
	uint64_t opaque[18];
};

/* Takes a secret of any length. For many MACs under one, do this once and copy the result. */
void svoice_hmac_init(struct svoice_hmac *hmac, const void *secret, size_t secret_len);
void svoice_hmac_update(struct svoice_hmac *hmac, const void *data, size_t len);
void svoice_hmac_final(struct svoice_hmac *hmac, uint8_t mac[32]);

/* ---- ML-KEM-768 (FIPS 203). Each function takes 16 KB of stack, which it wipes. ---- */

#define SVOICE_MLKEM_SEED_BYTES 64
#define SVOICE_MLKEM_PUBLIC_BYTES 1184
#define SVOICE_MLKEM_SECRET_BYTES 2400
#define SVOICE_MLKEM_CIPHERTEXT_BYTES 1088

/* `seed` is random and secret: d, then z. Store that, rather than the secret key. */
void svoice_mlkem_keygen(uint8_t public_key[SVOICE_MLKEM_PUBLIC_BYTES],
                         uint8_t secret_key[SVOICE_MLKEM_SECRET_BYTES],
                         const uint8_t seed[SVOICE_MLKEM_SEED_BYTES]);

/* `coins` are fresh, random and secret. Returns false, with zeros for output, if the key fails the
 * standard's check. */
__attribute__((warn_unused_result)) bool
svoice_mlkem_encaps(uint8_t ciphertext[SVOICE_MLKEM_CIPHERTEXT_BYTES], uint8_t shared[32],
                    const uint8_t public_key[SVOICE_MLKEM_PUBLIC_BYTES], const uint8_t coins[32]);

/* A damaged ciphertext yields an unrelated secret, not an error. */
void svoice_mlkem_decaps(uint8_t shared[32],
                         const uint8_t ciphertext[SVOICE_MLKEM_CIPHERTEXT_BYTES],
                         const uint8_t secret_key[SVOICE_MLKEM_SECRET_BYTES]);

/* ---- SPEEDY-r-192, bit-sliced. It is not standardised: use it for study, not for secrets. ---- */

struct svoice_speedy {
	uint64_t opaque[26];
};

/* `rounds` is 5, 6 or 7; any other traps. */
void svoice_speedy_init(struct svoice_speedy *key, const uint8_t secret[24], unsigned rounds);

/* Whole blocks of 24 bytes, each on its own. */
void svoice_speedy_encrypt(const struct svoice_speedy *key, uint8_t *out, const uint8_t *in,
                           size_t blocks);
void svoice_speedy_decrypt(const struct svoice_speedy *key, uint8_t *out, const uint8_t *in,
                           size_t blocks);

/* Encrypts or decrypts any length. Block n of the key stream, counting from 0, is the encryption of
 * `nonce` followed by n in 8 bytes, big-endian. Never use a nonce twice under one key. */
void svoice_speedy_ctr(const struct svoice_speedy *key, uint8_t *out, const uint8_t *in, size_t len,
                       const uint8_t nonce[16]);

#ifdef __cplusplus
}
#endif

#endif
