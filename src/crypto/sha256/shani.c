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

struct state {
	__m128i abef, cdgh;
};

TARGET SV_FLAT struct state load_state(const uint32_t *words)
{
	__m128i dcba = _mm_shuffle_epi32(load(words), 0x1b),
		hgfe = _mm_shuffle_epi32(load(words + 4), 0x1b);

	return (struct state){ _mm_unpackhi_epi64(hgfe, dcba), _mm_unpacklo_epi64(hgfe, dcba) };
}

TARGET SV_FLAT void state_to_words(__m128i words[static 2], struct state state)
{
	words[0] = _mm_shuffle_epi32(_mm_unpackhi_epi64(state.cdgh, state.abef), 0x1b);
	words[1] = _mm_shuffle_epi32(_mm_unpacklo_epi64(state.cdgh, state.abef), 0x1b);
}

TARGET SV_FLAT __m128i swap_bytes(__m128i words)
{
	return _mm_shuffle_epi8(words, _mm_set_epi64x(0x0c0d0e0f08090a0b, 0x0405060700010203));
}

/* `ring` starts as the block's words. */
TARGET SV_FLAT struct state run_rounds(struct state old, __m128i ring[static 4])
{
	__m128i abef = old.abef, cdgh = old.cdgh;

	SV_UNROLLED
	for (size_t quad = 0; quad < 16; quad++) {
		__m128i words =
			_mm_add_epi32(ring[quad % 4], load(sv_sha256_round_constants + 4 * quad));

		cdgh = _mm_sha256rnds2_epu32(cdgh, abef, words);
		abef = _mm_sha256rnds2_epu32(abef, cdgh, _mm_shuffle_epi32(words, 0x0e));
		if (quad < 12)
			ring[quad % 4] = schedule(ring, quad);
	}
	return (struct state){ _mm_add_epi32(abef, old.abef), _mm_add_epi32(cdgh, old.cdgh) };
}

TARGET static void compress(uint32_t *words, const uint8_t *block, size_t count)
{
	struct state state = load_state(words);
	__m128i ring[4];

	for (; count--; block += SV_SHA256_BLOCK) {
		SV_UNROLLED
		for (size_t quad = 0; quad < 4; quad++)
			ring[quad] = swap_bytes(load(block + 16 * quad));
		state = run_rounds(state, ring);
	}
	state_to_words(ring, state);
	_mm_storeu_si128((void *)words, ring[0]);
	_mm_storeu_si128((void *)(words + 4), ring[1]);
}

/* Four words of the pending block, with the padding's first bit and its zeros. */
TARGET SV_FLAT __m128i padded_words(const uint8_t *pending, size_t held, size_t quad)
{
	__m128i places = _mm_setr_epi8(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
	__m128i end = _mm_set1_epi8((char)(held - 16 * quad));

	return swap_bytes((load(pending + 16 * quad) & _mm_cmplt_epi8(places, end)) |
	                  (_mm_set1_epi8(INT8_MIN) & _mm_cmpeq_epi8(places, end)));
}

TARGET static void finish(const struct sv_sha256 *hash, const uint32_t *outer, uint8_t *digest)
{
	size_t held = hash->len % SV_SHA256_BLOCK;
	struct state state = load_state(hash->state);
	__m128i ring[4];

	SV_UNROLLED
	for (size_t quad = 0; quad < 4; quad++)
		ring[quad] = padded_words(hash->pending, held, quad);
	if (held >= SV_SHA256_BLOCK - 8) {
		state = run_rounds(state, ring);
		ring[0] = ring[1] = ring[2] = ring[3] = _mm_setzero_si128();
	}
	ring[3] |= _mm_setr_epi32(0, 0, (int)(hash->len >> 29), (int)(hash->len << 3));
	state_to_words(ring, run_rounds(state, ring));
	if (outer) {
		ring[2] = _mm_setr_epi32(INT32_MIN, 0, 0, 0);
		ring[3] = _mm_setr_epi32(0, 0, 0, 8 * (SV_SHA256_BLOCK + SV_SHA256_LEN));
		state_to_words(ring, run_rounds(load_state(outer), ring));
	}
	_mm_storeu_si128((void *)digest, swap_bytes(ring[0]));
	_mm_storeu_si128((void *)(digest + 16), swap_bytes(ring[1]));
}

const struct sv_sha256_kernel sv_sha256_shani = {
	{ .name = "shani", .needs = SV_CPU_SHANI, .constant_time = true },
	compress,
	finish,
};

#endif
