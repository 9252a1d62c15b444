/* GHASH on Arm64, from the crypto instructions' 64-bit carry-less products or from plain NEON's
 * 8-bit ones. With each byte's bits reversed, bit i of a block is the coefficient of x^i. Up to
 * eight blocks, each times its own power of the hash key, share one reduction. */
#include "crypto/arm64.h"
#include "crypto/gcm/kernels.h"

#if defined(__AARCH64EL__)

#define POWERS ((size_t)8)
#define X128 0x87 /* x^128 = x^7 + x^2 + x + 1 */
#define ZERO vdupq_n_u8(0)

typedef uint8x16_t element;

/* Returns (state + block 1) H^count + block 2 H^(count - 1) + ..., for 1 to POWERS blocks. */
typedef element absorber(const struct sv_gcm_key *key, element state, const uint8_t *blocks,
                         size_t count);

/* H^n, followed by the same with its halves exchanged. */
SV_FLAT const uint8_t *power(const struct sv_gcm_key *key, size_t n)
{
	return (const uint8_t *)key->powers + 2 * (n - 1) * sizeof(element);
}

SV_FLAT element load_element(const uint8_t *block)
{
	return vrbitq_u8(vld1q_u8(block));
}

SV_FLAT void ghash_with(absorber *absorb, const struct sv_gcm_key *key, uint8_t *state,
                        const uint8_t *blocks, size_t count)
{
	element sum = load_element(state);

	for (size_t step; count; count -= step, blocks += step * SV_AES_BLOCK) {
		step = SV_MIN(count, POWERS);
		sum = absorb(key, sum, blocks, step);
	}
	vst1q_u8(state, vrbitq_u8(sum));
}

SV_ARM64_CRYPTO SV_FLAT element low_halves(element a, element b)
{
	return (element)vmull_p64(vgetq_lane_p64((poly64x2_t)a, 0),
	                          vgetq_lane_p64((poly64x2_t)b, 0));
}

SV_ARM64_CRYPTO SV_FLAT element high_halves(element a, element b)
{
	return (element)vmull_high_p64((poly64x2_t)a, (poly64x2_t)b);
}

SV_ARM64_CRYPTO static element absorb_armv8(const struct sv_gcm_key *key, element state,
                                            const uint8_t *blocks, size_t count)
{
	const element x128 = (element)vdupq_n_u64(X128);
	element low = ZERO, middle = ZERO, high = ZERO;

	/* The first block goes last, since only it has to wait for the state. */
	for (size_t i = count; i--;) {
		element a = load_element(blocks + i * SV_AES_BLOCK);
		const uint8_t *kept = power(key, count - i);
		element h = vld1q_u8(kept), exchanged = vld1q_u8(kept + sizeof h);

		if (i == 0)
			a ^= state;
		low ^= low_halves(a, h);
		high ^= high_halves(a, h);
		middle ^= low_halves(a, exchanged) ^ high_halves(a, exchanged);
	}
	middle ^= high_halves(high, x128);
	high ^= vextq_u8(middle, ZERO, 8);
	return low ^ vextq_u8(ZERO, middle, 8) ^ low_halves(high, x128);
}

/* An element's even bytes, then its odd ones. Within each half, products have room to spread. */
SV_FLAT poly8x16_t deal(element a)
{
	const uint8x16_t order = { 0, 2, 4, 6, 8, 10, 12, 14, 1, 3, 5, 7, 9, 11, 13, 15 };

	return (poly8x16_t)vqtbl1q_u8(a, order);
}

/* Adds a dealt element times a byte to two sums, of which the second counts a byte higher. */
SV_FLAT void add_product(element *sums, poly8x16_t dealt, poly8x16_t byte)
{
	sums[0] ^= (element)vmull_p8(vget_low_p8(dealt), vget_low_p8(byte));
	sums[1] ^= (element)vmull_high_p8(dealt, byte);
}

/* Adds up 17 sums, each a byte higher than the one before, and reduces the result. */
SV_FLAT element gather(const element *sums)
{
	const poly8x16_t x128 = vdupq_n_p8(X128);
	element low = sums[SV_AES_BLOCK], high = ZERO;

	SV_UNROLLED
	for (size_t j = 1; j <= SV_AES_BLOCK; j++) {
		high = vextq_u8(low, high, 15);
		low = vextq_u8(ZERO, low, 15) ^ sums[SV_AES_BLOCK - j];
	}
	element folded[2] = { low, ZERO };

	add_product(folded, deal(high), x128);
	poly8x16_t overflow = (poly8x16_t)vextq_u8(folded[1], ZERO, 15);

	return folded[0] ^ vextq_u8(ZERO, folded[1], 15) ^
	       (element)vmull_p8(vget_low_p8(overflow), vget_low_p8(x128));
}

static element absorb_neon(const struct sv_gcm_key *key, element state, const uint8_t *blocks,
                           size_t count)
{
	element sums[SV_AES_BLOCK + 1];

	SV_UNROLLED
	for (size_t j = 0; j < SV_COUNT(sums); j++)
		sums[j] = ZERO;
	for (; count; count--, blocks += SV_AES_BLOCK, state = ZERO) {
		poly8x16_t dealt = deal(state ^ load_element(blocks));

		SV_UNROLLED
		for (size_t j = 0; j < SV_AES_BLOCK; j++)
			add_product(sums + j, dealt,
			            (poly8x16_t)vld1q_dup_u8(power(key, count) + j));
	}
	return gather(sums);
}

static void prepare(struct sv_gcm_key *key, const uint8_t *hash_key)
{
	static const uint8_t zero_block[SV_AES_BLOCK];
	element h = load_element(hash_key);

	for (size_t i = 0; i < POWERS; i++) {
		if (i)
			h = absorb_neon(key, h, zero_block, 1);
		vst1q_u8((uint8_t *)key->powers[2 * i], h);
		vst1q_u8((uint8_t *)key->powers[2 * i + 1], vextq_u8(h, h, 8));
	}
}

SV_ARM64_CRYPTO static void ghash_armv8(const struct sv_gcm_key *key, uint8_t *state,
                                        const uint8_t *blocks, size_t count)
{
	ghash_with(absorb_armv8, key, state, blocks, count);
}

static void ghash_neon(const struct sv_gcm_key *key, uint8_t *state, const uint8_t *blocks,
                       size_t count)
{
	ghash_with(absorb_neon, key, state, blocks, count);
}

const struct sv_gcm_kernel sv_gcm_armv8 = {
	.base = { .name = "armv8", .needs = SV_CPU_ARM_AES, .constant_time = true },
	.aes = &sv_aes_armv8,
	.prepare = prepare,
	.seal = sv_gcm_generic_seal,
	.open = sv_gcm_generic_open,
	.ghash = ghash_armv8,
};

const struct sv_gcm_kernel sv_gcm_neon = {
	.base = { .name = "neon", .needs = SV_CPU_NEON, .constant_time = true },
	.aes = &sv_aes_neon,
	.prepare = prepare,
	.seal = sv_gcm_generic_seal,
	.open = sv_gcm_generic_open,
	.ghash = ghash_neon,
};

#endif
