/* AES instructions on several vectors at once, which hides their latency. See x86_vector.h. */
#pragma once

#include "crypto/aes/kernels.h"
#include "crypto/aes/x86_vector.h"

/* Counters are kept with their bytes reversed, so that they can be added to. */
X86 vector first_counters(__m128i reversed_block)
{
	static const uint32_t lane_numbers[4][4] = { { 0 }, { 1 }, { 2 }, { 3 } };

	return WIDE(add_epi32)(repeat(reversed_block), load(lane_numbers));
}

/* Fills `v` with the next counter blocks, plus the first round key. */
X86 void start_counters(vector *v, size_t count, vector *counters, const struct sv_aes_key *key)
{
	vector round_key = repeat(load_block(key->bytes.encrypt[0]));

	SV_UNROLLED
	for (size_t i = 0; i < count; i++) {
		v[i] = reverse_lanes(*counters) ^ round_key;
		*counters = WIDE(add_epi32)(*counters, repeat(_mm_cvtsi32_si128(LANES)));
		SV_PIN(*counters);
	}
}

X86 void run_round(vector *v, size_t count, const uint8_t *key_bytes, bool inverse)
{
	vector round_key = repeat(load_block(key_bytes));

	SV_UNROLLED
	for (size_t i = 0; i < count; i++) {
		v[i] = inverse ? WIDE(aesdec_epi128)(v[i], round_key)
		               : WIDE(aesenc_epi128)(v[i], round_key);
		SV_PIN(v[i]);
	}
}

/* All rounds but the last, whose key is returned: a mode adds its own data to that for free. */
X86 vector run_inner_rounds(vector *v, size_t count, const struct sv_aes_key *key, unsigned rounds,
                            bool inverse)
{
	const uint8_t(*keys)[SV_AES_BLOCK] = inverse ? key->bytes.decrypt : key->bytes.encrypt;

	SV_UNROLLED
	for (unsigned round = 1; round < SV_AES_ROUNDS_MAX; round++) {
		if ((round == 10 || round == 12) && round == rounds)
			break;
		run_round(v, count, keys[round], inverse);
	}
	return repeat(load_block(keys[rounds]));
}

/* Ends counter mode on whole vectors, and leaves the output in `v` too. */
X86 void finish_counters(vector *v, size_t count, vector last_key, uint8_t *out, const uint8_t *in)
{
	SV_UNROLLED
	for (size_t i = 0; i < count; i++) {
		v[i] = WIDE(aesenclast_epi128)(v[i], last_key ^ load(in + i * VECTOR_BYTES));
		store(out + i * VECTOR_BYTES, v[i]);
	}
}
