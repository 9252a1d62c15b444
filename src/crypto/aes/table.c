/* AES with a round as lookups in one 1 KB table for each direction. An entry is the column that a
 * byte in row 0 adds after SubBytes and MixColumns; the other rows rotate it. */
#include "base/bytes.h"
#include "crypto/aes/kernels.h"
#include "crypto/aes/sbox.h"
#include "crypto/unroll.h"

#define X2(b) SV_AES_DOUBLE(b)
#define X4(b) X2(X2(b))
#define X8(b) X2(X4(b))
#define COLUMN(a, b, c, d)                                                                         \
	((uint32_t)(a) | (uint32_t)(b) << 8 | (uint32_t)(c) << 16 | (uint32_t)(d) << 24)
#define MIXED(b) COLUMN(X2(b), b, b, X2(b) ^ (b)),
#define UNMIXED(b) (X8(b) * 0x01010101U ^ COLUMN(X4(b) ^ X2(b), b, X4(b) ^ (b), X2(b) ^ (b))),

static const uint32_t forward[256] = { SV_AES_SBOX(MIXED) };
static const uint32_t backward[256] = { SV_AES_INVERSE_SBOX(UNMIXED) };

SV_FLAT uint32_t move_down(uint32_t column, unsigned rows)
{
	return column << 8 * rows | column >> (32 - 8 * rows) % 32;
}

SV_FLAT uint8_t byte_in_row(uint32_t column, unsigned row)
{
	return (uint8_t)(column >> 8 * row);
}

static uint32_t unmix(uint32_t column)
{
	uint32_t sum = 0;

	SV_UNROLLED
	for (unsigned row = 0; row < 4; row++)
		sum ^= move_down(backward[sv_aes_sbox[byte_in_row(column, row)]], row);
	return sum;
}

/* Decryption is FIPS 197's equivalent inverse cipher, which has the shape of encryption. */
static void expand(struct sv_aes_key *key, const uint8_t *secret)
{
	sv_aes_expand_words(key, secret, sv_aes_look_up_word);
	for (unsigned round = 0, rounds = key->rounds; round <= rounds; round++)
		for (unsigned column = 0; column < 4; column++) {
			uint32_t word = key->words.encrypt[rounds - round][column];

			key->words.decrypt[round][column] =
				round && round < rounds ? unmix(word) : word;
		}
}

SV_FLAT void run_round(uint32_t *state, const uint32_t *round_key, bool inverse, bool last)
{
	const uint32_t *table = inverse ? backward : forward;
	const uint8_t *sbox = inverse ? sv_aes_inverse_sbox : sv_aes_sbox;
	uint32_t old[4] = { state[0], state[1], state[2], state[3] };

	SV_UNROLLED
	for (unsigned column = 0; column < 4; column++) {
		state[column] = round_key[column];
		SV_UNROLLED
		for (unsigned row = 0; row < 4; row++) {
			uint8_t byte =
				byte_in_row(old[(column + (inverse ? 3 : 1) * row) % 4], row);

			state[column] ^= move_down(last ? sbox[byte] : table[byte], row);
		}
	}
}

SV_FLAT void run(const struct sv_aes_key *key, uint8_t *block, bool inverse)
{
	const uint32_t(*round_keys)[4] = inverse ? key->words.decrypt : key->words.encrypt;
	uint32_t state[4];

	SV_UNROLLED
	for (size_t column = 0; column < 4; column++)
		state[column] = sv_load_le32(block + 4 * column) ^ round_keys[0][column];
	for (unsigned round = 1; round < key->rounds; round++)
		run_round(state, round_keys[round], inverse, false);
	run_round(state, round_keys[key->rounds], inverse, true);
	SV_UNROLLED
	for (size_t column = 0; column < 4; column++)
		sv_store_le32(block + 4 * column, state[column]);
}

static void encrypt(const struct sv_aes_key *key, uint8_t *blocks, size_t count)
{
	for (size_t i = 0; i < count; i++)
		run(key, blocks + i * SV_AES_BLOCK, false);
}

static void decrypt(const struct sv_aes_key *key, uint8_t *blocks, size_t count)
{
	for (size_t i = 0; i < count; i++)
		run(key, blocks + i * SV_AES_BLOCK, true);
}

const struct sv_aes_kernel sv_aes_table = {
	.base = { .name = "table", .by_name_only = true },
	.expand = expand,
	SV_AES_GENERIC_MODES(encrypt, decrypt),
};
