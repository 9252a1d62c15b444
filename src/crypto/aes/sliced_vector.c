/* Bit-sliced AES on eight blocks in the compiler's generic 128-bit vectors, which need nothing
 * beyond the baseline of x86-64 or Arm64. A lane is a column, and bit b of a byte is block b's. */
#include "crypto/aes/aes.h"
#include "crypto/unroll.h"

#if SV_AES_HAS_VECTORS

#define TARGET

typedef uint32_t plane __attribute__((vector_size(16)));
typedef uint16_t halves __attribute__((vector_size(16)));

SV_FLAT plane load(const uint8_t *batch, size_t index)
{
	plane value;

	__builtin_memcpy(&value, batch + index * sizeof value, sizeof value);
	return value;
}

SV_FLAT void store(uint8_t *batch, size_t index, plane value)
{
	__builtin_memcpy(batch + index * sizeof value, &value, sizeof value);
}

SV_FLAT plane key_plane(const uint32_t *kept)
{
	return load((const uint8_t *)kept, 0);
}

SV_FLAT plane turn(plane value, unsigned rows, unsigned columns)
{
	plane moved = { value[columns], value[(columns + 1) % 4], value[(columns + 2) % 4],
		        value[(columns + 3) % 4] };
	halves h = (halves)moved;

	if (rows == 2)
		return (plane)(halves){ h[1], h[0], h[3], h[2], h[5], h[4], h[7], h[6] };
	return rows ? moved >> 8 * rows | moved << (32 - 8 * rows) : moved;
}

#include "crypto/aes/sliced.h"

const struct sv_aes_kernel sv_aes_portable = {
	.base = { .name = "portable", .constant_time = true },
	SLICED_FUNCTIONS,
};

#endif
