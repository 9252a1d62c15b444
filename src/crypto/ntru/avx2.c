/* The optimised methods on 256-bit registers. */
#include "crypto/ntru/kernels.h"

#if defined(__x86_64__)

#include <immintrin.h>

#define KERNEL static inline __attribute__((target("avx2,bmi,bmi2")))

KERNEL __m256i load(const uint16_t *from)
{
	return _mm256_loadu_si256((const __m256i *)from);
}

/* VPMADDWD takes two columns at once, and a pair of coefficients is broadcast by the load unit
 * alone. Its sums are 32 bits wide, so even and odd outputs gather apart. */
KERNEL void multiply_48(uint16_t *restrict out, const uint16_t *matrix, const uint16_t *vector)
{
	__m256i sums[3][2] = { { { 0 } } };

	/* Unrolled, gcc would compute every product first and spill them all. */
#pragma GCC unroll 1
	for (size_t j = 0; j < 16; j += 2) {
		__m256i pairs[3];

#pragma GCC unroll 3
		for (size_t block = 0; block < 3; block++)
			pairs[block] =
				_mm256_broadcastd_epi32(_mm_loadu_si32(vector + 16 * block + j));
#pragma GCC unroll 10
		for (size_t k = 0; k < 10; k++) {
			size_t diagonal = k / 2, odd = k % 2;
			__m256i entries = load(matrix + 16 * diagonal + j + odd);

#pragma GCC unroll 3
			for (size_t i = 0; i < 3; i++)
				if (diagonal - i < 3)
					sums[i][odd] = _mm256_add_epi32(
						sums[i][odd],
						_mm256_madd_epi16(entries, pairs[diagonal - i]));
		}
	}
#pragma GCC unroll 3
	for (size_t i = 0; i < 3; i++)
		_mm256_storeu_si256(
			(__m256i *)out + i,
			_mm256_blend_epi16(sums[i][0], _mm256_slli_epi32(sums[i][1], 16), 0xaa));
}

#include "crypto/ntru/multiply_template.h"

typedef __m256i slice;

enum {
	SLICES = 3,
	LANES = 4,
};

KERNEL slice shift_up(slice bits)
{
	return _mm256_sllv_epi64(_mm256_permute4x64_epi64(bits, _MM_SHUFFLE(2, 1, 0, 3)),
	                         _mm256_setr_epi64x(1, 0, 0, 0));
}

KERNEL slice shift_down(slice bits)
{
	return _mm256_srlv_epi64(_mm256_permute4x64_epi64(bits, _MM_SHUFFLE(0, 3, 2, 1)),
	                         _mm256_setr_epi64x(0, 0, 0, 1));
}

KERNEL slice spread(uint64_t mask)
{
	return _mm256_set1_epi64x((long long)mask);
}

KERNEL uint64_t lowest_bit(slice bits)
{
	return (uint64_t)_mm256_cvtsi256_si32(bits) & 1;
}

#include "crypto/ntru/invert_template.h"

typedef __m256i row;

KERNEL void order_rows(row *a, row *b)
{
	row low = _mm256_min_epi32(*a, *b);

	*b = _mm256_max_epi32(*a, *b);
	*a = low;
}

/* Word i of the result is word i ^ pattern. */
KERNEL __attribute__((always_inline)) row exchange_words(row words, unsigned pattern)
{
	if (pattern == 1)
		return _mm256_shuffle_epi32(words, _MM_SHUFFLE(2, 3, 0, 1));
	if (pattern == 2)
		return _mm256_shuffle_epi32(words, _MM_SHUFFLE(1, 0, 3, 2));
	words = _mm256_shuffle_epi32(words, _MM_SHUFFLE(0, 1, 2, 3));
	return pattern == 3 ? words : _mm256_permute4x64_epi64(words, _MM_SHUFFLE(1, 0, 3, 2));
}

/* Word i comes from `earlier` if i < i ^ pattern. */
KERNEL __attribute__((always_inline)) row pick_words(row earlier, row later, unsigned pattern)
{
	if (pattern == 1)
		return _mm256_blend_epi32(earlier, later, 0xaa);
	if (pattern <= 3)
		return _mm256_blend_epi32(earlier, later, 0xcc);
	return _mm256_blend_epi32(earlier, later, 0xf0);
}

KERNEL __attribute__((always_inline)) void order_across(row *a, row *b, unsigned pattern)
{
	row low = *a, high = exchange_words(*b, pattern);

	order_rows(&low, &high);
	*b = exchange_words(pick_words(high, low, pattern), pattern);
	*a = pick_words(low, high, pattern);
}

#include "crypto/ntru/sort_template.h"

const struct sv_ntru_kernel sv_ntru_avx2 = {
	.kernel = { .name = "avx2", .needs = SV_CPU_AVX2, .constant_time = true },
	.multiply = multiply,
	.invert_mod_2 = invert_mod_2,
	.invert_mod_3 = invert_mod_3,
	.sort = sort,
	.keccak = sv_keccak_bmi,
};

#endif
