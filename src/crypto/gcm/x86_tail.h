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

/* The text's first counter blocks, but for the nonce: 2, 3 and so on, big-endian. */
#define COUNTER(n)                                                                                 \
	{                                                                                          \
		0, 0, 0, (n) << 24                                                                 \
	}
#define FOUR_COUNTERS(n) COUNTER(n), COUNTER((n) + 1), COUNTER((n) + 2), COUNTER((n) + 3)
static _Alignas(64) const uint32_t early_counters[][4] = {
	FOUR_COUNTERS(2),  FOUR_COUNTERS(6),  FOUR_COUNTERS(10), FOUR_COUNTERS(14),
	FOUR_COUNTERS(18), FOUR_COUNTERS(22), FOUR_COUNTERS(26), FOUR_COUNTERS(30),
};

/* Ciphers `len` bytes, then writes the tag after `out`, or returns whether the one after `in` fits.
 * `nonce` is in every lane; `counters` go on from
 * early_counters. `hash` and `lengths` have their bytes reversed. `hash` covers what came before,
 * and still has to be multiplied by the key `owed` times: once if it is simply a one-block header.
 */
#define TAIL_PARAMETERS                                                                            \
	const struct sv_gcm_key *key, uint8_t *out, const uint8_t *in, size_t len, size_t owed,    \
		const uint32_t(*counters)[4], vector nonce, __m128i hash, __m128i lengths

/* The nonce's three words, whatever the fourth holds, plus a counter and the first round key. */
X86 vector first_round(const struct sv_gcm_key *key, vector nonce, vector counter)
{
	counter ^= repeat(load_block(key->aes.bytes.encrypt[0]));
	SV_PIN(counter); /* ready before the nonce */
	return counter ^ (nonce & repeat(_mm_setr_epi32(-1, -1, -1, 0)));
}

/* A tail is short, so the wait for its hash matters more than the work. The low half of a block is
 * multiplied by a power that has been folded beforehand, which leaves one fold of the two. */
struct factors {
	vector blocks, powers, shifted;
};

X86 struct factors with_powers(vector blocks, const struct sv_gcm_key *key, size_t exponent)
{
	return (struct factors){ blocks, load(power(key, exponent)),
		                 load(key->shifted_powers[SV_GCM_POWERS - exponent]) };
}

/* Their products plus `addend`, by lanes. The low words come first, since the fold waits for them.
 */
X86 vector hash_factors(const struct factors *f, size_t count, vector addend)
{
	vector low = { 0 }, high = addend;

	SV_UNROLLED
	for (size_t i = 0; i < count; i++) {
		vector a = MULTIPLY(f[i].blocks, f[i].shifted, 0x00),
		       b = MULTIPLY(f[i].blocks, f[i].powers, 0x01);

		low = xor_three(low, a, b);
		SV_PIN(low);
	}
	SV_UNROLLED
	for (size_t i = 0; i < count; i++)
		ADD_TWO(high, MULTIPLY(f[i].blocks, f[i].shifted, 0x10),
		        MULTIPLY(f[i].blocks, f[i].powers, 0x11));
	return fold(high, low);
}

/* What is hashed before the text and after it. Returns how many vectors that takes. */
X86 size_t make_ends(struct factors *ends, const struct sv_gcm_key *key, __m128i hash,
                     size_t exponent, __m128i lengths)
{
#if LANES == 1
	ends[0] = with_powers(hash, key, exponent);
	ends[1] = with_powers(lengths, key, 1);
	return 2;
#else
	size_t first = SV_GCM_POWERS - exponent, last = SV_GCM_POWERS - 1;

	*ends = (struct factors){ two_lanes(hash, lengths),
		                  two_lanes(load_block(key->powers[first]),
		                            load_block(key->powers[last])),
		                  two_lanes(load_block(key->shifted_powers[first]),
		                            load_block(key->shifted_powers[last])) };
	return 1;
#endif
}

/* When the text fills only half of its last vector, the other half takes the tag's counter through
 * AES and the ends through GHASH, which saves a vector of each. Only the widest have the room. */
#if LANES == 4
#define with_upper_half(value, other) _mm512_inserti64x4(value, _mm512_castsi512_si256(other), 1)
#define third_lane(value) _mm512_extracti32x4_epi32(value, 2)
#define only_third_lane(value) _mm512_maskz_mov_epi64(0x30, value)

/* The first `len` bytes of `text`, reversed for hashing, and `rest` in place of the others. */
X86 vector reverse_part(vector text, size_t len, vector rest)
{
	vector order = reverse_lanes(_mm512_set_epi64(
		0x3f3e3d3c3b3a3938, 0x3736353433323130, 0x2f2e2d2c2b2a2928, 0x2726252423222120,
		0x1f1e1d1c1b1a1918, 0x1716151413121110, 0x0f0e0d0c0b0a0908, 0x0706050403020100));

	return _mm512_mask_shuffle_epi8(
		rest, _mm512_cmplt_epu8_mask(order, _mm512_set1_epi8((char)len)), text, order);
}
#else
#define with_upper_half(value, other) (value)
#define third_lane(value) first_lane(value)
#define only_third_lane(value) (value)
#define reverse_part(text, len, rest) ((void)(rest), reverse_lanes(keep_part(text, len)))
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
	const vector zero = { 0 }, tag_counter = repeat(_mm_setr_epi32(0, 0, 0, 1 << 24));
	size_t exponent = (len + SV_AES_BLOCK - 1) / SV_AES_BLOCK + 1;
	struct factors factors[2 + TAIL], *ends = factors;
	vector v[TAIL + 1], mask = zero;

	SV_UNROLLED
	for (size_t i = 0; i < count; i++) {
		vector counter = load(counters + i * LANES);

		if (shares && i + 1 == count)
			counter = with_upper_half(counter, tag_counter);
		v[i] = first_round(key, nonce, counter);
	}
	v[count] = first_round(key, nonce, tag_counter);
	vector last_key = run_inner_rounds(v, count + !shares, &key->aes, ROUNDS, false);
	struct factors *texts = factors + make_ends(ends, key, hash, exponent + owed, lengths);

	if (!shares)
		mask = widen(first_lane(WIDE(aesenclast_epi128)(v[count], last_key)));
	SV_UNROLLED
	for (size_t i = 0; i < count; i++) {
		size_t at = i * VECTOR_BYTES, part = len - at;
		bool is_last = i + 1 == count;
		vector input = is_last ? load_part(in + at, part) : load(in + at);
		vector rest = shares ? with_upper_half(zero, ends->blocks) : zero;

		v[i] = WIDE(aesenclast_epi128)(v[i], last_key ^ input);
		vector text = seals ? v[i] : input;

		texts[i] =
			with_powers(is_last ? reverse_part(text, part, rest) : reverse_lanes(text),
		                    key, exponent - i * LANES);
		if (seals)
			store_text(out, len, v[i], i, count);
		if (is_last && shares) {
			mask = only_third_lane(v[i]);
			texts[i].powers = with_upper_half(texts[i].powers, ends->powers);
			texts[i].shifted = with_upper_half(texts[i].shifted, ends->shifted);
		}
	}
	struct factors *first = shares ? texts : ends;
	size_t total = (size_t)(texts - first) + count;
	/* An opener waits for the mask, and so adds it last; a sealer has it before the hash. */
	vector hashes = hash_factors(first, total, seals ? reverse_lanes(mask) : (vector){ 0 });
	__m128i tag = reverse_block(sum_lanes(hashes));

	if (!seals)
		tag ^= shares ? third_lane(v[count - 1]) : first_lane(mask);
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

/* The compiler leaves the upper halves dirty after a function that takes a wide vector, which would
 * slow all SSE code that follows. */
X86 bool leave(bool result)
{
#if LANES > 1
	_mm256_zeroupper();
#endif
	return result;
}

/* As one function, these would have their common loads gathered at the top and then spilled. */
#define DEFINE_TAIL(name, steps, seals)                                                            \
	TARGET static bool name(TAIL_PARAMETERS)                                                   \
	{                                                                                          \
		return leave(run_tail(key, out, in, len, owed, counters, nonce, hash, lengths,     \
		                      steps, seals));                                              \
	}
#define DEFINE_TAILS(steps)                                                                        \
	DEFINE_TAIL(seal_tail_##steps, steps, true) DEFINE_TAIL(open_tail_##steps, steps, false)
#define LIST_SEAL_TAIL(steps) seal_tail_##steps,
#define LIST_OPEN_TAIL(steps) open_tail_##steps,

EACH_TAIL(DEFINE_TAILS)

/* By number of steps. */
static bool (*const seal_tails[])(TAIL_PARAMETERS) = { EACH_TAIL(LIST_SEAL_TAIL) };
static bool (*const open_tails[])(TAIL_PARAMETERS) = { EACH_TAIL(LIST_OPEN_TAIL) };

X86 size_t steps_in(size_t len)
{
	return (len + STEP_BYTES - 1) / STEP_BYTES;
}
