/* GHASH from integer multiplications, in constant time wherever those are. A block is read as a
 * big-endian number, so its top bit is the coefficient of x^0 and times x is a shift right. */
#include "base/bytes.h"
#include "crypto/gcm/kernels.h"
#include "crypto/unroll.h"

#define EVERY_FOURTH_BIT ((uint64_t)0x1111111111111111)

SV_FLAT uint64_t reverse_bits(uint64_t word)
{
	word = (word & 0x5555555555555555) << 1 | (word >> 1 & 0x5555555555555555);
	word = (word & 0x3333333333333333) << 2 | (word >> 2 & 0x3333333333333333);
	word = (word & 0x0f0f0f0f0f0f0f0f) << 4 | (word >> 4 & 0x0f0f0f0f0f0f0f0f);
	return __builtin_bswap64(word);
}

/* The low half of a carry-less product. With only every fourth bit of each factor set, the
 * carries of an ordinary product fall into the gaps, or off the top. */
SV_FLAT uint64_t multiply_low(uint64_t a, uint64_t b)
{
	uint64_t product = 0;

	SV_UNROLLED
	for (unsigned place = 0; place < 4; place++) {
		uint64_t sum = 0;

		SV_UNROLLED
		for (unsigned i = 0; i < 4; i++)
			sum ^= (a & EVERY_FOURTH_BIT << i) *
			       (b & EVERY_FOURTH_BIT << (place - i) % 4);
		product |= sum & EVERY_FOURTH_BIT << place;
	}
	return product;
}

/* A key's half is kept beside its reversal, since reversed factors give a product's high half. */
static void keep_half(uint64_t *kept, uint64_t half)
{
	kept[0] = half;
	kept[1] = reverse_bits(half);
}

static void prepare(struct sv_gcm_key *key, const uint8_t *hash_key)
{
	uint64_t high = sv_load_be64(hash_key), low = sv_load_be64(hash_key + 8);

	keep_half(key->powers[0], low);
	keep_half(key->powers[1], high);
	keep_half(key->powers[2], low ^ high);
}

/* The 127-bit product, moved up one bit so that it too starts with x^0. Low word first. */
static void multiply_halves(uint64_t *product, uint64_t half, const uint64_t *kept)
{
	product[0] = multiply_low(half, kept[0]) << 1;
	product[1] = reverse_bits(multiply_low(reverse_bits(half), kept[1]));
}

/* Adds word * x^128 = word * (1 + x + x^2 + x^7) to the two words above it. */
SV_FLAT void fold(uint64_t *words)
{
	uint64_t word = words[0];

	words[2] ^= word ^ word >> 1 ^ word >> 2 ^ word >> 7;
	words[1] ^= word << 63 ^ word << 62 ^ word << 57;
}

static void ghash(const struct sv_gcm_key *key, uint8_t *state, const uint8_t *blocks, size_t count)
{
	uint64_t high = sv_load_be64(state), low = sv_load_be64(state + 8), words[4], middle[2];

	for (; count--; blocks += SV_AES_BLOCK) {
		high ^= sv_load_be64(blocks);
		low ^= sv_load_be64(blocks + 8);
		multiply_halves(words, low, key->powers[0]);
		multiply_halves(words + 2, high, key->powers[1]);
		multiply_halves(middle, low ^ high, key->powers[2]); /* Karatsuba */
		middle[0] ^= words[0] ^ words[2];
		middle[1] ^= words[1] ^ words[3];
		words[1] ^= middle[0];
		words[2] ^= middle[1];
		fold(words);
		fold(words + 1);
		low = words[2];
		high = words[3];
	}
	sv_store_be64(state, high);
	sv_store_be64(state + 8, low);
	sv_wipe(words, sizeof words);
	sv_wipe(middle, sizeof middle);
}

const struct sv_gcm_kernel sv_gcm_portable = {
	.base = { .name = "portable", .constant_time = true },
	.aes = &sv_aes_portable,
	.prepare = prepare,
	.seal = sv_gcm_generic_seal,
	.open = sv_gcm_generic_open,
	.ghash = ghash,
};

#if defined(__x86_64__)
const struct sv_gcm_kernel sv_gcm_avx2 = {
	.base = { .name = "avx2", .needs = SV_CPU_AVX2, .constant_time = true },
	.aes = &sv_aes_avx2,
	.prepare = prepare,
	.seal = sv_gcm_generic_seal,
	.open = sv_gcm_generic_open,
	.ghash = ghash,
};
#endif
