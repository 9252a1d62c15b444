/* Between bytes and numbers of a few bits, in plain C, for the kernels with no better way. */
#pragma once

#include "crypto/mlkem/kernels.h"
#include "crypto/unroll.h"

SV_FLAT void pack(uint8_t *restrict bytes, const int16_t *restrict numbers, unsigned bits)
{
	uint32_t waiting = 0;
	unsigned count = 0;

	SV_UNROLLED
	for (size_t i = 0; i < 16; i++) {
		waiting |= (uint32_t)numbers[i] << count;
		count += bits;
		if (count >= 16) {
			*bytes++ = (uint8_t)waiting;
			*bytes++ = (uint8_t)(waiting >> 8);
			waiting >>= 16;
			count -= 16;
		}
	}
}

SV_FLAT void unpack(int16_t *restrict numbers, const uint8_t *restrict bytes, unsigned bits)
{
	SV_UNROLLED
	for (size_t i = 0; i < 16; i++) {
		size_t first = i * bits / 8, shift = i * bits % 8;
		uint32_t both =
			bytes[first] | (shift + bits > 8 ? (uint32_t)bytes[first + 1] << 8 : 0);

		numbers[i] = (int16_t)(both >> shift & ((1U << bits) - 1));
	}
}

/* Takes no branch on a candidate, since none could be predicted. */
static inline bool sample_uniform(struct sv_mlkem_poly *a, const uint8_t *bytes, size_t len)
{
	size_t count = 0;

	for (size_t i = 0; i < len && count < MLKEM_N; i += 3) {
		int first = (bytes[i] | bytes[i + 1] << 8) & 0xfff;
		int second = (bytes[i + 1] | bytes[i + 2] << 8) >> 4;

		a->at[count] = (int16_t)first;
		count += first < MLKEM_Q;
		if (count == MLKEM_N)
			break;
		a->at[count] = (int16_t)second;
		count += second < MLKEM_Q;
	}
	return count == MLKEM_N;
}
