/* SPEEDY bit-sliced within a block, after Kim, Eum, Sim and Seo (Mathematics 2022, 10(22), 4236):
 * each of the six columns fills a 32-bit word, so the S-box is a circuit and the linear layers are
 * rotations. A kernel includes this after defining `word`, as uint32_t or a vector of them with a
 * block in each lane, and SLICED_TARGET, as its functions' attributes.
 *
 * Row i sits 3i mod 32 bits from the top of its word, not i bits as in the paper. Rotations work
 * in either order, and this one is far cheaper to reach: see slice(). */
#pragma once

#include "crypto/speedy/kernels.h"

#define SLICED_INLINE SLICED_TARGET static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 6")

enum {
	ROW = 3
}; /* bits from one row to the next */

/* Either a block's six columns, or its bytes "dealt": of bytes 8k to 8k + 7, word 2k holds the
 * even ones and word 2k + 1 the odd ones, first byte on top. */
struct state {
	word w[6];
};

#include "crypto/speedy/sbox.h"

SLICED_INLINE word rotate_left(word x, unsigned bits)
{
	return x << (bits & 31) | x >> (-bits & 31);
}

/* Exchanges the bits of `a` under `mask` with the bits `shift` places higher in `b`. */
SLICED_INLINE void swap_bits(word *a, word *b, unsigned shift, uint32_t mask)
{
	word difference = (*a ^ *b >> shift) & mask;

	*a ^= difference;
	*b ^= difference << shift;
}

/* Takes w[0], w[2] and w[4] as 96 bits and gives word c those whose index is c mod 3. Each bit
 * keeps its place in the word, since 3 and 32 are coprime. This is its own inverse. */
SLICED_INLINE void sort_by_thirds(word *w)
{
	swap_bits(&w[2], &w[4], 0, 0x92492492);
	swap_bits(&w[0], &w[2], 0, 0x49249249);
	swap_bits(&w[0], &w[4], 0, 0x24924924);
}

/* From dealt bytes to columns. Bit 6i + j of the block is in row i and column j: first even bits
 * are parted from odd, which leaves it at index 3i + j / 2, and then each half is sorted. */
SLICED_INLINE struct state slice(struct state s)
{
	UNROLLED
	for (unsigned j = 0; j < 6; j += 2) {
		swap_bits(&s.w[j], &s.w[j + 1], 4, 0x0f0f0f0f);
		swap_bits(&s.w[j], &s.w[j + 1], 2, 0x33333333);
		swap_bits(&s.w[j], &s.w[j + 1], 1, 0x55555555);
	}
	sort_by_thirds(&s.w[0]);
	sort_by_thirds(&s.w[1]);
	UNROLLED
	for (unsigned j = 0; j < 6; j++)
		s.w[j] = rotate_left(s.w[j], j / 2);
	return s;
}

SLICED_INLINE struct state unslice(struct state s)
{
	UNROLLED
	for (unsigned j = 0; j < 6; j++)
		s.w[j] = rotate_left(s.w[j], -(j / 2));
	sort_by_thirds(&s.w[0]);
	sort_by_thirds(&s.w[1]);
	UNROLLED
	for (unsigned j = 0; j < 6; j += 2) {
		swap_bits(&s.w[j], &s.w[j + 1], 1, 0x55555555);
		swap_bits(&s.w[j], &s.w[j + 1], 2, 0x33333333);
		swap_bits(&s.w[j], &s.w[j + 1], 4, 0x0f0f0f0f);
	}
	return s;
}

/* The sum of a column moved up by 0, 1, 5, 9, 15, 21 and 26 rows. */
SLICED_INLINE word mix_column(word x)
{
	word pair = x ^ rotate_left(x, 5 * ROW);

	return pair ^ rotate_left(pair, 21 * ROW) ^ rotate_left(x, ROW) ^ rotate_left(x, 9 * ROW) ^
	       rotate_left(x, 15 * ROW);
}

/* The inverse has 19 terms. This chain, found by search, sums them in 7 steps, a row too low. */
SLICED_INLINE word unmix_column_low(word x)
{
	word a = x ^ rotate_left(x, 19) ^ rotate_left(x, 12);
	word b = a ^ rotate_left(a, 27);
	word c = b ^ rotate_left(b, 3);

	return c ^ rotate_left(c, 18) ^ rotate_left(b, 2) ^ rotate_left(x, 31);
}

SLICED_INLINE struct state add_round_key(struct state s, const uint32_t *round_key)
{
	UNROLLED
	for (unsigned j = 0; j < 6; j++)
		s.w[j] ^= round_key[j];
	return s;
}

/* Both of these take and give dealt bytes. */
SLICED_INLINE struct state encrypt_dealt(const struct sv_speedy *key, struct state s)
{
	const uint32_t(*round_key)[6] = key->round_keys, (*last)[6] = round_key + key->rounds;

	s = add_round_key(slice(s), *round_key);
	for (;;) {
		s = sub_box(s);
		UNROLLED
		for (unsigned j = 0; j < 6; j++)
			s.w[j] = rotate_left(s.w[j], j * ROW);
		s = sub_box(s);
		if (++round_key == last)
			return unslice(add_round_key(s, *round_key));
		UNROLLED
		for (unsigned j = 0; j < 6; j++)
			s.w[j] = rotate_left(mix_column(s.w[j]), j * ROW);
		s = add_round_key(s, *round_key);
	}
}

SLICED_INLINE struct state decrypt_dealt(const struct sv_speedy *key, struct state s)
{
	const uint32_t(*round_key)[6] = key->round_keys + key->rounds;

	s = add_round_key(slice(s), *round_key);
	for (;;) {
		s = inverse_sub_box(s);
		UNROLLED
		for (unsigned j = 0; j < 6; j++)
			s.w[j] = rotate_left(s.w[j], -j * ROW);
		s = add_round_key(inverse_sub_box(s), *--round_key);
		if (round_key == key->round_keys)
			return unslice(s);
		UNROLLED
		for (unsigned j = 0; j < 6; j++)
			s.w[j] = rotate_left(unmix_column_low(s.w[j]), (1 - j) * ROW);
	}
}
