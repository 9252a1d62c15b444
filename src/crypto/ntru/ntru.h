/* The NTRU key encapsulation mechanism, parameter set ntruhps2048677 (NIST round 3).
 * Every function selects the kernel itself, runs in constant time, never allocates or blocks, may
 * be called from any thread, and wipes the stack that it used (under 64 KB). None can fail. */
#pragma once

#include "crypto/kernel.h"

enum {
	SV_NTRU_PUBLIC_BYTES = 930,
	SV_NTRU_SECRET_BYTES = 1234,
	SV_NTRU_CIPHERTEXT_BYTES = 930,
	SV_NTRU_SHARED_BYTES = 32,
	SV_NTRU_ENCAPS_COINS = 3211,
	SV_NTRU_KEYGEN_COINS = 3211 + 32, /* the known answers draw these two parts separately */
};

extern const struct sv_kernel *const sv_ntru_kernels[];

/* These two draw their coins from libsodium. */
void sv_ntru_keygen(uint8_t public_key[static SV_NTRU_PUBLIC_BYTES],
                    uint8_t secret_key[static SV_NTRU_SECRET_BYTES]);
void sv_ntru_encaps(uint8_t ciphertext[static SV_NTRU_CIPHERTEXT_BYTES],
                    uint8_t shared[static SV_NTRU_SHARED_BYTES],
                    const uint8_t public_key[static SV_NTRU_PUBLIC_BYTES]);

/* A damaged ciphertext yields an unrelated secret, not an error (implicit rejection). */
void sv_ntru_decaps(uint8_t shared[static SV_NTRU_SHARED_BYTES],
                    const uint8_t ciphertext[static SV_NTRU_CIPHERTEXT_BYTES],
                    const uint8_t secret_key[static SV_NTRU_SECRET_BYTES]);

/* The same with the caller's random bytes, which are as secret as the result. */
void sv_ntru_keygen_from_coins(uint8_t public_key[static SV_NTRU_PUBLIC_BYTES],
                               uint8_t secret_key[static SV_NTRU_SECRET_BYTES],
                               const uint8_t coins[static SV_NTRU_KEYGEN_COINS]);
void sv_ntru_encaps_from_coins(uint8_t ciphertext[static SV_NTRU_CIPHERTEXT_BYTES],
                               uint8_t shared[static SV_NTRU_SHARED_BYTES],
                               const uint8_t public_key[static SV_NTRU_PUBLIC_BYTES],
                               const uint8_t coins[static SV_NTRU_ENCAPS_COINS]);

enum {
	SV_NTRU_N = 677,
	SV_NTRU_PADDED = 704,
};

/* Coefficients, lowest first. Those from SV_NTRU_N on are zero. */
struct sv_ntru_poly {
	_Alignas(32) uint16_t at[SV_NTRU_PADDED];
};

/* The hot function, for benchmarks and tests: a times b mod (2048, x^677 - 1). It does not wipe. */
void sv_ntru_multiply(struct sv_ntru_poly *product, const struct sv_ntru_poly *a,
                      const struct sv_ntru_poly *b);
