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

SV_FLAT lanes scale(lanes a, lanes b)
{
	return (a * b + (1 << 14)) >> 15;
}

SV_FLAT lanes less_q_times(lanes a, lanes b, lanes t)
{
	return a * b - t * MLKEM_Q;
}

SV_FLAT lanes montgomery(lanes a, lanes b)
{
	return less_q_times(a, b, (int16_t)((uint32_t)(a * b) * (uint32_t)MLKEM_Q_INVERSE)) >> 16;
}

#include "crypto/mlkem/poly_template.h"

const struct sv_mlkem_kernel sv_mlkem_portable = {
	.kernel = { .name = "portable", .constant_time = true },
	.keccak = sv_keccak_portable,
	OPTIMISED_METHODS,
};
