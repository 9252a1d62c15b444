/* The optimised methods in plain C, for any processor. */
#include "crypto/ntru/kernels.h"

#define KERNEL static inline

KERNEL void multiply_48(uint16_t *restrict out, const uint16_t *matrix, const uint16_t *vector)
{
	/* Compilers map this type to SIMD registers where there are any. */
	typedef uint16_t eight __attribute__((vector_size(16)));
	eight sums[6] = { { 0 } };

	for (size_t j = 0; j < 48; j++) {
#pragma GCC unroll 6
		for (size_t i = 0; i < 6; i++) {
			eight column;

			__builtin_memcpy(&column, matrix + 8 * i + j, sizeof column);
			sums[i] += column * vector[j];
		}
	}
#pragma GCC unroll 6
	for (size_t i = 0; i < 6; i++)
		__builtin_memcpy(out + 8 * i, &sums[i], sizeof sums[i]);
}

#include "crypto/ntru/multiply_template.h"

typedef uint64_t slice;

enum {
	SLICES = 11,
	LANES = 1,
};

KERNEL slice shift_up(slice bits)
{
	return bits << 1;
}

KERNEL slice shift_down(slice bits)
{
	return bits >> 1;
}

KERNEL slice spread(uint64_t mask)
{
	return mask;
}

KERNEL uint64_t lowest_bit(slice bits)
{
	return bits & 1;
}

#include "crypto/ntru/invert_template.h"

typedef struct {
	int32_t at[8];
} row;

KERNEL void order_rows(row *restrict a, row *restrict b)
{
	for (size_t i = 0; i < 8; i++)
		sv_ntru_order(&a->at[i], &b->at[i]);
}

KERNEL __attribute__((always_inline)) void order_across(row *a, row *b, unsigned pattern)
{
#pragma GCC unroll 8
	for (unsigned i = 0; i < 8; i++) {
		if (i < (i ^ pattern))
			sv_ntru_order(&a->at[i], &b->at[i ^ pattern]);
		else if (a != b)
			sv_ntru_order(&b->at[i ^ pattern], &a->at[i]);
	}
}

#include "crypto/ntru/sort_template.h"

const struct sv_ntru_kernel sv_ntru_portable = {
	.kernel = { .name = "portable", .constant_time = true },
	.multiply = multiply,
	.invert_mod_2 = invert_mod_2,
	.invert_mod_3 = invert_mod_3,
	.sort = sort,
	.keccak = sv_keccak_portable,
};
