/* SHA-256's compression with the x86 SHA extensions, which keep the state as ABEF and CDGH. */
#include "crypto/sha256/kernels.h"
#include "crypto/unroll.h"

#if defined(__x86_64__)

#include <immintrin.h>

#define TARGET __attribute__((target("sha,sse4.1")))

TARGET SV_FLAT __m128i load(const void *from)
{
	return _mm_loadu_si128(from);
}

/* Words 4 * `quad` onwards of the schedule, from the sixteen before them. */
TARGET SV_FLAT __m128i schedule(const __m128i *ring, size_t quad)
{
	__m128i newest = ring[(quad + 3) % 4];
	__m128i sum = _mm_add_epi32(_mm_sha256msg1_epu32(ring[quad % 4], ring[(quad + 1) % 4]),
	                            _mm_alignr_epi8(newest, ring[(quad + 2) % 4], 4));

	return _mm_sha256msg2_epu32(sum, newest);
}

TARGET static void compress(uint32_t *state, const uint8_t *block, size_t count)
{
	const __m128i big_endian = _mm_set_epi64x(0x0c0d0e0f08090a0b, 0x0405060700010203);
	__m128i dcba = _mm_shuffle_epi32(load(state), 0x1b),
		hgfe = _mm_shuffle_epi32(load(state + 4), 0x1b);
	__m128i abef = _mm_unpackhi_epi64(hgfe, dcba), cdgh = _mm_unpacklo_epi64(hgfe, dcba);

	for (; count--; block += SV_SHA256_BLOCK) {
		__m128i old_abef = abef, old_cdgh = cdgh, ring[4];

		SV_UNROLLED
		for (size_t quad = 0; quad < 4; quad++)
			ring[quad] = _mm_shuffle_epi8(load(block + 16 * quad), big_endian);
		SV_UNROLLED
		for (size_t quad = 0; quad < 16; quad++) {
			__m128i words = _mm_add_epi32(ring[quad % 4],
			                              load(sv_sha256_round_constants + 4 * quad));

			cdgh = _mm_sha256rnds2_epu32(cdgh, abef, words);
			abef = _mm_sha256rnds2_epu32(abef, cdgh, _mm_shuffle_epi32(words, 0x0e));
			if (quad < 12)
				ring[quad % 4] = schedule(ring, quad);
		}
		abef = _mm_add_epi32(abef, old_abef);
		cdgh = _mm_add_epi32(cdgh, old_cdgh);
	}
	_mm_storeu_si128((void *)state, _mm_shuffle_epi32(_mm_unpackhi_epi64(cdgh, abef), 0x1b));
	_mm_storeu_si128((void *)(state + 4),
	                 _mm_shuffle_epi32(_mm_unpacklo_epi64(cdgh, abef), 0x1b));
}

const struct sv_sha256_kernel sv_sha256_shani = {
	{ .name = "shani", .needs = SV_CPU_SHANI, .constant_time = true },
	compress,
};

#endif
