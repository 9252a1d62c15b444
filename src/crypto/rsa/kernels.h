/* What the RSA kernels differ in. Keys, padding, blinding and the CRT around them are shared. */
#pragma once

#include "crypto/rsa/rsa.h"

/* Without the second macro limbs have 32 bits, which is how to test those on x86-64. */
#if defined(__x86_64__) && defined(__SIZEOF_INT128__)
#define RSA_X86_KERNELS
#endif

enum {
	RSA_MAX_PRIME_LIMBS = SV_MAX_LIMBS / 2,
	RSA_WINDOW_BITS = 5,
	RSA_WINDOW_ENTRIES = 1 << RSA_WINDOW_BITS,
	RSA_STACK_BYTES = 96 * 1024,
};

/* `value` is in Montgomery form and below the modulus, before and after. The exponent is secret and
 * as long as the modulus, which has at most RSA_MAX_PRIME_LIMBS. */
struct sv_power {
	sv_limb *value;
	const sv_limb *exponent;
	const struct sv_modulus *modulus;
};

/* A library that does whole operations its own way. Inputs are known to be below the modulus. */
struct sv_rsa_peer {
	bool (*generate)(struct sv_rsa_private *key, size_t bits);
	bool (*public_op)(const struct sv_rsa_public *key, uint8_t *out, const uint8_t *in);
	bool (*private_op)(const struct sv_rsa_private *key, uint8_t *out, const uint8_t *in);
};

/* A row has either the three functions or a peer. */
struct sv_rsa_kernel {
	struct sv_kernel kernel;
	/* a * b / R, reduced only so far that it is below R; if either operand is below the
	 * modulus, it is below twice the modulus too. The result may be the same array as an
	 * operand. */
	void (*multiply)(sv_limb *product, const sv_limb *a, const sv_limb *b,
	                 const struct sv_modulus *modulus);
	void (*square)(sv_limb *result, const sv_limb *a, const struct sv_modulus *modulus);
	/* Two powers whose moduli have equally many limbs, which a kernel may run side by side. */
	void (*raise_pair)(const struct sv_rsa_kernel *kernel,
	                   const struct sv_power pair[static 2]);
	const struct sv_rsa_peer *peer;
};

extern const struct sv_rsa_kernel sv_rsa_reference, sv_rsa_portable, sv_rsa_adx, sv_rsa_ifma,
	sv_rsa_openssl;

/* The selected row's peer, or NULL if it is one of ours. */
const struct sv_rsa_peer *sv_rsa_selected_peer(void);

/* The selected row, or the default if that is a peer. */
const struct sv_rsa_kernel *sv_rsa_arithmetic(void);

/* A raise_pair() on the kernel's own multiply() and square(), with fixed windows. */
void sv_rsa_raise_by_windows(const struct sv_rsa_kernel *kernel,
                             const struct sv_power pair[static 2]);

void sv_rsa_adx_multiply(sv_limb *product, const sv_limb *a, const sv_limb *b,
                         const struct sv_modulus *modulus);
void sv_rsa_adx_square(sv_limb *result, const sv_limb *a, const struct sv_modulus *modulus);
