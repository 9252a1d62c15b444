/* The key schedule and CBC encryption with AES-NI. Each step waits for the one before. */
#include "crypto/aes/kernels.h"

#if defined(__x86_64__)

#define LANES 1
#include "crypto/aes/x86_rounds.h"

/* When all four columns are alike ShiftRows does nothing, so a last round is only SubBytes. That
 * is quicker than AESKEYGENASSIST. */
TARGET static uint32_t sub_word(uint32_t word)
{
	return (uint32_t)_mm_cvtsi128_si32(
		_mm_aesenclast_si128(_mm_set1_epi32((int)word), _mm_setzero_si128()));
}

/* For secrets of one or two whole blocks: that is their `period`. */
X86 void expand_blocks(struct sv_aes_key *key, const uint8_t *secret, unsigned period)
{
	__m128i recent[2];
	int constant = 1;

	SV_UNROLLED
	for (size_t i = 0; i < period; i++) {
		recent[i] = load_block(secret + i * SV_AES_BLOCK);
		store_block(key->bytes.encrypt[i], recent[i]);
	}
	SV_UNROLLED
	for (unsigned round = period; round <= 6 + 4 * period; round++) {
		bool rotates = round % period == 0;
		__m128i last_word =
			_mm_shuffle_epi8(recent[(round - 1) % period],
		                         _mm_set1_epi32(rotates ? 0x0c0f0e0d : 0x0f0e0d0c));
		__m128i sums = recent[round % period];

		sums ^= _mm_slli_si128(sums, 4);
		sums ^= _mm_slli_si128(sums, 8);
		recent[round % period] = _mm_aesenclast_si128(
			last_word, sums ^ _mm_set1_epi32(rotates ? constant : 0));
		store_block(key->bytes.encrypt[round], recent[round % period]);
		if (rotates)
			constant = constant == 0x80 ? 0x1b : constant << 1;
	}
}

TARGET void sv_aes_aesni_expand(struct sv_aes_key *key, const uint8_t *secret)
{
	unsigned rounds = key->rounds;

	if (rounds == 10)
		expand_blocks(key, secret, 1);
	else if (rounds == 14)
		expand_blocks(key, secret, 2);
	else
		sv_aes_expand_words(key, secret, sub_word);
	store_block(key->bytes.decrypt[0], load_block(key->bytes.encrypt[rounds]));
	for (unsigned round = 1; round < rounds; round++)
		store_block(key->bytes.decrypt[round],
		            _mm_aesimc_si128(load_block(key->bytes.encrypt[rounds - round])));
	store_block(key->bytes.decrypt[rounds], load_block(key->bytes.encrypt[0]));
}

/* The last round is run twice: once for the output, and once with the next block and the first
 * round key merged into its key, so that nothing but rounds lies on the critical path. */
TARGET void sv_aes_aesni_cbc_encrypt(const struct sv_aes_key *key, uint8_t *out, const uint8_t *in,
                                     size_t len, const uint8_t *iv)
{
	if (!len)
		return;
	__m128i first_key = load_block(key->bytes.encrypt[0]);
	__m128i state = load_block(in) ^ load_block(iv) ^ first_key;

	for (size_t at = SV_AES_BLOCK;; at += SV_AES_BLOCK) {
		__m128i last_key = run_inner_rounds(&state, 1, key, key->rounds, false);
		__m128i ending = state;

		if (at < len)
			state = _mm_aesenclast_si128(state,
			                             last_key ^ first_key ^ load_block(in + at));
		store_block(out + at - SV_AES_BLOCK, _mm_aesenclast_si128(ending, last_key));
		if (at == len)
			return;
	}
}

#endif
