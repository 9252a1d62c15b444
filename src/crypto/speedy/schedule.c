#include "base/bytes.h"
#include "crypto/speedy/kernels.h"

enum {
	BITS = 8 * SV_SPEEDY_KEY
};

/* The fractional part of pi, 192 bits a round. */
static const uint64_t round_constants[SV_SPEEDY_ROUNDS_MAX - 1][3] = {
	{ 0x243f6a8885a308d3, 0x13198a2e03707344, 0xa4093822299f31d0 },
	{ 0x082efa98ec4e6c89, 0x452821e638d01377, 0xbe5466cf34e90c6c },
	{ 0xc0ac29b7c97c50dd, 0x3f84d5b5b5470917, 0x9216d5d98979fb1b },
	{ 0xd1310ba698dfb5ac, 0x2ffd72dbd01adfb7, 0xb8e1afed6a267e96 },
	{ 0xba7c9045f12c7f99, 0x24a19947b3916cf7, 0x0801f2e2858efc16 },
	{ 0x636920d871574e69, 0xa458fea3f4933d7e, 0x0d95748f728eb658 },
};

/* Bit t of the next key is bit 7t + 1 of this one, so bit t of any round's key is bit
 * `stride` * t + `first` of the secret. */
static void pick_bits(uint8_t *out, const uint8_t *secret, unsigned stride, unsigned first)
{
	unsigned from = first;

	for (unsigned i = 0; i < SV_SPEEDY_KEY; i++) {
		unsigned byte = 0;

		for (unsigned bit = 0; bit < 8; bit++) {
			byte = byte << 1 | (secret[from / 8] >> (7 - from % 8) & 1);
			from += stride;
			if (from >= BITS)
				from -= BITS;
		}
		out[i] = (uint8_t)byte;
	}
}

void sv_speedy_expand_bytes(struct sv_speedy *key, const uint8_t secret[static SV_SPEEDY_KEY])
{
	unsigned stride = 1, first = 0;

	for (unsigned round = 0; round <= key->rounds; round++) {
		uint8_t *bytes = (uint8_t *)key->round_keys[round];

		pick_bits(bytes, secret, stride, first);
		first = (first + stride) % BITS;
		stride = 7 * stride % BITS;
		if (round == 0 || round == key->rounds)
			continue;
		for (size_t i = 0; i < 3; i++)
			sv_store_be64(bytes + 8 * i,
			              sv_load_be64(bytes + 8 * i) ^ round_constants[round - 1][i]);
	}
}
