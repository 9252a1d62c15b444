/* GHASH with carry-less multiplication, for any width of x86 vector (see aes/x86_vector.h).
 *
 * Blocks are hashed with their bytes reversed and the key is multiplied by x, which turns GHASH
 * into POLYVAL (RFC 8452, appendix A), whose reduction is two multiplications. Many blocks share
 * one reduction, each being multiplied by its own power of the key. */
#pragma once

#include "crypto/aes/x86_rounds.h"
#include "crypto/gcm/kernels.h"

/* The vectors that share a reduction: with their sums, all that sixteen registers hold. */
#define BATCH 8
#define BATCH_BYTES (BATCH * VECTOR_BYTES)

#define MULTIPLY(a, b, halves) WIDE(clmulepi64_epi128)(a, b, halves)
#define POLYNOMIAL _mm_set_epi64x((long long)0xc200000000000000, 1)

/* A sum of products before reduction. */
struct product {
	vector low, middle, high;
};

/* Powers are kept highest first and followed by zeros, so a vector can be loaded at any. */
X86 const void *power(const struct sv_gcm_key *key, size_t exponent)
{
	return key->powers[SV_GCM_POWERS - exponent];
}

X86 vector swap_halves(vector value)
{
	return WIDE(shuffle_epi32)(value, 0x4e);
}

X86 void add_product(struct product *sum, vector a, vector b)
{
	sum->low ^= MULTIPLY(a, b, 0x00);
	sum->middle ^= MULTIPLY(a, b, 0x01) ^ MULTIPLY(a, b, 0x10);
	sum->high ^= MULTIPLY(a, b, 0x11);
}

/* Adds two products to a sum, in one instruction where there is ternary logic. */
#define ADD_TWO(sum, first, second)                                                                \
	do {                                                                                       \
		(sum) = xor_three(sum, first, second);                                             \
		SV_PIN(sum);                                                                       \
	} while (0)

/* Karatsuba's three multiplications for four, on two vectors in a row, of which `a` has the higher
 * powers. reduce_karatsuba() ends a sum of these. */
X86 void add_karatsuba(struct product *sum, vector a, vector b, const struct sv_gcm_key *key,
                       size_t exponent)
{
	const uint64_t(*folded)[2] = key->folded_powers + SV_GCM_POWERS - exponent;
	vector powers_a = load(power(key, exponent)), powers_b = load(power(key, exponent - LANES));

	ADD_TWO(sum->low, MULTIPLY(a, powers_a, 0x00), MULTIPLY(b, powers_b, 0x00));
	ADD_TWO(sum->high, MULTIPLY(a, powers_a, 0x11), MULTIPLY(b, powers_b, 0x11));
	vector both = WIDE(unpacklo_epi64)(a, b) ^ WIDE(unpackhi_epi64)(a, b);

	ADD_TWO(sum->middle, MULTIPLY(both, load(folded), 0x00),
	        MULTIPLY(both, load(folded + LANES), 0x01));
}

/* `high` plus `low` over x^64. */
X86 vector fold(vector high, vector low)
{
	return xor_three(high, swap_halves(low), MULTIPLY(low, repeat(POLYNOMIAL), 0x10));
}

X86 vector reduce_lanes(struct product sum)
{
	return fold(sum.high, fold(sum.middle, sum.low));
}

X86 __m128i reduce(struct product sum)
{
	return sum_lanes(reduce_lanes(sum));
}

X86 __m128i reduce_karatsuba(struct product sum)
{
	sum.middle ^= sum.low ^ sum.high;
	return reduce(sum);
}

X86 vector multiply_lanes(vector a, vector b)
{
	struct product product = { 0 };

	add_product(&product, a, b);
	return reduce_lanes(product);
}

/* The hash of any number of bytes, padded with zeros. */
TARGET static __m128i absorb(const struct sv_gcm_key *key, const uint8_t *data, size_t len)
{
	__m128i hash = _mm_setzero_si128();

	for (size_t step; len; data += step, len -= step) {
		struct product sum = { 0 };
		vector carried = widen(hash);

		step = SV_MIN(len, BATCH_BYTES);
		for (size_t at = 0; at < step; at += VECTOR_BYTES) {
			vector blocks = step - at < VECTOR_BYTES ? load_part(data + at, step - at)
			                                         : load(data + at);

			add_product(&sum, reverse_lanes(blocks) ^ carried,
			            load(power(key, (step - at + 15) / SV_AES_BLOCK)));
			carried = (vector){ 0 };
		}
		hash = reduce(sum);
	}
	return hash;
}

X86 __m128i times_x(__m128i value)
{
	__m128i tops = _mm_shuffle_epi32(_mm_srai_epi32(value, 31), 0xd3);

	/* The top bit of the low half carries into the high; that of the high half is reduced. */
	return _mm_add_epi64(value, value) ^ (tops & (POLYNOMIAL | _mm_set_epi64x(1, 0)));
}

/* Each pass doubles the number of powers that are known. */
TARGET static void prepare(struct sv_gcm_key *key, const uint8_t *hash_key)
{
	uint64_t(*end)[2] = key->powers + SV_GCM_POWERS;

	store(end, (vector){ 0 });
	store_block(end - 1, times_x(reverse_block(load_block(hash_key))));
	for (size_t known = 1; known < SV_MAX(BATCH * LANES, 16); known *= 2) {
		vector highest = repeat(load_block(end - known));

		for (size_t done = 0; done < known; done += LANES) {
			uint64_t(*from)[2] = end - known + done;
			vector powers = multiply_lanes(load(from), highest);

			if (known < LANES)
				store_part((uint8_t *)(from - known), powers, known * SV_AES_BLOCK);
			else
				store(from - known, powers);
		}
	}
	for (size_t i = SV_GCM_POWERS - BATCH * LANES; i < SV_GCM_POWERS; i += LANES)
		store(key->folded_powers[i],
		      load(key->powers[i]) ^ swap_halves(load(key->powers[i])));
	for (size_t i = SV_GCM_POWERS - SV_MAX(BATCH * LANES, 16); i <= SV_GCM_POWERS; i += LANES)
		store(key->shifted_powers[i], fold((vector){ 0 }, load(key->powers[i])));
}
