/* SHA-256's compression on the Armv8 crypto instructions, four rounds at a time. */
#include "crypto/arm64.h"
#include "crypto/sha256/kernels.h"

#if defined(__AARCH64EL__)

SV_ARM64_CRYPTO static void compress(uint32_t *state, const uint8_t *block, size_t count)
{
	uint32x4_t abcd = vld1q_u32(state), efgh = vld1q_u32(state + 4);

	for (; count--; block += SV_SHA256_BLOCK) {
		uint32x4_t old_abcd = abcd, old_efgh = efgh, ring[4];

		SV_UNROLLED
		for (size_t quad = 0; quad < 4; quad++)
			ring[quad] = (uint32x4_t)vrev32q_u8(vld1q_u8(block + 16 * quad));
		SV_UNROLLED
		for (size_t quad = 0; quad < 16; quad++) {
			uint32x4_t *oldest = &ring[quad % 4], before = abcd;
			uint32x4_t words =
				*oldest + vld1q_u32(sv_sha256_round_constants + 4 * quad);

			if (quad < 12)
				*oldest = vsha256su1q_u32(
					vsha256su0q_u32(*oldest, ring[(quad + 1) % 4]),
					ring[(quad + 2) % 4], ring[(quad + 3) % 4]);
			abcd = vsha256hq_u32(abcd, efgh, words);
			efgh = vsha256h2q_u32(efgh, before, words);
		}
		abcd += old_abcd;
		efgh += old_efgh;
	}
	vst1q_u32(state, abcd);
	vst1q_u32(state + 4, efgh);
}

const struct sv_sha256_kernel sv_sha256_armv8 = {
	{ .name = "armv8", .needs = SV_CPU_ARM_SHA2, .constant_time = true },
	.compress = compress,
};

#endif
