/* Unsigned integers as arrays of limbs, lowest first. Lengths are public; values never steer a
 * branch or an index. */
#pragma once

#include "base/base.h"

#if defined(__SIZEOF_INT128__)
typedef uint64_t sv_limb;
__extension__ typedef unsigned __int128 sv_double_limb;
#else
typedef uint32_t sv_limb;
typedef uint64_t sv_double_limb;
#endif

enum {
	SV_LIMB_BITS = 8 * sizeof(sv_limb),
	SV_RSA_MAX_BITS = 16384,
	SV_MAX_LIMBS = SV_RSA_MAX_BITS / SV_LIMB_BITS,
	SV_BAND_BITS = 512, /* moduli are padded to whole bands, so kernels need no ragged ends */
	SV_BAND_LIMBS = SV_BAND_BITS / SV_LIMB_BITS,
};

/* An odd modulus, prepared for Montgomery arithmetic with R = 2^(limbs * SV_LIMB_BITS). */
struct sv_modulus {
	size_t limbs;
	sv_limb minus_inverse; /* of value[0] */
	sv_limb value[SV_MAX_LIMBS];
	sv_limb r_squared[SV_MAX_LIMBS];
};

/* To and from `len` big-endian bytes, which must fit in the limbs. */
void sv_number_load(sv_limb *a, size_t limbs, const uint8_t *bytes, size_t len);
void sv_number_store(uint8_t *bytes, size_t len, const sv_limb *a);

/* These return the carry or the borrow. The result may be the same array as an operand. */
sv_limb sv_number_add(sv_limb *sum, const sv_limb *a, const sv_limb *b, size_t limbs);
sv_limb sv_number_subtract(sv_limb *difference, const sv_limb *a, const sv_limb *b, size_t limbs);
sv_limb sv_number_add_multiple(sv_limb *sum, const sv_limb *a, sv_limb factor, size_t limbs);

/* Conditions are masks: all ones for true, zero for false. */
sv_limb sv_limb_is_zero(sv_limb a);
sv_limb sv_number_equal(const sv_limb *a, const sv_limb *b, size_t limbs);
sv_limb sv_number_less(const sv_limb *a, const sv_limb *b, size_t limbs);
void sv_number_copy_if(sv_limb *to, const sv_limb *from, sv_limb condition, size_t limbs);

/* For a condition that may be known, and so branched on. */
bool sv_reveal(sv_limb condition);

/* The `count` bits, fewer than a limb has, from bit `first` up. Those beyond the end are zero. */
sv_limb sv_number_bits(const sv_limb *a, size_t limbs, size_t first, unsigned count);

/* Mod 2^SV_LIMB_BITS. */
sv_limb sv_limb_inverse(sv_limb odd);

static inline void sv_number_copy(sv_limb *to, const sv_limb *from, size_t limbs)
{
	__builtin_memcpy(to, from, limbs * sizeof *to);
}

static inline void sv_number_set(sv_limb *a, sv_limb value, size_t limbs)
{
	__builtin_memset(a, 0, limbs * sizeof *a);
	a[0] = value;
}

/* The limbs of the whole bands that hold so many bits. */
static inline size_t sv_limbs_for(size_t bits)
{
	return (bits + SV_BAND_BITS - 1) / SV_BAND_BITS * SV_BAND_LIMBS;
}
