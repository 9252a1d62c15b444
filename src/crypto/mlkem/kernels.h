/* What the ML-KEM kernels differ in. The scheme around them is shared. */
#pragma once

#include "crypto/keccak/sponge.h"
#include "crypto/mlkem/mlkem.h"

enum {
	MLKEM_N = 256,
	MLKEM_Q = 3329,
	MLKEM_K = 3,
	MLKEM_Q_BITS = 12,
	MLKEM_Q_INVERSE = -3327, /* mod 2^16 */
	MLKEM_NOISE_BYTES = 128,
};

/* Coefficients in the standard's order, each any representative mod q within the stated bound. */
struct sv_mlkem_poly {
	_Alignas(32) int16_t at[MLKEM_N];
};

struct sv_mlkem_kernel {
	struct sv_kernel kernel;
	sv_keccak_permutation *keccak, *keccak_four; /* the second may be NULL */
	/* SampleNTT on `len` public bytes, a multiple of 24. False if they were too few. */
	bool (*sample_uniform)(struct sv_mlkem_poly *a, const uint8_t *bytes, size_t len);
	/* SamplePolyCBD with eta = 2. */
	void (*sample_noise)(struct sv_mlkem_poly *a, const uint8_t *bytes);
	/* From within q to within 8q. */
	void (*ntt)(struct sv_mlkem_poly *a);
	/* From anything to within 2q. */
	void (*inverse_ntt)(struct sv_mlkem_poly *a);
	/* The inner product of K transforms within 2^12 and K within 8q. It is within q. */
	void (*dot)(struct sv_mlkem_poly *restrict product, const struct sv_mlkem_poly *a,
	            const struct sv_mlkem_poly *b);
	/* ByteEncode and ByteDecode of 1, 4, 10 or 12 bits. Under 12 they compress and decompress.
	 * At 12, decoding does not reduce. */
	void (*encode)(uint8_t *bytes, const struct sv_mlkem_poly *a, unsigned bits);
	void (*decode)(struct sv_mlkem_poly *a, const uint8_t *bytes, unsigned bits);
};

extern const struct sv_mlkem_kernel sv_mlkem_reference, sv_mlkem_portable, sv_mlkem_avx2,
	sv_mlkem_avx512, sv_mlkem_neon;

/* 2^15 factor / q, to the nearest: what Barrett's multiplication needs beside a constant. */
#define MLKEM_OVER_Q(factor)                                                                       \
	(((factor)*65536 + ((factor) < 0 ? -MLKEM_Q : MLKEM_Q)) / (2 * MLKEM_Q))

struct sv_mlkem_roots {
	_Alignas(32) int16_t root[MLKEM_N / 2], over_q[MLKEM_N / 2];
};

extern const struct sv_mlkem_roots sv_mlkem_forward, sv_mlkem_inverse, sv_mlkem_moduli;

/* The operations of mlkem.h on a given kernel, for firmware that links only one. */
void sv_mlkem_keygen_with(const struct sv_mlkem_kernel *kernel, uint8_t *public_key,
                          uint8_t *secret_key, const uint8_t *seed);
SV_MUST_USE bool sv_mlkem_encaps_with(const struct sv_mlkem_kernel *kernel, uint8_t *ciphertext,
                                      uint8_t *shared, const uint8_t *public_key,
                                      const uint8_t *coins);
void sv_mlkem_decaps_with(const struct sv_mlkem_kernel *kernel, uint8_t *shared,
                          const uint8_t *ciphertext, const uint8_t *secret_key);
