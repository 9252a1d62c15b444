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

SLICED_INLINE void store_block(uint8_t *block, struct state s)
{
	UNROLLED
	for (unsigned j = 0; j < 6; j++) {
		uint8_t *p = block + j / 2 * 8 + j % 2;

		p[0] = (uint8_t)(s.w[j] >> 24);
		p[2] = (uint8_t)(s.w[j] >> 16);
		p[4] = (uint8_t)(s.w[j] >> 8);
		p[6] = (uint8_t)s.w[j];
	}
}

void sv_speedy_expand_sliced(struct sv_speedy *key, const uint8_t secret[static SV_SPEEDY_KEY])
{
	sv_speedy_expand_bytes(key, secret);
	for (unsigned round = 0; round <= key->rounds; round++) {
		uint32_t *round_key = key->round_keys[round];
		struct state s = slice(load_block((const uint8_t *)round_key));

		UNROLLED
		for (unsigned j = 0; j < 6; j++)
			round_key[j] = s.w[j];
	}
}

static void encrypt(const struct sv_speedy *key, uint8_t *out, const uint8_t *in, size_t blocks)
{
	for (; blocks; blocks--, in += SV_SPEEDY_BLOCK, out += SV_SPEEDY_BLOCK)
		store_block(out, encrypt_dealt(key, load_block(in)));
}

static void decrypt(const struct sv_speedy *key, uint8_t *out, const uint8_t *in, size_t blocks)
{
	for (; blocks; blocks--, in += SV_SPEEDY_BLOCK, out += SV_SPEEDY_BLOCK)
		store_block(out, decrypt_dealt(key, load_block(in)));
}

static void ctr(const struct sv_speedy *key, const uint8_t nonce[static SV_SPEEDY_NONCE],
                uint8_t *out, const uint8_t *in, size_t len)
{
	uint8_t counter[SV_SPEEDY_BLOCK], stream[SV_SPEEDY_BLOCK];

	__builtin_memcpy(counter, nonce, SV_SPEEDY_NONCE);
	for (size_t index = 0; len; index++) {
		size_t part = SV_MIN(len, sizeof stream);

		sv_store_be64(counter + SV_SPEEDY_NONCE, index);
		encrypt(key, stream, counter, 1);
		for (size_t i = 0; i < part; i++)
			out[i] = in[i] ^ stream[i];
		in += part, out += part, len -= part;
	}
	sv_wipe(stream, sizeof stream);
}

const struct sv_speedy_kernel sv_speedy_portable = {
	{ .name = "portable", .constant_time = true },
	sv_speedy_expand_sliced,
	encrypt,
	decrypt,
	ctr,
};
