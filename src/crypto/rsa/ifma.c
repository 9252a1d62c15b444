/* Both powers of the CRT at once, on AVX-512's 52-bit multipliers. Even lanes hold the digits of
 * one number and odd lanes those of the other, so two 1024-bit numbers fill five registers exactly.
 *
 * The digits hold at least two bits more than the modulus. Products of numbers below twice the
 * modulus then stay below twice the modulus, and nothing is subtracted until the end. */
#include "crypto/rsa/modular.h"

#ifdef RSA_X86_KERNELS

#include <immintrin.h>

#define TARGET __attribute__((target("avx512f,avx512dq,avx512vl,avx512bw,avx512ifma,bmi2")))
#define INLINE static inline __attribute__((always_inline)) TARGET

/* The constant bound makes clang unroll this whole, and so keep the vectors in registers. */
#define EACH_VECTOR(k, digits)                                                                     \
	_Pragma("GCC unroll 10") for (size_t k = 0; (k) < MAX_VECTORS;                             \
	                              (k)++) if (4 * (k) < (digits))

#define REPEAT_DIGIT(vector, index) _mm512_shuffle_i64x2(vector, vector, 0x55 * (index))
#define DIGIT_MASK (((sv_limb)1 << DIGIT_BITS) - 1)

enum {
	DIGIT_BITS = 52,
	BAND_DIGITS = 10,
	MAX_BANDS = 4, /* longer primes would not fit in the registers */
	MAX_DIGITS = MAX_BANDS * BAND_DIGITS,
	MAX_VECTORS = MAX_DIGITS / 4,
	RUN_VECTORS = MAX_VECTORS / 2, /* whose lanes fit in the bits of one word */
};

union pair {
	__m512i vectors[MAX_VECTORS];
	__m128i both[MAX_DIGITS];
	sv_limb digits[MAX_DIGITS][2];
};

struct moduli {
	union pair value;
	__m512i minus_inverse;
};

typedef void pair_product(union pair *product, const union pair *a, const union pair *b,
                          const struct moduli *moduli);

/* The lanes that a carry reaches, among those in `own`: one addition ripples it through them. */
INLINE uint64_t ripple(uint64_t entering, uint64_t full, uint64_t own)
{
	full |= ~own;
	return (((entering & own) + full) ^ full) & own;
}

/* Passes on carries of one bit through up to RUN_VECTORS. Two come in, and two are returned. */
INLINE uint64_t settle(__m512i *out, const __m512i *sum, size_t count, uint64_t entering)
{
	const __m512i mask = _mm512_set1_epi64(DIGIT_MASK);
	const uint64_t even = UINT64_MAX / 3;
	uint64_t full = 0;

	EACH_VECTOR(k, 4 * count)
	{
		entering |= (uint64_t)_mm512_cmpgt_epu64_mask(sum[k], mask) << (8 * k + 2);
		full |= (uint64_t)_mm512_cmpeq_epu64_mask(sum[k], mask) << 8 * k;
	}
	uint64_t reached = ripple(entering, full, even) | ripple(entering, full, ~even);

	EACH_VECTOR(k, 4 * count)
	{
		out[k] = _mm512_mask_sub_epi64(sum[k], (__mmask8)(reached >> 8 * k), sum[k], mask) &
		         mask;
	}
	return reached >> 8 * count;
}

/* Brings every digit back to 52 bits. After one round of carries, those left are single bits. */
INLINE void normalise(union pair *out, __m512i *sum, size_t digits)
{
	size_t count = (digits + 3) / 4;
	__m512i below = _mm512_setzero_si512();

	EACH_VECTOR(k, digits)
	{
		__m512i carries = _mm512_srli_epi64(sum[k], DIGIT_BITS);

		sum[k] = (sum[k] & _mm512_set1_epi64(DIGIT_MASK)) +
		         _mm512_alignr_epi64(carries, below, 6);
		below = carries;
	}
	uint64_t leaving = settle(out->vectors, sum, SV_MIN(count, RUN_VECTORS), 0);

	if (count > RUN_VECTORS)
		settle(out->vectors + RUN_VECTORS, sum + RUN_VECTORS, count - RUN_VECTORS, leaving);
}

/* One digit of b and one of the quotient at a time. Each quotient digit waits for the lowest digit
 * of the sum, so that is kept apart, repeated in all lanes, and need not wait for the shift. */
INLINE void multiply(union pair *product, const union pair *a, const union pair *b,
                     const struct moduli *moduli, size_t digits)
{
	const __m512i zero = _mm512_setzero_si512(), *n = moduli->value.vectors;
	const __m512i n_0 = REPEAT_DIGIT(n[0], 0), n_1 = REPEAT_DIGIT(n[0], 1);
	__m512i sum[MAX_VECTORS + 1], next[MAX_VECTORS];
	__m512i factor = _mm512_broadcast_i32x4(b->both[0]);

	sum[(digits + 3) / 4] = zero;
	EACH_VECTOR(k, digits)
	{
		sum[k] = _mm512_madd52lo_epu64(zero, a->vectors[k], factor);
	}
	__m512i lowest = REPEAT_DIGIT(sum[0], 0);

	for (size_t i = 1; i <= digits; i++) {
		__m512i following = i < digits ? _mm512_broadcast_i32x4(b->both[i]) : zero;
		__m512i quotient = _mm512_madd52lo_epu64(zero, lowest, moduli->minus_inverse);
		/* The quotient will round the lowest digit up to a multiple of 2^52. */
		__m512i carry =
			_mm512_srli_epi64(lowest + _mm512_set1_epi64(DIGIT_MASK), DIGIT_BITS);

		EACH_VECTOR(k, digits)
		{
			next[k] = _mm512_madd52hi_epu64(zero, a->vectors[k], factor);
			next[k] = _mm512_madd52lo_epu64(next[k], a->vectors[k], following);
		}
		__m512i low = _mm512_madd52lo_epu64(REPEAT_DIGIT(sum[0], 1), n_1, quotient);
		__m512i high = _mm512_madd52hi_epu64(REPEAT_DIGIT(next[0], 0), n_0, quotient);

		lowest = low + (high + carry);
		EACH_VECTOR(k, digits)
		{
			next[k] = _mm512_madd52hi_epu64(next[k], n[k], quotient);
			sum[k] = _mm512_madd52lo_epu64(sum[k], n[k], quotient);
		}
		EACH_VECTOR(k, digits)
		{
			sum[k] = _mm512_alignr_epi64(sum[k + 1], sum[k], 2) + next[k];
		}
		factor = following;
	}
	sum[0] = _mm512_mask_blend_epi64(3, sum[0], lowest);
	normalise(product, sum, digits);
}

#define DEFINE_PRODUCT(bands)                                                                      \
	static TARGET void multiply_##bands(union pair *product, const union pair *a,              \
	                                    const union pair *b, const struct moduli *moduli)      \
	{                                                                                          \
		multiply(product, a, b, moduli, (size_t)(bands)*BAND_DIGITS);                      \
	}

DEFINE_PRODUCT(1)
DEFINE_PRODUCT(2)
DEFINE_PRODUCT(3)
DEFINE_PRODUCT(4)

/* Reads the whole table, and keeps each number's entry for its exponent's window at `bit`. */
static TARGET void look_up(union pair *entry, const union pair *table, const struct sv_power *pair,
                           size_t bit, size_t digits)
{
	size_t limbs = pair->modulus->limbs;
	__m512i wanted = _mm512_broadcast_i32x4(_mm_set_epi64x(
		(long long)sv_number_bits(pair[1].exponent, limbs, bit, RSA_WINDOW_BITS),
		(long long)sv_number_bits(pair[0].exponent, limbs, bit, RSA_WINDOW_BITS)));
	__m512i masks[RSA_WINDOW_ENTRIES];

	for (int i = 0; i < RSA_WINDOW_ENTRIES; i++)
		masks[i] = _mm512_movm_epi64(_mm512_cmpeq_epi64_mask(wanted, _mm512_set1_epi64(i)));
	/* The compiler must not know that these are masks, or it might load only what they pick. */
	__asm__("" : : "r"(masks) : "memory");
	for (size_t k = 0; 4 * k < digits; k++) {
		__m512i even = _mm512_setzero_si512(), odd = even;

#pragma GCC unroll 16
		for (size_t i = 0; i < RSA_WINDOW_ENTRIES; i += 2) {
			even |= table[i].vectors[k] & masks[i];
			odd |= table[i + 1].vectors[k] & masks[i + 1];
		}
		entry->vectors[k] = even | odd;
	}
}

static void split(union pair *pair, size_t side, const sv_limb *a, size_t limbs)
{
	for (size_t i = 0; i * DIGIT_BITS < limbs * SV_LIMB_BITS; i++)
		pair->digits[i][side] = sv_number_bits(a, limbs, i * DIGIT_BITS, DIGIT_BITS);
}

/* The number is below R. */
static void join(sv_limb *a, size_t limbs, const union pair *pair, size_t side)
{
	sv_double_limb pending = 0;

	for (size_t i = 0, digit = 0, bits = 0; i < limbs; i++) {
		for (; bits < SV_LIMB_BITS; bits += DIGIT_BITS)
			pending |= (sv_double_limb)pair->digits[digit++][side] << bits;
		a[i] = (sv_limb)pending;
		pending >>= SV_LIMB_BITS;
		bits -= SV_LIMB_BITS;
	}
}

/* Fills one side of the moduli, and of the table's first two entries. Here the Montgomery factor is
 * 2^(52 digits), a few bits more than R. */
static void enter(const struct sv_rsa_kernel *kernel, struct moduli *moduli, union pair *table,
                  const struct sv_power *power, size_t side)
{
	const struct sv_modulus *modulus = power->modulus;
	size_t limbs = modulus->limbs, bands = limbs / SV_BAND_LIMBS;
	sv_limb number[MAX_BANDS * SV_BAND_LIMBS];

	split(&moduli->value, side, modulus->value, limbs);
	sv_number_set(number, (sv_limb)1 << bands * (BAND_DIGITS * DIGIT_BITS - SV_BAND_BITS),
	              limbs);
	sv_mod_enter(kernel, number, number, modulus);
	split(&table[0], side, number, limbs);
	sv_mod_multiply(kernel, number, number, power->value, modulus);
	split(&table[1], side, number, limbs);
}

static TARGET void raise_in_lanes(const struct sv_rsa_kernel *kernel, const struct sv_power *pair,
                                  pair_product *product)
{
	size_t limbs = pair->modulus->limbs, digits = limbs / SV_BAND_LIMBS * BAND_DIGITS;
	size_t bit = (limbs * SV_LIMB_BITS - 1) / RSA_WINDOW_BITS * RSA_WINDOW_BITS;
	union pair table[RSA_WINDOW_ENTRIES], value, entry;
	struct moduli moduli = { .minus_inverse = _mm512_broadcast_i32x4(_mm_set_epi64x(
					 (long long)pair[1].modulus->minus_inverse,
					 (long long)pair[0].modulus->minus_inverse)) };

	__builtin_memset(table, 0, 2 * sizeof *table);
	for (size_t side = 0; side < 2; side++)
		enter(kernel, &moduli, table, &pair[side], side);
	for (size_t i = 2; i < RSA_WINDOW_ENTRIES; i++)
		product(&table[i], &table[i / 2], &table[i - i / 2], &moduli);
	look_up(&value, table, pair, bit, digits);
	while (bit > 0) {
		bit -= RSA_WINDOW_BITS;
		look_up(&entry, table, pair, bit, digits);
		for (size_t i = 0; i < RSA_WINDOW_BITS; i++)
			product(&value, &value, &value, &moduli);
		product(&value, &value, &entry, &moduli);
	}
	/* The product with a plain 1 is the plain power, and at most the modulus. */
	entry = (union pair){ .digits = { { 1, 1 } } };
	product(&value, &value, &entry, &moduli);
	for (size_t side = 0; side < 2; side++) {
		join(pair[side].value, limbs, &value, side);
		sv_mod_enter(kernel, pair[side].value, pair[side].value, pair[side].modulus);
	}
}

static void raise_pair(const struct sv_rsa_kernel *kernel, const struct sv_power pair[static 2])
{
	static pair_product *const products[MAX_BANDS] = { multiply_1, multiply_2, multiply_3,
		                                           multiply_4 };
	size_t bands = pair->modulus->limbs / SV_BAND_LIMBS;

	if (bands <= MAX_BANDS)
		raise_in_lanes(kernel, pair, products[bands - 1]);
	else
		sv_rsa_raise_by_windows(kernel, pair);
}

const struct sv_rsa_kernel sv_rsa_ifma = {
	.kernel = { .name = "ifma",
	            .needs = SV_CPU_ADX | SV_CPU_AVX512 | SV_CPU_IFMA,
	            .constant_time = true },
	.multiply = sv_rsa_adx_multiply,
	.square = sv_rsa_adx_square,
	.raise_pair = raise_pair,
};

#endif
