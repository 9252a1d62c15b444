/* RSA with OAEP (RFC 8017; SHA-256 for both hashes) on our own Montgomery arithmetic.
 * Keys are plain structs that the caller owns, may copy, and wipes; operations do not change them,
 * so threads may share one. Every function selects the kernel itself, draws randomness from
 * libsodium and wipes its stack (under 128 KB). None allocates, except with the `openssl` kernel,
 * which also keeps a copy of each thread's last key until that thread ends. */
#pragma once

#include "crypto/kernel.h"
#include "crypto/rsa/number.h"

enum {
	SV_RSA_MIN_BITS = 1024, /* SV_RSA_MAX_BITS is 16384 */
	SV_RSA_MAX_BYTES = SV_RSA_MAX_BITS / 8,
	SV_RSA_MAX_EXPONENT_BYTES = 32,
	SV_RSA_OAEP_OVERHEAD = 66, /* a block holds `bytes` less this: 62 or 190 for 1024 or 2048 */
	SV_RSA_SEED_BYTES = 32,
};

struct sv_rsa_public {
	size_t bits;  /* of the modulus */
	size_t bytes; /* of the modulus and of a block. The rest is not for callers */
	struct sv_modulus n;
	sv_limb exponent[SV_RSA_MAX_EXPONENT_BYTES / sizeof(sv_limb)];
};

struct sv_rsa_private {
	struct sv_rsa_public public_key;
	struct sv_modulus primes[2];        /* p and q, with equally many limbs */
	sv_limb exponents[2][SV_MAX_LIMBS]; /* -d mod (prime - 1) */
	sv_limb q_inverse[SV_MAX_LIMBS];    /* mod p */
};

extern const struct sv_kernel *const sv_rsa_kernels[];

/* Makes a key with exponent 65537. `bits` is 1024 or 2048. The time varies: tens of milliseconds
 * for 2048 bits, now and then some hundreds, so keep it off the audio threads. */
void sv_rsa_generate(struct sv_rsa_private *key, size_t bits);

/* The same seed gives the same key with every kernel: for tests and benchmarks. OpenSSL takes no
 * seed, so here and in sv_rsa_multiply() the default kernel stands in for it. */
void sv_rsa_generate_from_seed(struct sv_rsa_private *key, size_t bits,
                               const uint8_t seed[static SV_RSA_SEED_BYTES]);

/* Writes the modulus as key->bytes big-endian bytes. */
void sv_rsa_export_modulus(uint8_t *modulus, const struct sv_rsa_public *key);

/* Takes a peer's modulus, with exponent 65537. Fails unless it is odd, within the size limits and
 * exactly 8 * len bits long. */
SV_MUST_USE bool sv_rsa_import_modulus(struct sv_rsa_public *key, const uint8_t *modulus,
                                       size_t len);

/* Writes one block of key->bytes. Fails only if the message does not fit. The label, which may be
 * NULL if empty, is bound to the block but not sent. */
SV_MUST_USE bool sv_rsa_encrypt(const struct sv_rsa_public *key, uint8_t *block,
                                const uint8_t *message, size_t message_len, const uint8_t *label,
                                size_t label_len);

/* Opens a block that holds a message of exactly `message_len` bytes: our formats know the length,
 * so it cannot leak. Every kind of failure looks alike, and zeroes `message`. */
SV_MUST_USE bool sv_rsa_decrypt(const struct sv_rsa_private *key, uint8_t *message,
                                size_t message_len, const uint8_t *block, size_t block_len,
                                const uint8_t *label, size_t label_len);

/* The bare operations on big-endian blocks, which may be the same buffer. Both fail if the input
 * is not below the modulus. The private one is blinded, and fails, with zeroes for output, if its
 * result does not encrypt back to the input. */
SV_MUST_USE bool sv_rsa_public_op(const struct sv_rsa_public *key, uint8_t *out, const uint8_t *in);
SV_MUST_USE bool sv_rsa_private_op(const struct sv_rsa_private *key, uint8_t *out,
                                   const uint8_t *in);

/* The hot function, for benchmarks and tests: a * b / R mod `modulus`, for a and b below it.
 * `product` may be either of them. It does not wipe. */
void sv_rsa_multiply(sv_limb *product, const sv_limb *a, const sv_limb *b,
                     const struct sv_modulus *modulus);
