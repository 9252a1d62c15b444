/* SHA-256's compression in plain C. One source gives four trades of size for speed: the rounds
 * rolled or unrolled, and the message schedule computed ahead or on the fly. */
#include "base/bytes.h"
#include "crypto/sha256/kernels.h"
#include "crypto/unroll.h"

/* On the fly, the schedule needs only its last 16 words. */
#define SCHEDULE_WORDS(ahead) ((ahead) ? 64U : 16U)

SV_FLAT uint32_t rotate(uint32_t word, unsigned bits)
{
	return word >> bits | word << (32 - bits);
}

/* Computes word `t` of the schedule, and keeps it in a ring of `size` words. */
SV_FLAT uint32_t schedule(uint32_t *ring, unsigned size, const uint8_t *block, unsigned t)
{
	if (t < 16)
		return ring[t] = sv_load_be32(block + 4 * (size_t)t);

	uint32_t far = ring[(t - 15) % size], near = ring[(t - 2) % size];

	return ring[t % size] = ring[(t - 16) % size] + ring[(t - 7) % size] +
	                        (rotate(far ^ rotate(far, 11), 7) ^ far >> 3) +
	                        (rotate(near ^ rotate(near, 2), 17) ^ near >> 10);
}

SV_FLAT void run_round(uint32_t *v, uint32_t *ring, const uint8_t *block, unsigned t, bool ahead)
{
	uint32_t a = v[0], b = v[1], c = v[2], d = v[3], e = v[4], f = v[5], g = v[6], h = v[7];

	h += sv_sha256_round_constants[t] + (ahead ? ring[t] : schedule(ring, 16, block, t));
	h += (g ^ (e & (f ^ g))) + rotate(e ^ rotate(e ^ rotate(e, 14), 5), 6);
	v[0] = h + (b ^ ((a ^ b) & (b ^ c))) + rotate(a ^ rotate(a ^ rotate(a, 9), 11), 2);
	v[1] = a, v[2] = b, v[3] = c, v[4] = d + h, v[5] = e, v[6] = f, v[7] = g;
}

SV_FLAT void compress(uint32_t *state, const uint8_t *block, size_t count, uint32_t *ring,
                      bool unrolled, bool ahead)
{
	for (; count--; block += SV_SHA256_BLOCK) {
		uint32_t v[8] = { state[0], state[1], state[2], state[3],
			          state[4], state[5], state[6], state[7] };

		for (unsigned t = 0; ahead && t < 64; t++)
			schedule(ring, 64, block, t);
		for (unsigned t = 0; !unrolled && t < 64; t++)
			run_round(v, ring, block, t, ahead);
		if (unrolled) {
			SV_UNROLLED
			for (unsigned t = 0; t < 64; t++)
				run_round(v, ring, block, t, ahead);
		}
		SV_UNROLLED
		for (size_t i = 0; i < 8; i++)
			state[i] += v[i];
	}
	sv_wipe(ring, SCHEDULE_WORDS(ahead) * sizeof *ring);
}

#define VARIANT(symbol, kernel_name, is_study, unrolled, ahead)                                    \
	static void compress_##symbol(uint32_t *state, const uint8_t *blocks, size_t count)        \
	{                                                                                          \
		uint32_t ring[SCHEDULE_WORDS(ahead)];                                              \
                                                                                                   \
		compress(state, blocks, count, ring, unrolled, ahead);                             \
	}                                                                                          \
	const struct sv_sha256_kernel sv_sha256_##symbol = {                                       \
		{ .name = (kernel_name), .constant_time = true, .by_name_only = (is_study) },      \
		.compress = compress_##symbol,                                                     \
	}

VARIANT(portable, "portable", false, true, false);
VARIANT(unrolled_ahead, "unrolled-ahead", true, true, true);
VARIANT(rolled, "rolled", true, false, false);
VARIANT(reference, "reference", true, false, true);
