/* Bit-sliced AES on eight blocks with NEON, for Arm64 cores without the crypto instructions, such
 * as the Raspberry Pi 4's. A register is laid out as in sliced_vector.c. */
#include "crypto/aes/aes.h"
#include "crypto/arm64.h"

#if defined(__AARCH64EL__)

#define TARGET

typedef uint32x4_t plane;

SV_FLAT plane load(const uint8_t *batch, size_t index)
{
	return (plane)vld1q_u8(batch + index * sizeof(plane));
}

SV_FLAT void store(uint8_t *batch, size_t index, plane value)
{
	vst1q_u8(batch + index * sizeof(plane), (uint8x16_t)value);
}

SV_FLAT plane key_plane(const uint32_t *kept)
{
	return vld1q_u32(kept);
}

/* TBL looks into a register, not memory, and here by a constant. */
SV_FLAT plane turn(plane value, unsigned rows, unsigned columns)
{
	const plane own_column = { 0, 1, 2, 3 };
	uint32_t row_order = (uint32_t)(0x0302010003020100 >> 8 * rows);
	plane sources = (own_column + columns) % 4 * 0x04040404 + row_order;

	if (rows == 2 && columns == 0)
		return (plane)vrev32q_u16((uint16x8_t)value);
	return (plane)vqtbl1q_u8((uint8x16_t)value, (uint8x16_t)sources);
}

#include "crypto/aes/sliced.h"

const struct sv_aes_kernel sv_aes_neon = {
	.base = { .name = "neon", .needs = SV_CPU_NEON, .constant_time = true },
	SLICED_FUNCTIONS,
};

#endif
