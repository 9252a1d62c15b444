/* What the NTRU kernels differ in. The scheme around them is shared. */
#pragma once

#include "crypto/keccak/sponge.h"
#include "crypto/ntru/ntru.h"

enum {
	NTRU_Q_BITS = 11,
	NTRU_Q = 1 << NTRU_Q_BITS,
	NTRU_DEGREE = SV_NTRU_N - 1, /* of Phi = 1 + x + ... + x^676 */
	NTRU_DIVISION_STEPS = 2 * NTRU_DEGREE - 1,
};

/* Outputs may be the same objects as inputs. */
struct sv_ntru_kernel {
	struct sv_kernel kernel;
	/* As sv_ntru_multiply(). Inputs may have any bits above the eleventh. */
	void (*multiply)(struct sv_ntru_poly *product, const struct sv_ntru_poly *a,
	                 const struct sv_ntru_poly *b);
	/* Mod (2, Phi) and mod (3, Phi), of a polynomial so reduced. */
	void (*invert_mod_2)(struct sv_ntru_poly *a);
	void (*invert_mod_3)(struct sv_ntru_poly *a);
	/* Ascending, by a fixed network. */
	void (*sort)(int32_t words[static NTRU_DEGREE]);
	sv_keccak_permutation *keccak;
};

extern const struct sv_ntru_kernel sv_ntru_reference, sv_ntru_portable, sv_ntru_avx2;

/* Exact for all 16-bit values. A division instruction would take a time that depends on them. */
static inline uint16_t sv_ntru_third(uint16_t value)
{
	return (uint16_t)((uint32_t)value * 43691 >> 16) >> 1;
}

static inline uint16_t sv_ntru_mod_3(uint16_t value)
{
	return (uint16_t)(value - 3 * sv_ntru_third(value));
}

static inline void sv_ntru_clear_from(struct sv_ntru_poly *a, size_t first)
{
	__builtin_memset(a->at + first, 0, (SV_NTRU_PADDED - first) * sizeof a->at[0]);
}

/* Leaves the smaller in `low`. */
static inline void sv_ntru_order(int32_t *low, int32_t *high)
{
	uint32_t a = (uint32_t)*low, b = (uint32_t)*high, difference = b - a;
	uint32_t b_is_less = (difference ^ ((a ^ b) & (difference ^ b))) >> 31;
	uint32_t change = (a ^ b) & -b_is_less;

	*low = (int32_t)(a ^ change);
	*high = (int32_t)(b ^ change);
}
