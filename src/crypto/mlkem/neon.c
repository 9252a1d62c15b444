/* The optimised methods on Arm64's 128-bit registers. Keccak stays in the general ones, where a
 * rotation is free: without the SHA-3 extension it takes a vector two instructions. */
#include "crypto/arm64.h"
#include "crypto/mlkem/pack.h"

#if defined(__AARCH64EL__)

#define TARGET
#define LANE_BITS 3

typedef int16x8_t lanes;

#define load vld1q_s16
#define store vst1q_s16
#define scale vqrdmulhq_s16

SV_FLAT lanes spread(int value)
{
	return vdupq_n_s16((int16_t)value);
}

SV_FLAT lanes repeat(const int16_t *from, size_t count)
{
	uint32_t two;

	if (count == 2) {
		__builtin_memcpy(&two, from, sizeof two);
		return (lanes)vdupq_n_u32(two);
	}
	return count == 1   ? vld1q_dup_s16(from)
	       : count == 4 ? vcombine_s16(vld1_s16(from), vld1_s16(from))
	                    : load(from);
}

SV_FLAT void zip(lanes *a, lanes *b)
{
	lanes low = vzip1q_s16(*a, *b);

	*b = vzip2q_s16(*a, *b);
	*a = low;
}

SV_FLAT void unzip(lanes *a, lanes *b)
{
	lanes evens = vuzp1q_s16(*a, *b);

	*b = vuzp2q_s16(*a, *b);
	*a = evens;
}

/* Unsigned, since it wraps. */
SV_FLAT lanes low_product(lanes a, lanes b)
{
	return (lanes)((uint16x8_t)a * (uint16x8_t)b);
}

SV_FLAT lanes less_q_times(lanes a, lanes b, lanes t)
{
	return vmlsq_s16(low_product(a, b), t, spread(MLKEM_Q));
}

/* Both high halves come doubled, and the subtraction halves them. */
SV_FLAT lanes montgomery(lanes a, lanes b)
{
	lanes t = low_product(a, low_product(b, spread(MLKEM_Q_INVERSE)));

	return vhsubq_s16(vqdmulhq_s16(a, b), vqdmulhq_s16(t, spread(MLKEM_Q)));
}

#include "crypto/mlkem/poly_template.h"

const struct sv_mlkem_kernel sv_mlkem_neon = {
	.kernel = { .name = "neon", .needs = SV_CPU_NEON, .constant_time = true },
	.keccak = sv_keccak_portable,
	OPTIMISED_METHODS,
};

#endif
