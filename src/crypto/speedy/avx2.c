/* Bit-sliced SPEEDY on eight blocks at once, one in each 32-bit lane. */
#include "crypto/speedy/kernels.h"

#if defined(__x86_64__)

#include <immintrin.h>

#include "base/bytes.h"

typedef uint32_t word __attribute__((vector_size(32)));
#define SLICED_TARGET __attribute__((target("avx2")))
#include "crypto/speedy/sliced.h"

enum {
	LANES = 8,
	BATCH = LANES * SV_SPEEDY_BLOCK
};

/* Within each 128 bits: two words of `a`, then two of `b`. */
#define PICK(a, b, a0, a1, b0, b1)                                                                 \
	((word)_mm256_shuffle_ps((__m256)(a), (__m256)(b), _MM_SHUFFLE(b1, b0, a1, a0)))

SLICED_INLINE word shuffle_bytes(word x, __m128i order)
{
	return (word)_mm256_shuffle_epi8((__m256i)x, _mm256_broadcastsi128_si256(order));
}

/* The halves of a batch go through the halves of the registers, so no shuffle crosses them. */
SLICED_INLINE word load_dealt(const uint8_t *p)
{
	return shuffle_bytes(
		(word)_mm256_loadu2_m128i((const void *)(p + BATCH / 2), (const void *)p),
		_mm_setr_epi8(6, 4, 2, 0, 7, 5, 3, 1, 14, 12, 10, 8, 15, 13, 11, 9));
}

/* Stores the bytes that `x` was dealt from, XORed with those at `mask` unless that is NULL. */
SLICED_INLINE void store_dealt(uint8_t *p, const uint8_t *mask, size_t offset, word x)
{
	x = shuffle_bytes(x, _mm_setr_epi8(3, 7, 2, 6, 1, 5, 0, 4, 11, 15, 10, 14, 9, 13, 8, 12));
	if (mask)
		x ^= (word)_mm256_loadu2_m128i((const void *)(mask + offset + BATCH / 2),
		                               (const void *)(mask + offset));
	_mm256_storeu2_m128i((void *)(p + offset + BATCH / 2), (void *)(p + offset), (__m256i)x);
}

SLICED_INLINE struct state load_batch(const uint8_t *batch)
{
	word thirds[2][3]; /* of two neighbouring blocks */
	struct state s;

	UNROLLED
	for (unsigned i = 0; i < 2; i++, batch += 2 * SV_SPEEDY_BLOCK) {
		word a = load_dealt(batch), b = load_dealt(batch + 16), c = load_dealt(batch + 32);

		thirds[i][0] = PICK(a, b, 0, 1, 2, 3);
		thirds[i][1] = PICK(a, c, 2, 3, 0, 1);
		thirds[i][2] = PICK(b, c, 0, 1, 2, 3);
	}
	UNROLLED
	for (unsigned j = 0; j < 6; j++) {
		word a = thirds[0][j / 2], b = thirds[1][j / 2];

		s.w[j] = j % 2 ? PICK(a, b, 1, 3, 1, 3) : PICK(a, b, 0, 2, 0, 2);
	}
	return s;
}

SLICED_INLINE void store_batch(uint8_t *batch, const uint8_t *mask, struct state s)
{
	word thirds[2][3];

	UNROLLED
	for (unsigned j = 0; j < 6; j++) {
		__m256i even = (__m256i)s.w[j & ~1U], odd = (__m256i)s.w[j | 1];

		thirds[j % 2][j / 2] = (word)(j % 2 ? _mm256_unpackhi_epi32(even, odd)
		                                    : _mm256_unpacklo_epi32(even, odd));
	}
	UNROLLED
	for (size_t i = 0; i < 2; i++) {
		size_t offset = 2 * i * SV_SPEEDY_BLOCK;

		store_dealt(batch, mask, offset, PICK(thirds[i][0], thirds[i][1], 0, 1, 0, 1));
		store_dealt(batch, mask, offset + 16, PICK(thirds[i][2], thirds[i][0], 0, 1, 2, 3));
		store_dealt(batch, mask, offset + 32, PICK(thirds[i][1], thirds[i][2], 2, 3, 2, 3));
	}
}

/* Turns one batch into another. Only counter mode has a nonce and uses the first block's index. */
typedef void batch_step(const struct sv_speedy *key, uint8_t *out, const uint8_t *in,
                        const uint8_t *nonce, uint64_t index);

SLICED_TARGET static void encrypt_batch(const struct sv_speedy *key, uint8_t *out,
                                        const uint8_t *in, const uint8_t *nonce, uint64_t index)
{
	(void)nonce, (void)index;
	store_batch(out, NULL, encrypt_dealt(key, load_batch(in)));
}

SLICED_TARGET static void decrypt_batch(const struct sv_speedy *key, uint8_t *out,
                                        const uint8_t *in, const uint8_t *nonce, uint64_t index)
{
	(void)nonce, (void)index;
	store_batch(out, NULL, decrypt_dealt(key, load_batch(in)));
}

SLICED_TARGET static void ctr_batch(const struct sv_speedy *key, uint8_t *out, const uint8_t *in,
                                    const uint8_t *nonce, uint64_t index)
{
	const uint64_t thirds[3] = { sv_load_be64(nonce), sv_load_be64(nonce + 8), index };
	const __m128i even_bytes = _mm_set1_epi32(0x07050301),
		      odd_bytes = _mm_set1_epi32(0x06040200);
	struct state s;

	UNROLLED
	for (unsigned j = 0; j < 6; j++) {
		word third = (word)_mm256_set1_epi64x((long long)thirds[j / 2]);

		s.w[j] = shuffle_bytes(third, j % 2 ? odd_bytes : even_bytes);
	}
	s.w[5] |= (word){ 0, 1, 2, 3, 4, 5, 6, 7 };
	store_batch(out, in, encrypt_dealt(key, s));
}

static void run(batch_step *step, const struct sv_speedy *key, const uint8_t *nonce, uint8_t *out,
                const uint8_t *in, size_t len)
{
	uint64_t index = 0;

	for (; len >= BATCH; len -= BATCH, in += BATCH, out += BATCH, index += LANES)
		step(key, out, in, nonce, index);
	if (len) {
		uint8_t last[BATCH] = { 0 };

		__builtin_memcpy(last, in, len);
		step(key, last, last, nonce, index);
		__builtin_memcpy(out, last, len);
		sv_wipe(last, sizeof last);
	}
}

static void encrypt(const struct sv_speedy *key, uint8_t *out, const uint8_t *in, size_t blocks)
{
	run(encrypt_batch, key, NULL, out, in, blocks * SV_SPEEDY_BLOCK);
}

static void decrypt(const struct sv_speedy *key, uint8_t *out, const uint8_t *in, size_t blocks)
{
	run(decrypt_batch, key, NULL, out, in, blocks * SV_SPEEDY_BLOCK);
}

static void ctr(const struct sv_speedy *key, const uint8_t nonce[static SV_SPEEDY_NONCE],
                uint8_t *out, const uint8_t *in, size_t len)
{
	run(ctr_batch, key, nonce, out, in, len);
}

const struct sv_speedy_kernel sv_speedy_avx2 = {
	{ .name = "avx2", .needs = SV_CPU_AVX2, .constant_time = true },
	sv_speedy_expand_sliced,
	encrypt,
	decrypt,
	ctr,
};

#endif
