/* Bit-sliced SPEEDY, one block in six 32-bit words. This is also the microcontrollers' kernel. */
#include "base/bytes.h"

typedef uint32_t word;
#define SLICED_TARGET
#include "crypto/speedy/sliced.h"

SLICED_INLINE struct state load_block(const uint8_t *block)
{
	struct state s;

	UNROLLED
	for (unsigned j = 0; j < 6; j++) {
		const uint8_t *p = block + j / 2 * 8 + j % 2;

		s.w[j] = (word)p[0] << 24 | (word)p[2] << 16 | (word)p[4] << 8 | p[6];
	}
	return s;
}

/* Stores the bytes that `s` was dealt from, XORed with those at `mask` unless that is NULL. */
SLICED_INLINE void store_block(uint8_t *block, const uint8_t *mask, struct state s)
{
	UNROLLED
	for (unsigned j = 0; j < 6; j++) {
		UNROLLED
		for (unsigned i = 0; i < 4; i++) {
			unsigned at = j / 2 * 8 + j % 2 + 2 * i;

			block[at] = (uint8_t)(s.w[j] >> (24 - 8 * i) ^ (mask ? mask[at] : 0U));
		}
	}
}

static void slice_bytes(uint32_t *columns, const uint8_t *block)
{
	struct state s = slice(load_block(block));

	UNROLLED
	for (unsigned j = 0; j < 6; j++)
		columns[j] = s.w[j];
}

/* Bit q of the result is bit 7q mod 32 of `x`, counting from the top. Since 7 * 4 = -4, that is
 * the nibbles in reverse, with each of their four bits rotated by an amount of its own. */
static word every_seventh_bit(word x)
{
	x = __builtin_bswap32(x);
	x = (x & 0x0f0f0f0f) << 4 | (x >> 4 & 0x0f0f0f0f);
	return (rotate_left(x, 28) & 0x88888888) | (rotate_left(x, 26) & 0x44444444) |
	       (rotate_left(x, 16) & 0x22222222) | (rotate_left(x, 6) & 0x11111111);
}

/* Bit t of the next key is bit 7t + 1 of this one: row i of column j comes from row 7i + j of
 * column j + 1, where column 6 is column 0 a row further down. */
void sv_speedy_expand_sliced(struct sv_speedy *key, const uint8_t secret[static SV_SPEEDY_KEY])
{
	uint32_t(*keys)[6] = key->round_keys, constant[6];
	uint8_t bytes[SV_SPEEDY_BLOCK];

	slice_bytes(keys[0], secret);
	for (unsigned round = 0; round < key->rounds; round++) {
		for (unsigned j = 0; j < 5; j++)
			keys[round + 1][j] =
				every_seventh_bit(rotate_left(keys[round][j + 1], j * ROW));
		keys[round + 1][5] = every_seventh_bit(rotate_left(keys[round][0], 6 * ROW));
	}
	for (unsigned round = 1; round < key->rounds; round++) {
		for (size_t i = 0; i < 3; i++)
			sv_store_be64(bytes + 8 * i, sv_speedy_round_constants[round - 1][i]);
		slice_bytes(constant, bytes);
		for (unsigned j = 0; j < 6; j++)
			keys[round][j] ^= constant[j];
	}
}

/* One copy of the rounds serves both modes, since flash is scarce. */
__attribute__((noinline)) static void encrypt_block(const struct sv_speedy *key, uint8_t *out,
                                                    const uint8_t *in, const uint8_t *mask)
{
	struct state s = encrypt_dealt(key, load_block(in));

	if (mask)
		store_block(out, mask, s);
	else
		store_block(out, NULL, s);
}

static void encrypt(const struct sv_speedy *key, uint8_t *out, const uint8_t *in, size_t blocks)
{
	for (; blocks; blocks--, in += SV_SPEEDY_BLOCK, out += SV_SPEEDY_BLOCK)
		encrypt_block(key, out, in, NULL);
}

static void decrypt(const struct sv_speedy *key, uint8_t *out, const uint8_t *in, size_t blocks)
{
	for (; blocks; blocks--, in += SV_SPEEDY_BLOCK, out += SV_SPEEDY_BLOCK)
		store_block(out, NULL, decrypt_dealt(key, load_block(in)));
}

static void ctr(const struct sv_speedy *key, const uint8_t nonce[static SV_SPEEDY_NONCE],
                uint8_t *out, const uint8_t *in, size_t len)
{
	uint8_t block[SV_SPEEDY_BLOCK] = { 0 };

	__builtin_memcpy(block, nonce, SV_SPEEDY_NONCE);
	for (; len >= sizeof block; len -= sizeof block, in += sizeof block, out += sizeof block) {
		encrypt_block(key, out, block, in);
		for (size_t i = sizeof block; i-- > SV_SPEEDY_NONCE && !++block[i];)
			continue;
	}
	if (len) { /* the analyser takes `in` for NULL, since a mask may be */
		encrypt_block(key, block, block, NULL);
		for (size_t i = 0; i < len; i++)
			/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference) */
			out[i] = in[i] ^ block[i];
		sv_wipe(block, sizeof block);
	}
}

const struct sv_speedy_kernel sv_speedy_portable = {
	{ .name = "portable", .constant_time = true },
	sv_speedy_expand_sliced,
	encrypt,
	decrypt,
	ctr,
};
