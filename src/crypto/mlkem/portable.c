/* The optimised methods in plain C, a coefficient at a time, for any processor. */
#include "crypto/mlkem/pack.h"

#define TARGET
#define LANE_BITS 0

typedef int32_t lanes;

SV_FLAT lanes load(const int16_t *from)
{
	return *from;
}

SV_FLAT void store(int16_t *to, lanes a)
{
	*to = (int16_t)a;
}

SV_FLAT lanes spread(int value)
{
	return value;
}

SV_FLAT lanes repeat(const int16_t *from, size_t count)
{
	(void)count;
	return *from;
}

#define zip(a, b) ((void)(a), (void)(b))
#define unzip zip

#if defined(__riscv) && !defined(__riscv_mul)
/* The compiler's own loop would branch on the factors. `b` fits 16 bits. */
SV_FLAT lanes shift_and_add(lanes a, lanes b)
{
	uint32_t sum = -((uint32_t)a << 15 & (uint32_t)(b >> 15));

	SV_UNROLLED
	for (unsigned bit = 0; bit < 15; bit++)
		sum += (uint32_t)a << bit & -((uint32_t)b >> bit & 1);
	return (lanes)sum;
}

__attribute__((noinline)) static lanes multiply_variables(lanes a, lanes b)
{
	return shift_and_add(a, b);
}

#define multiply(a, b) (__builtin_constant_p(b) ? shift_and_add(a, b) : multiply_variables(a, b))
#else
#define multiply(a, b) ((lanes)((uint32_t)(a) * (uint32_t)(b)))
#endif

SV_FLAT lanes scale(lanes a, lanes b)
{
	return (multiply(a, b) + (1 << 14)) >> 15;
}

SV_FLAT lanes less_q_times(lanes a, lanes b, lanes t)
{
	return multiply(a, b) - multiply(t, MLKEM_Q);
}

SV_FLAT lanes montgomery(lanes a, lanes b)
{
	return less_q_times(a, b, (int16_t)multiply(multiply(a, b), MLKEM_Q_INVERSE)) >> 16;
}

#include "crypto/mlkem/poly_template.h"

const struct sv_mlkem_kernel sv_mlkem_portable = {
	.kernel = { .name = "portable", .constant_time = true },
	.keccak = sv_keccak_portable,
	OPTIMISED_METHODS,
};
