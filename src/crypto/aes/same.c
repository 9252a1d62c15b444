/* Sliced AES multi-block encryption (SAME). Byte i of sixteen blocks is merged into slice i, so
 * one packed-byte instruction mixes or keys them all, and ShiftRows only renames slices. SubBytes
 * remains a lookup for each byte. */
#include "crypto/aes/kernels.h"
#include "crypto/aes/sbox.h"
#include "crypto/unroll.h"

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
SV_FLAT void substitute(union state *to, const union state *from, size_t lanes, bool inverse)
{
	const uint8_t *sbox = inverse ? sv_aes_inverse_sbox : sv_aes_sbox;

	for (size_t lane = 0; lane < lanes; lane++) {
		SV_UNROLLED
		for (size_t i = 0; i < SV_AES_BLOCK; i++)
			to->bytes[i][lane] = sbox[from->bytes[i * (inverse ? 13 : 5) % 16][lane]];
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

SV_FLAT void run(const struct sv_aes_key *key, uint8_t *blocks, size_t count, bool inverse)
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

static void encrypt(const struct sv_aes_key *key, uint8_t *blocks, size_t count)
{
	run(key, blocks, count, false);
}

static void decrypt(const struct sv_aes_key *key, uint8_t *blocks, size_t count)
{
	run(key, blocks, count, true);
}

const struct sv_aes_kernel sv_aes_same = {
	.base = { .name = "same", .by_name_only = true },
	.expand = expand,
	SV_AES_GENERIC_MODES(encrypt, decrypt),
};
