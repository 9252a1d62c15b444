/* Bit-sliced AES on two blocks in 32-bit words: the portable kernel where there are no vectors.
 * Within a row's byte, bit 2c + b belongs to column c of block b. */
#include "base/bytes.h"
#include "crypto/unroll.h"

#define TARGET

typedef uint32_t plane;

SV_FLAT plane load(const uint8_t *batch, size_t index)
{
	return sv_load_le32(batch + index % 2 * 16 + index / 2 * 4);
}

SV_FLAT void store(uint8_t *batch, size_t index, plane value)
{
	sv_store_le32(batch + index % 2 * 16 + index / 2 * 4, value);
}

SV_FLAT plane key_plane(const uint32_t *kept)
{
	return *kept;
}

SV_FLAT plane rotate_right(plane value, unsigned bits)
{
	return value >> bits % 32 | value << (32 - bits % 32) % 32;
}

SV_FLAT plane turn(plane value, unsigned rows, unsigned columns)
{
	plane unwrapped = 0x01010101U * (0xffU >> 2 * columns);
	unsigned bits = 8 * rows + 2 * columns;

	return (rotate_right(value, bits) & unwrapped) |
	       (rotate_right(value, bits + 24) & ~unwrapped);
}

#include "crypto/aes/sliced.h"

#if SV_AES_HAS_VECTORS
const struct sv_aes_kernel sv_aes_scalar = {
	.base = { .name = "scalar", .constant_time = true, .by_name_only = true },
	SLICED_FUNCTIONS,
};
#else
const struct sv_aes_kernel sv_aes_portable = {
	.base = { .name = "portable", .constant_time = true },
	SLICED_FUNCTIONS,
};
#endif
