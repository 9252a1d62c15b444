/* AES a byte at a time, step for step as FIPS 197 gives it. Byte 4c + r is row r of column c. */
#include "crypto/aes/kernels.h"
#include "crypto/aes/sbox.h"

static uint8_t twice(uint8_t byte)
{
	return (uint8_t)SV_AES_DOUBLE(byte);
}

static void expand(struct sv_aes_key *key, const uint8_t *secret)
{
	uint8_t *schedule = (uint8_t *)key->bytes.encrypt, constant = 1;
	size_t period = sv_aes_secret_len(key);

	__builtin_memcpy(schedule, secret, period);
	for (size_t at = period; at < SV_AES_BLOCK * ((size_t)key->rounds + 1); at += 4) {
		bool rotates = at % period == 0;
		bool substitutes = rotates || (period == 32 && at % period == 16);

		for (size_t row = 0; row < 4; row++) {
			uint8_t byte = schedule[at - 4 + (row + rotates) % 4];

			schedule[at + row] = schedule[at + row - period] ^
			                     (substitutes ? sv_aes_sbox[byte] : byte);
		}
		if (rotates) {
			schedule[at] ^= constant;
			constant = twice(constant);
		}
	}
}

static void add_round_key(uint8_t *state, const uint8_t *round_key)
{
	for (size_t i = 0; i < SV_AES_BLOCK; i++)
		state[i] ^= round_key[i];
}

static void sub_bytes(uint8_t *state, const uint8_t *sbox)
{
	for (size_t i = 0; i < SV_AES_BLOCK; i++)
		state[i] = sbox[state[i]];
}

/* Row r moves left by r * `step` columns: 1 is ShiftRows, and 3 its inverse. */
static void shift_rows(uint8_t *state, size_t step)
{
	for (size_t row = 1; row < 4; row++) {
		uint8_t moved[4];

		for (size_t column = 0; column < 4; column++)
			moved[column] = state[4 * ((column + row * step) % 4) + row];
		for (size_t column = 0; column < 4; column++)
			state[4 * column + row] = moved[column];
	}
}

static void mix_columns(uint8_t *state)
{
	for (uint8_t *column = state; column < state + SV_AES_BLOCK; column += 4) {
		uint8_t a = column[0], b = column[1], c = column[2], d = column[3];

		column[0] = twice(a ^ b) ^ b ^ c ^ d;
		column[1] = twice(b ^ c) ^ c ^ d ^ a;
		column[2] = twice(c ^ d) ^ d ^ a ^ b;
		column[3] = twice(d ^ a) ^ a ^ b ^ c;
	}
}

/* The inverse matrix is the forward one times the circulant (5, 0, 4, 0). */
static void unmix_columns(uint8_t *state)
{
	for (size_t column = 0; column < SV_AES_BLOCK; column += 4)
		for (size_t i = column; i < column + 2; i++) {
			uint8_t fourfold = twice(twice(state[i] ^ state[i + 2]));

			state[i] ^= fourfold;
			state[i + 2] ^= fourfold;
		}
	mix_columns(state);
}

static void encrypt(const struct sv_aes_key *key, uint8_t *state, size_t count)
{
	for (; count--; state += SV_AES_BLOCK) {
		add_round_key(state, key->bytes.encrypt[0]);
		for (unsigned round = 1; round <= key->rounds; round++) {
			sub_bytes(state, sv_aes_sbox);
			shift_rows(state, 1);
			if (round < key->rounds)
				mix_columns(state);
			add_round_key(state, key->bytes.encrypt[round]);
		}
	}
}

static void decrypt(const struct sv_aes_key *key, uint8_t *state, size_t count)
{
	for (; count--; state += SV_AES_BLOCK) {
		for (unsigned round = key->rounds; round; round--) {
			add_round_key(state, key->bytes.encrypt[round]);
			if (round < key->rounds)
				unmix_columns(state);
			shift_rows(state, 3);
			sub_bytes(state, sv_aes_inverse_sbox);
		}
		add_round_key(state, key->bytes.encrypt[0]);
	}
}

const struct sv_aes_kernel sv_aes_reference = {
	.base = { .name = "reference", .by_name_only = true },
	.expand = expand,
	SV_AES_GENERIC_MODES(encrypt, decrypt),
};
