/* Sliced AES multi-block encryption (SAME). Byte i of sixteen blocks is merged into slice i, so
 * one packed-byte instruction mixes or keys them all, and ShiftRows only renames slices. SubBytes
 * is a lookup for each byte or, with AVX2, byte shuffles through the table's sixteen rows. */
#include "crypto/aes/kernels.h"
#include "crypto/aes/sbox.h"
#include "crypto/unroll.h"

#if defined(__x86_64__)
#include <immintrin.h>
#endif

#define LANES 16

typedef uint8_t slice __attribute__((vector_size(LANES)));
typedef int8_t signed_slice __attribute__((vector_size(LANES)));

union state {
	slice slices[SV_AES_BLOCK];
	uint8_t bytes[SV_AES_BLOCK][LANES];
};

static void expand(struct sv_aes_key *key, const uint8_t *secret)
{
	sv_aes_expand_words(key, secret, sv_aes_look_up_word);
}

SV_FLAT slice twice(slice bytes)
{
	return (bytes + bytes) ^ ((slice)((signed_slice)bytes < 0) & 0x1b);
}

SV_FLAT void add_key(slice *column, uint32_t word)
{
	SV_UNROLLED
	for (unsigned row = 0; row < 4; row++)
		column[row] ^= (uint8_t)(word >> 8 * row);
}

SV_FLAT void mix(slice *column)
{
	slice a = column[0], b = column[1], c = column[2], d = column[3], all = a ^ b ^ c ^ d;

	column[0] ^= all ^ twice(a ^ b);
	column[1] ^= all ^ twice(b ^ c);
	column[2] ^= all ^ twice(c ^ d);
	column[3] ^= all ^ twice(d ^ a);
}

SV_FLAT void unmix(slice *column)
{
	slice even = twice(twice(column[0] ^ column[2])), odd = twice(twice(column[1] ^ column[3]));

	column[0] ^= even, column[2] ^= even;
	column[1] ^= odd, column[3] ^= odd;
	mix(column);
}

/* SubBytes and ShiftRows, or their inverses, on the lanes in use. */
typedef void substitution(union state *to, const union state *from, size_t lanes, bool inverse);

SV_FLAT size_t source_of(size_t byte, bool inverse)
{
	return byte * (inverse ? 13 : 5) % SV_AES_BLOCK;
}

static inline void look_up(union state *to, const union state *from, size_t lanes, bool inverse)
{
	const uint8_t *sbox = inverse ? sv_aes_inverse_sbox : sv_aes_sbox;

	for (size_t lane = 0; lane < lanes; lane++) {
		SV_UNROLLED
		for (size_t i = 0; i < SV_AES_BLOCK; i++)
			to->bytes[i][lane] = sbox[from->bytes[source_of(i, inverse)][lane]];
	}
}

/* The rest of a round. The first and last rounds only add their key. */
SV_FLAT void combine(union state *to, const union state *from, const uint32_t *round_key,
                     bool mixes, bool inverse)
{
	for (size_t i = 0; i < 4; i++) {
		const slice *source = from->slices + 4 * i;
		slice column[4] = { source[0], source[1], source[2], source[3] };

		if (mixes && !inverse)
			mix(column);
		add_key(column, round_key[i]);
		if (mixes && inverse)
			unmix(column);
		SV_UNROLLED
		for (size_t row = 0; row < 4; row++)
			to->slices[4 * i + row] = column[row];
	}
}

SV_FLAT void run(const struct sv_aes_key *key, uint8_t *blocks, size_t count, bool inverse,
                 substitution *substitute)
{
	union state substituted = { 0 }, keyed;
	unsigned rounds = key->rounds;

	for (size_t lanes; count; count -= lanes, blocks += lanes * SV_AES_BLOCK) {
		lanes = SV_MIN(count, LANES);
		for (size_t lane = 0; lane < lanes; lane++) {
			SV_UNROLLED
			for (size_t i = 0; i < SV_AES_BLOCK; i++)
				substituted.bytes[i][lane] = blocks[lane * SV_AES_BLOCK + i];
		}
		for (unsigned round = 0; round <= rounds; round++) {
			if (round)
				substitute(&substituted, &keyed, lanes, inverse);
			combine(&keyed, &substituted,
			        key->words.encrypt[inverse ? rounds - round : round],
			        round && round < rounds, inverse);
		}
		for (size_t lane = 0; lane < lanes; lane++) {
			SV_UNROLLED
			for (size_t i = 0; i < SV_AES_BLOCK; i++)
				blocks[lane * SV_AES_BLOCK + i] = keyed.bytes[i][lane];
		}
	}
	sv_wipe(&substituted, sizeof substituted);
	sv_wipe(&keyed, sizeof keyed);
}

#if defined(__x86_64__)

#define AVX2 __attribute__((target("avx2")))

enum {
	SHUFFLES_PAY_FROM = 4 /* lanes */
};

/* A shuffle looks a low nibble up in one row, or gives zero if the top bit is set. The other three
 * bits then choose among the rows. */
AVX2 SV_FLAT __m256i shuffle_through(const uint8_t *table, __m256i bytes)
{
	__m256i found[8], flipped = bytes ^ _mm256_set1_epi8(INT8_MIN);

	SV_UNROLLED
	for (size_t row = 0; row < 8; row++) {
		const __m128i *low = (const __m128i *)table + row, *high = low + 8;

		found[row] = _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(_mm_loadu_si128(low)),
		                                 bytes) |
		             _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(_mm_loadu_si128(high)),
		                                 flipped);
	}
	SV_UNROLLED
	for (size_t half = 4; half; half /= 2) {
		bytes = _mm256_add_epi8(bytes, bytes);
		SV_UNROLLED
		for (size_t row = 0; row < half; row++)
			found[row] = _mm256_blendv_epi8(found[row], found[row + half], bytes);
	}
	return found[0];
}

AVX2 static inline void shuffle(union state *to, const union state *from, size_t lanes,
                                bool inverse)
{
	(void)lanes;
	for (size_t i = 0; i < SV_AES_BLOCK; i += 2) {
		__m256i two = _mm256_set_m128i((__m128i)from->slices[source_of(i + 1, inverse)],
		                               (__m128i)from->slices[source_of(i, inverse)]);

		_mm256_storeu_si256(
			(void *)to->bytes[i],
			shuffle_through(inverse ? sv_aes_inverse_sbox : sv_aes_sbox, two));
	}
}

AVX2 __attribute__((flatten)) static void run_avx2(const struct sv_aes_key *key, uint8_t *blocks,
                                                   size_t count, bool inverse)
{
	if (inverse)
		run(key, blocks, count, true, shuffle);
	else
		run(key, blocks, count, false, shuffle);
}

#endif

SV_FLAT void run_best(const struct sv_aes_key *key, uint8_t *blocks, size_t count, bool inverse)
{
#if defined(__x86_64__)
	if (count >= SHUFFLES_PAY_FROM && sv_cpu_features() & SV_CPU_AVX2) {
		run_avx2(key, blocks, count, inverse);
		return;
	}
#endif
	run(key, blocks, count, inverse, look_up);
}

static void encrypt(const struct sv_aes_key *key, uint8_t *blocks, size_t count)
{
	run_best(key, blocks, count, false);
}

static void decrypt(const struct sv_aes_key *key, uint8_t *blocks, size_t count)
{
	run_best(key, blocks, count, true);
}

const struct sv_aes_kernel sv_aes_same = {
	.base = { .name = "same", .by_name_only = true },
	.expand = expand,
	SV_AES_GENERIC_MODES(encrypt, decrypt),
};
