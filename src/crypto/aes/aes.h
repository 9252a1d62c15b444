/* AES-128, -192 and -256 (FIPS 197) in CBC, CTR and 128-EEA2. None of these modes authenticates.
 *
 * A key is plain data: it may be copied, and threads may share it, since only init and wipe write
 * to it. `out` is either `in` or apart from it, at any alignment. Our kernels never allocate. */
#pragma once

#include "crypto/kernel.h"

#define SV_AES_BLOCK 16
#define SV_AES_ROUNDS_MAX 14

/* Where the baseline has 128-bit vectors, bit-sliced round keys are as wide. */
#if defined(__SSE2__) || (defined(__ARM_NEON) && !defined(__ARM_BIG_ENDIAN))
#define SV_AES_HAS_VECTORS 1
#else
#define SV_AES_HAS_VECTORS 0
#endif

struct sv_aes_key {
	union { /* each kernel fills in the form that it wants */
		struct {
			uint8_t encrypt[SV_AES_ROUNDS_MAX + 1][SV_AES_BLOCK];
			uint8_t decrypt[SV_AES_ROUNDS_MAX + 1][SV_AES_BLOCK];
		} bytes;
		struct {
			uint32_t encrypt[SV_AES_ROUNDS_MAX + 1][4];
			uint32_t decrypt[SV_AES_ROUNDS_MAX + 1][4];
		} words;
		uint32_t planes[SV_AES_ROUNDS_MAX + 1][8][SV_AES_HAS_VECTORS ? 4 : 1];
	};
	const struct sv_aes_kernel *kernel;
	unsigned rounds; /* 10, 12 or 14 */
};

extern const struct sv_kernel *const sv_aes_kernels[];

/* Expands a secret of 16, 24 or 32 bytes for both directions, on the selected kernel. */
void sv_aes_init(struct sv_aes_key *key, const uint8_t *secret, size_t secret_len);

/* The same on a given row of sv_aes_kernels, which must run here. */
void sv_aes_init_with(struct sv_aes_key *key, const struct sv_kernel *kernel, const uint8_t *secret,
                      size_t secret_len);

void sv_aes_wipe(struct sv_aes_key *key);

void sv_aes_encrypt_block(const struct sv_aes_key *key, uint8_t out[static SV_AES_BLOCK],
                          const uint8_t in[static SV_AES_BLOCK]);
void sv_aes_decrypt_block(const struct sv_aes_key *key, uint8_t out[static SV_AES_BLOCK],
                          const uint8_t in[static SV_AES_BLOCK]);

/* `len` is a multiple of SV_AES_BLOCK: padding is the caller's business. */
void sv_aes_cbc_encrypt(const struct sv_aes_key *key, uint8_t *out, const uint8_t *in, size_t len,
                        const uint8_t iv[static SV_AES_BLOCK]);
void sv_aes_cbc_decrypt(const struct sv_aes_key *key, uint8_t *out, const uint8_t *in, size_t len,
                        const uint8_t iv[static SV_AES_BLOCK]);

/* Encrypts or decrypts any length. `counter` is the first counter block, a public, big-endian
 * number of 128 bits. */
void sv_aes_ctr(const struct sv_aes_key *key, uint8_t *out, const uint8_t *in, size_t len,
                const uint8_t counter[static SV_AES_BLOCK]);

/* 128-EEA2 (3GPP TS 33.401, B.1.3) on (bits + 7) / 8 bytes; spare bits in the last come out zero.
 * `bearer` is below 32 and `direction` below 2. */
void sv_aes_eea2(const struct sv_aes_key *key, uint8_t *out, const uint8_t *in, size_t bits,
                 uint32_t count, unsigned bearer, unsigned direction);
