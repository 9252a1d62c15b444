/* Bit-sliced AES on sixteen blocks with AVX2, for processors that have it but no AES instructions.
 * Each half of a register is laid out as in sliced_vector.c. */
#include "crypto/aes/aes.h"
#include "crypto/unroll.h"

#if defined(__x86_64__)

#include <immintrin.h>

#define TARGET __attribute__((target("avx2")))

typedef uint32_t plane __attribute__((vector_size(32)));

TARGET SV_FLAT plane load(const uint8_t *batch, size_t index)
{
	return (plane)_mm256_loadu_si256((const void *)(batch + index * sizeof(plane)));
}

TARGET SV_FLAT void store(uint8_t *batch, size_t index, plane value)
{
	_mm256_storeu_si256((void *)(batch + index * sizeof(plane)), (__m256i)value);
}

TARGET SV_FLAT plane key_plane(const uint32_t *kept)
{
	return (plane)_mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)kept));
}

TARGET SV_FLAT plane turn(plane value, unsigned rows, unsigned columns)
{
	const plane own_column = { 0, 1, 2, 3, 0, 1, 2, 3 };
	uint32_t row_order = (uint32_t)(0x0302010003020100 >> 8 * rows);
	plane sources = (own_column + columns) % 4 * 0x04040404 + row_order;

	return (plane)_mm256_shuffle_epi8((__m256i)value, (__m256i)sources);
}

#include "crypto/aes/sliced.h"

const struct sv_aes_kernel sv_aes_avx2 = {
	.base = { .name = "avx2", .needs = SV_CPU_AVX2, .constant_time = true },
	SLICED_FUNCTIONS,
};

#endif
