/* The key encapsulation mechanism ML-KEM-768 (FIPS 203). The caller supplies all randomness.
 * Every function selects the kernel itself, runs in constant time, never allocates or blocks, may
 * be called from any thread, and wipes the stack that it used (under 32 KB). Freestanding. */
#pragma once

#include "crypto/kernel.h"

enum {
	SV_MLKEM_SEED_BYTES = 64, /* d, then z */
	SV_MLKEM_PUBLIC_BYTES = 1184,
	SV_MLKEM_SECRET_BYTES = 2400,
	SV_MLKEM_COINS_BYTES = 32,
	SV_MLKEM_CIPHERTEXT_BYTES = 1088,
	SV_MLKEM_SHARED_BYTES = 32,
};

extern const struct sv_kernel *const sv_mlkem_kernels[];

/* The seed is as secret as the secret key, and is the form in which to store it. */
void sv_mlkem_keygen(uint8_t public_key[static SV_MLKEM_PUBLIC_BYTES],
                     uint8_t secret_key[static SV_MLKEM_SECRET_BYTES],
                     const uint8_t seed[static SV_MLKEM_SEED_BYTES]);

/* `coins` are fresh random bytes, as secret as the result. Returns false, with both outputs
 * zeroed, for a key that fails sv_mlkem_public_key_valid(). */
SV_MUST_USE bool sv_mlkem_encaps(uint8_t ciphertext[static SV_MLKEM_CIPHERTEXT_BYTES],
                                 uint8_t shared[static SV_MLKEM_SHARED_BYTES],
                                 const uint8_t public_key[static SV_MLKEM_PUBLIC_BYTES],
                                 const uint8_t coins[static SV_MLKEM_COINS_BYTES]);

/* A damaged ciphertext yields an unrelated secret, not an error (implicit rejection). The key is
 * one that sv_mlkem_keygen() made or sv_mlkem_secret_key_valid() passed. */
void sv_mlkem_decaps(uint8_t shared[static SV_MLKEM_SHARED_BYTES],
                     const uint8_t ciphertext[static SV_MLKEM_CIPHERTEXT_BYTES],
                     const uint8_t secret_key[static SV_MLKEM_SECRET_BYTES]);

/* The standard's input checks: the modulus check (section 7.2) and the hash check (7.3). */
bool sv_mlkem_public_key_valid(const uint8_t public_key[static SV_MLKEM_PUBLIC_BYTES]);
bool sv_mlkem_secret_key_valid(const uint8_t secret_key[static SV_MLKEM_SECRET_BYTES]);
