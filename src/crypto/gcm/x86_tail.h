/* The end of a GCM message, which for a voice packet is all of it: straight code for each length,
 * in which the tag's mask is enciphered with the text, and header, text and lengths share
 * one reduction. For any width of x86 vector (see aes/x86_vector.h). */
#pragma once

#include "crypto/gcm/x86_ghash.h"

#define ROUNDS 14

/* Tails differ in length by a step: a vector, or half of the widest. */
#define STEP_BYTES (LANES == 1 ? (size_t)16 : 32)
#if LANES == 2
#define TAIL_BYTES (4 * STEP_BYTES)
#define EACH_TAIL(X) X(0) X(1) X(2) X(3) X(4)
#else
#define TAIL_BYTES (8 * STEP_BYTES)
#define EACH_TAIL(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8)
#endif
#define TAIL (TAIL_BYTES / VECTOR_BYTES)

/* Ciphers `len` bytes, then writes the tag after `out`, or returns whether the one after `in` fits.
 * `counter`, `hash` and `lengths` have their bytes reversed. `hash` covers what came before, and
 * still has to be multiplied by the key `owed` times: once if it is simply a one-block header. */
#define TAIL_PARAMETERS                                                                            \
	const struct sv_gcm_key *key, uint8_t *out, const uint8_t *in, size_t len, size_t owed,    \
		__m128i counter, __m128i hash, __m128i lengths

/* What is hashed before the text and after it, with their powers of the key. */
struct ends {
	__m128i blocks[2], powers[2];
};

X86 void add_ends(struct product *sum, const struct ends *ends)
{
#if LANES == 1
	add_product(sum, ends->blocks[0], ends->powers[0]);
	add_product(sum, ends->blocks[1], ends->powers[1]);
#else
	add_product(sum, two_lanes(ends->blocks[0], ends->blocks[1]),
	            two_lanes(ends->powers[0], ends->powers[1]));
#endif
}

/* When the text fills only half of its last vector, the other half takes the tag's counter through
 * AES and the ends through GHASH, which saves a vector of each. Only the widest have the room. */
#if LANES == 4
#define with_upper_half(value, first, second)                                                      \
	_mm512_inserti64x4(value, _mm256_set_m128i(second, first), 1)
#define from_upper_half(value) _mm512_extracti32x4_epi32(value, 2)
#else
#define with_upper_half(value, first, second) (value)
#define from_upper_half(value) first_lane(value)
#endif

X86 bool is_authentic(__m128i tag, const uint8_t *received)
{
	__m128i difference = tag ^ load_block(received);

	return sv_gcm_tags_match((uint64_t)_mm_cvtsi128_si64(
		difference | _mm_unpackhi_epi64(difference, difference)));
}

/* Stores vector `index` of the `count` that hold `len` bytes. */
X86 void store_text(uint8_t *out, size_t len, vector text, size_t index, size_t count)
{
	size_t at = index * VECTOR_BYTES;

	if (index + 1 == count)
		store_part(out + at, text, len - at);
	else
		store(out + at, text);
}

/* An opener keeps the plaintext in its vectors until the tag has verified. */
X86 bool run_tail(TAIL_PARAMETERS, size_t steps, bool seals)
{
	const size_t count = (steps * STEP_BYTES + VECTOR_BYTES - 1) / VECTOR_BYTES;
	const bool shares = steps * STEP_BYTES % VECTOR_BYTES != 0;
	size_t exponent = (len + SV_AES_BLOCK - 1) / SV_AES_BLOCK + 1;
	struct ends ends = { { hash, lengths },
		             { load_block(power(key, exponent + owed)),
		               load_block(power(key, 1)) } };
	__m128i mask = reverse_block(_mm_blend_epi16(counter, _mm_cvtsi32_si128(1), 0x03)) ^
	               load_block(key->aes.bytes.encrypt[0]);
	vector counters = first_counters(counter), v[TAIL + 1];
	struct product sum = { 0 };

	start_counters(v, count, &counters, &key->aes);
	if (shares) {
		v[count - 1] = with_upper_half(v[count - 1], mask, mask);
	} else {
		v[count] = widen(mask);
		add_ends(&sum, &ends);
	}
	vector last_key = run_inner_rounds(v, count + !shares, &key->aes, ROUNDS, false);

	if (!shares)
		mask = first_lane(WIDE(aesenclast_epi128)(v[count], last_key));
	SV_UNROLLED
	for (size_t i = 0; i < count; i++) {
		size_t at = i * VECTOR_BYTES, part = len - at;
		bool is_last = i + 1 == count;
		vector input = is_last ? load_part(in + at, part) : load(in + at);
		vector output = WIDE(aesenclast_epi128)(v[i], last_key ^ input);
		vector text = is_last ? keep_part(output, part) : output;
		vector blocks = reverse_lanes(seals ? text : input);
		vector powers = load(power(key, exponent - i * LANES));

		if (seals)
			store_text(out, len, output, i, count);
		v[i] = output;
		if (is_last && shares) {
			mask = from_upper_half(output);
			blocks = with_upper_half(blocks, ends.blocks[0], ends.blocks[1]);
			powers = with_upper_half(powers, ends.powers[0], ends.powers[1]);
		}
		add_product(&sum, blocks, powers);
	}
	__m128i tag = reverse_block(reduce(sum)) ^ mask;

	if (seals) {
		store_block(out + len, tag);
		return true;
	}
	if (!is_authentic(tag, in + len))
		return false;
	SV_UNROLLED
	for (size_t i = 0; i < count; i++)
		store_text(out, len, v[i], i, count);
	return true;
}

/* As one function, these would have their common loads gathered at the top and then spilled. */
#define DEFINE_TAILS(steps)                                                                        \
	TARGET static void seal_tail_##steps(TAIL_PARAMETERS)                                      \
	{                                                                                          \
		run_tail(key, out, in, len, owed, counter, hash, lengths, steps, true);            \
	}                                                                                          \
	TARGET static bool open_tail_##steps(TAIL_PARAMETERS)                                      \
	{                                                                                          \
		return run_tail(key, out, in, len, owed, counter, hash, lengths, steps, false);    \
	}
#define LIST_SEAL_TAIL(steps) seal_tail_##steps,
#define LIST_OPEN_TAIL(steps) open_tail_##steps,

EACH_TAIL(DEFINE_TAILS)

/* By number of steps. */
static void (*const seal_tails[])(TAIL_PARAMETERS) = { EACH_TAIL(LIST_SEAL_TAIL) };
static bool (*const open_tails[])(TAIL_PARAMETERS) = { EACH_TAIL(LIST_OPEN_TAIL) };

X86 size_t steps_in(size_t len)
{
	return (len + STEP_BYTES - 1) / STEP_BYTES;
}
