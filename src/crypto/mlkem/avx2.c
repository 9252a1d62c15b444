/* The optimised methods on 256-bit registers, with four-way Keccak. AVX-512 speeds up only that. */
#include "crypto/mlkem/kernels.h"
#include "crypto/unroll.h"

#if defined(__x86_64__)

#include <immintrin.h>

#define TARGET __attribute__((target("avx2,bmi,bmi2,popcnt")))
#define LANE_BITS 4
#define OP(name, ...) ((lanes)_mm256_##name(__VA_ARGS__))
#define OP2(name, a, b) OP(name, (__m256i)(a), (__m256i)(b))

typedef int16_t lanes __attribute__((vector_size(32)));

TARGET SV_FLAT lanes load(const int16_t *from)
{
	return OP(loadu_si256, (const void *)from);
}

TARGET SV_FLAT void store(int16_t *to, lanes a)
{
	_mm256_storeu_si256((void *)to, (__m256i)a);
}

TARGET SV_FLAT lanes spread(int value)
{
	return OP(set1_epi16, (int16_t)value);
}

/* Hidden from gcc, which would turn a multiplication by it into a chain of shifts and additions. */
TARGET SV_FLAT lanes spread_whole(int value)
{
	lanes all = spread(value);

	__asm__("" : "+x"(all));
	return all;
}

TARGET SV_FLAT lanes repeat(const void *from, size_t count)
{
	return count == 1   ? OP(broadcastw_epi16, _mm_loadu_si16(from))
	       : count == 2 ? OP(broadcastd_epi32, _mm_loadu_si32(from))
	       : count == 4 ? OP(broadcastq_epi64, _mm_loadu_si64(from))
	       : count == 8 ? OP(broadcastsi128_si256, _mm_loadu_si128(from))
	                    : load(from);
}

TARGET SV_FLAT void exchange_halves(lanes *a, lanes *b)
{
	lanes lows = OP(permute2x128_si256, (__m256i)*a, (__m256i)*b, 0x20);

	*b = OP(permute2x128_si256, (__m256i)*a, (__m256i)*b, 0x31);
	*a = lows;
}

TARGET SV_FLAT void zip(lanes *a, lanes *b)
{
	lanes low = OP2(unpacklo_epi16, *a, *b);

	*b = OP2(unpackhi_epi16, *a, *b);
	*a = low;
	exchange_halves(a, b);
}

TARGET SV_FLAT void unzip(lanes *a, lanes *b)
{
	const __m256i evens_first = _mm256_broadcastsi128_si256(
		_mm_setr_epi8(0, 1, 4, 5, 8, 9, 12, 13, 2, 3, 6, 7, 10, 11, 14, 15));

	exchange_halves(a, b);
	lanes first = OP2(shuffle_epi8, *a, evens_first),
	      second = OP2(shuffle_epi8, *b, evens_first);

	*a = OP2(unpacklo_epi64, first, second);
	*b = OP2(unpackhi_epi64, first, second);
}

TARGET SV_FLAT lanes scale(lanes a, lanes b)
{
	return OP2(mulhrs_epi16, a, b);
}

TARGET SV_FLAT lanes less_q_times(lanes a, lanes b, lanes t)
{
	return OP2(sub_epi16, OP2(mullo_epi16, a, b), OP2(mullo_epi16, t, spread_whole(MLKEM_Q)));
}

TARGET SV_FLAT lanes montgomery(lanes a, lanes b)
{
	lanes t = OP2(mullo_epi16, a, OP2(mullo_epi16, b, spread_whole(MLKEM_Q_INVERSE)));

	return OP2(mulhi_epi16, a, b) - OP2(mulhi_epi16, t, spread(MLKEM_Q));
}

#define SIXTEEN(F)                                                                                 \
	F(0), F(1), F(2), F(3), F(4), F(5), F(6), F(7), F(8), F(9), F(10), F(11), F(12), F(13),    \
		F(14), F(15)

/* Each lane takes the two bytes that hold its number, and shifts it to the top and back. */
TARGET SV_FLAT lanes unpacked(const uint8_t *bytes, unsigned bits)
{
	unsigned upper = bits > 8 ? 2 * bits - 16 : 0; /* where the upper half's load starts */
	lanes both = bits > 8 ? OP(loadu2_m128i, (const void *)(bytes + upper), (const void *)bytes)
	                      : repeat(bytes, bits);

#define PLACE(i) (int16_t)(((i)*bits / 8 - (i) / 8 * upper) * 0x101 + 0x100)
#define FACTOR(i) (int16_t)(1 << (16 - bits - (i)*bits % 8))
	both = OP2(shuffle_epi8, both, ((lanes){ SIXTEEN(PLACE) }));
	return OP(srli_epi16, (__m256i)OP2(mullo_epi16, both, ((lanes){ SIXTEEN(FACTOR) })),
	          16 - (int)bits);
}

TARGET SV_FLAT void unpack(int16_t *numbers, const uint8_t *bytes, unsigned bits)
{
	store(numbers, unpacked(bytes, bits));
}

/* Joins twos, then fours, which fill whole bytes, and closes the gaps between those. */
TARGET SV_FLAT void pack(uint8_t *bytes, const int16_t *numbers, unsigned bits)
{
	if (bits == 1) {
		__m256i tops = _mm256_slli_epi16((__m256i)load(numbers), 15);
		int all = _mm_movemask_epi8(_mm_packs_epi16(_mm256_castsi256_si128(tops),
		                                            _mm256_extracti128_si256(tops, 1)));

		__builtin_memcpy(bytes, &all, 2);
		return;
	}
	int gap = 32 - 2 * (int)bits, half = (int)bits / 2;
	__m256i twos =
		_mm256_madd_epi16((__m256i)load(numbers), _mm256_set1_epi32(1 << (16 + bits) | 1));
	__m256i fours = _mm256_srli_epi64(_mm256_sllv_epi32(twos, _mm256_set1_epi64x(gap)), gap);

#define SOURCE(i) (char)((i) < half ? (i) : (i) + 8 - half)
	__m256i eights =
		_mm256_shuffle_epi8(fours, _mm256_setr_epi8(SIXTEEN(SOURCE), SIXTEEN(SOURCE)));
	__m128i low = _mm256_castsi256_si128(eights), high = _mm256_extracti128_si256(eights, 1);

	__builtin_memcpy(bytes, &low, bits > 8 ? sizeof low : bits);
	__builtin_memcpy(bytes + bits, &high, bits);
}

/* Of each four candidates, a shuffle chosen by their four verdicts moves those kept to the front.
 */
TARGET static bool sample_uniform(struct sv_mlkem_poly *a, const uint8_t *bytes, size_t len)
{
#define KEEP(verdicts, i, rest)                                                                    \
	((verdicts) >> (i)&1 ? (rest) << 16 | (0x100 + 0x202 * (i)) : (rest))
#define SHUFFLE(v) KEEP(v, 0, KEEP(v, 1, KEEP(v, 2, KEEP(v, 3, 0ULL))))
	static const uint64_t shuffles[16] = { SIXTEEN(SHUFFLE) };
	int16_t kept[MLKEM_N + 16];
	size_t count = 0;

	for (size_t at = 0; at < len && count < MLKEM_N; at += 24) {
		int16_t candidates[16];
		lanes all = unpacked(bytes + at, MLKEM_Q_BITS), fits = all < spread(MLKEM_Q);
		unsigned verdicts =
			(unsigned)_mm256_movemask_epi8((__m256i)OP2(packs_epi16, fits, fits));

		store(candidates, all);
		SV_UNROLLED
		for (size_t i = 0; i < 4; i++) {
			unsigned four = verdicts >> (i / 2 * 16 + i % 2 * 4) & 15;

			_mm_storeu_si64(kept + count,
			                _mm_shuffle_epi8(_mm_loadu_si64(candidates + 4 * i),
			                                 _mm_loadu_si64(&shuffles[four])));
			count += (size_t)__builtin_popcount(four);
		}
	}
	for (size_t i = 0; i < MLKEM_N; i += 16)
		store(a->at + i, load(kept + i));
	return count >= MLKEM_N;
}

#include "crypto/mlkem/poly_template.h"

const struct sv_mlkem_kernel sv_mlkem_avx2 = {
	.kernel = { .name = "avx2", .needs = SV_CPU_AVX2, .constant_time = true },
	.keccak = sv_keccak_bmi,
	.keccak_four = sv_keccak_four_avx2,
	OPTIMISED_METHODS,
};

const struct sv_mlkem_kernel sv_mlkem_avx512 = {
	.kernel = { .name = "avx512", .needs = SV_CPU_AVX2 | SV_CPU_AVX512, .constant_time = true },
	.keccak = sv_keccak_bmi,
	.keccak_four = sv_keccak_four_avx512,
	OPTIMISED_METHODS,
};

#endif
