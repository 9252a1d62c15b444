/* SPEEDY as its designers describe it: a matrix of 32 rows and 6 columns, here one bit to a byte.
 * Bit t = 6 * row + column of a block is counted from the top of its first byte. */
#include "base/bytes.h"
#include "crypto/speedy/kernels.h"

enum {
	ROWS = 32,
	COLUMNS = 6,
	BITS = ROWS * COLUMNS
};

struct bits {
	uint8_t at[BITS];
};

static const uint8_t sbox[64] = {
	0x08, 0x00, 0x09, 0x03, 0x38, 0x10, 0x29, 0x13, 0x0c, 0x0d, 0x04, 0x07, 0x30,
	0x01, 0x20, 0x23, 0x1a, 0x12, 0x18, 0x32, 0x3e, 0x16, 0x2c, 0x36, 0x1c, 0x1d,
	0x14, 0x37, 0x34, 0x05, 0x24, 0x27, 0x02, 0x06, 0x0b, 0x0f, 0x33, 0x17, 0x21,
	0x15, 0x0a, 0x1b, 0x0e, 0x1f, 0x31, 0x11, 0x25, 0x35, 0x22, 0x26, 0x2a, 0x2e,
	0x3a, 0x1e, 0x28, 0x3c, 0x2b, 0x3b, 0x2f, 0x3f, 0x39, 0x19, 0x2d, 0x3d,
};

static const uint8_t mix_offsets[] = { 0, 1, 5, 9, 15, 21, 26 };
static const uint8_t unmix_offsets[] = { 0,  4,  5,  6,  7,  10, 12, 14, 15, 16,
	                                 18, 19, 20, 21, 22, 23, 24, 25, 28 };

static struct bits unpack(const uint8_t *bytes)
{
	struct bits bits;

	for (unsigned t = 0; t < BITS; t++)
		bits.at[t] = bytes[t / 8] >> (7 - t % 8) & 1;
	return bits;
}

static void pack(uint8_t *bytes, const struct bits *bits)
{
	__builtin_memset(bytes, 0, SV_SPEEDY_BLOCK);
	for (unsigned t = 0; t < BITS; t++)
		bytes[t / 8] |= (uint8_t)(bits->at[t] << (7 - t % 8));
}

static unsigned substitute(unsigned row)
{
	return sbox[row];
}

static unsigned unsubstitute(unsigned row)
{
	unsigned result = 0;

	while (sbox[result] != row)
		result++;
	return result;
}

static void sub_box(struct bits *state, unsigned (*box)(unsigned))
{
	for (uint8_t *row = state->at; row < state->at + BITS; row += COLUMNS) {
		unsigned value = 0;

		for (unsigned j = 0; j < COLUMNS; j++)
			value = value << 1 | row[j];
		value = box(value);
		for (unsigned j = 0; j < COLUMNS; j++)
			row[j] = value >> (COLUMNS - 1 - j) & 1;
	}
}

/* Column j moves up by j * `step` rows. */
static void shift_columns(struct bits *state, unsigned step)
{
	struct bits old = *state;

	for (unsigned t = 0; t < BITS; t++)
		state->at[t] = old.at[(t + t % COLUMNS * step * COLUMNS) % BITS];
}

static void mix_columns(struct bits *state, const uint8_t *offsets, size_t count)
{
	struct bits mixed = { 0 };

	for (unsigned t = 0; t < BITS; t++)
		for (size_t i = 0; i < count; i++)
			mixed.at[t] ^= state->at[(t + offsets[i] * (unsigned)COLUMNS) % BITS];
	*state = mixed;
}

/* Each round key is kept as the 24 bytes of a block. */
static void expand(struct sv_speedy *key, const uint8_t secret[static SV_SPEEDY_KEY])
{
	struct bits now = unpack(secret), before;

	for (unsigned round = 0; round <= key->rounds; round++) {
		uint8_t *bytes = (uint8_t *)key->round_keys[round];

		pack(bytes, &now);
		for (size_t i = 0; round && round < key->rounds && i < 3; i++)
			sv_store_be64(bytes + 8 * i,
			              sv_load_be64(bytes + 8 * i) ^
			                      sv_speedy_round_constants[round - 1][i]);
		before = now;
		for (unsigned t = 0; t < BITS; t++)
			now.at[t] = before.at[(7 * t + 1) % BITS];
	}
	sv_wipe(&now, sizeof now);
	sv_wipe(&before, sizeof before);
}

static void add_round_key(struct bits *state, const struct sv_speedy *key, unsigned round)
{
	struct bits round_key = unpack((const uint8_t *)key->round_keys[round]);

	for (unsigned t = 0; t < BITS; t++)
		state->at[t] ^= round_key.at[t];
	sv_wipe(&round_key, sizeof round_key);
}

static void encrypt(const struct sv_speedy *key, uint8_t *out, const uint8_t *in, size_t blocks)
{
	for (; blocks; blocks--, in += SV_SPEEDY_BLOCK, out += SV_SPEEDY_BLOCK) {
		struct bits state = unpack(in);

		for (unsigned round = 0; round < key->rounds; round++) {
			add_round_key(&state, key, round);
			sub_box(&state, substitute);
			shift_columns(&state, 1);
			sub_box(&state, substitute);
			if (round + 1 < key->rounds) {
				shift_columns(&state, 1);
				mix_columns(&state, mix_offsets, SV_COUNT(mix_offsets));
			}
		}
		add_round_key(&state, key, key->rounds);
		pack(out, &state);
	}
}

static void decrypt(const struct sv_speedy *key, uint8_t *out, const uint8_t *in, size_t blocks)
{
	for (; blocks; blocks--, in += SV_SPEEDY_BLOCK, out += SV_SPEEDY_BLOCK) {
		struct bits state = unpack(in);

		add_round_key(&state, key, key->rounds);
		for (unsigned round = key->rounds; round--;) {
			if (round + 1 < key->rounds) {
				mix_columns(&state, unmix_offsets, SV_COUNT(unmix_offsets));
				shift_columns(&state, ROWS - 1);
			}
			sub_box(&state, unsubstitute);
			shift_columns(&state, ROWS - 1);
			sub_box(&state, unsubstitute);
			add_round_key(&state, key, round);
		}
		pack(out, &state);
	}
}

static void ctr(const struct sv_speedy *key, const uint8_t nonce[static SV_SPEEDY_NONCE],
                uint8_t *out, const uint8_t *in, size_t len)
{
	uint8_t stream[SV_SPEEDY_BLOCK];

	for (size_t i = 0; i < len; i++) {
		if (i % SV_SPEEDY_BLOCK == 0) {
			__builtin_memcpy(stream, nonce, SV_SPEEDY_NONCE);
			sv_store_be64(stream + SV_SPEEDY_NONCE, i / SV_SPEEDY_BLOCK);
			encrypt(key, stream, stream, 1);
		}
		out[i] = in[i] ^ stream[i % SV_SPEEDY_BLOCK];
	}
	sv_wipe(stream, sizeof stream);
}

const struct sv_speedy_kernel sv_speedy_reference = {
	{ .name = "reference", .by_name_only = true }, expand, encrypt, decrypt, ctr,
};
