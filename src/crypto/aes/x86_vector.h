/* One vocabulary for x86 vectors of 1, 2 or 4 AES blocks, so that AES-NI, VAES on AVX2 and VAES on
 * AVX-512 share their source. The including file first defines LANES as that number.
 *
 *   repeat(block)         the block in every lane
 *   widen(block)          the block in the first lane, and zeros
 *   first_lane(v), sum_lanes(v)
 *   shift_in(block, v)    the block, then all of v but its last lane
 *   load_part(), store_part()  touch only `len` bytes, from 1 to VECTOR_BYTES; the rest read as 0
 */
#pragma once

#include <immintrin.h>

#include "base/bytes.h"
#include "crypto/unroll.h"

#define VECTOR_BYTES ((size_t)16 * LANES)

#if LANES == 1
#define TARGET __attribute__((target("aes,pclmul,sse4.1")))
#define NEEDS SV_CPU_AESNI
#define WIDE(operation) _mm_##operation
typedef __m128i vector;
#elif LANES == 2
#define TARGET __attribute__((target("aes,pclmul,avx2,bmi2,vaes,vpclmulqdq")))
#define NEEDS (SV_CPU_AESNI | SV_CPU_AVX2 | SV_CPU_VAES)
#define WIDE(operation) _mm256_##operation
typedef __m256i vector;
#else
#define TARGET __attribute__((target("aes,pclmul,avx512bw,avx512vl,bmi2,vaes,vpclmulqdq")))
#define NEEDS (SV_CPU_AESNI | SV_CPU_AVX2 | SV_CPU_VAES | SV_CPU_AVX512)
#define WIDE(operation) _mm512_##operation
typedef __m512i vector;
#endif

#define X86 TARGET SV_FLAT

X86 __m128i load_block(const void *from)
{
	return _mm_loadu_si128(from);
}

X86 void store_block(void *to, __m128i block)
{
	_mm_storeu_si128(to, block);
}

X86 vector load(const void *from)
{
	vector value;

	__builtin_memcpy(&value, from, sizeof value);
	return value;
}

X86 void store(void *to, vector value)
{
	__builtin_memcpy(to, &value, sizeof value);
}

#if LANES < 4

/* From 1 to 8 bytes, in loads that overlap. */
X86 long long load_word_part(const uint8_t *from, size_t len)
{
	if (len == 8)
		return (long long)sv_load_le64(from);
	if (len >= 4)
		return sv_load_le32(from) | (long long)sv_load_le32(from + len - 4)
		                                    << 8 * (len - 4);
	return from[0] | from[len / 2] << 8 * (len / 2) | from[len - 1] << 8 * (len - 1);
}

X86 __m128i load_block_part(const uint8_t *from, size_t len)
{
	if (len <= 8)
		return _mm_cvtsi64_si128(load_word_part(from, len));
	return _mm_insert_epi64(_mm_loadl_epi64((const void *)from),
	                        (long long)(sv_load_le64(from + len - 8) >> 8 * (16 - len)), 1);
}

X86 void store_block_part(uint8_t *to, __m128i block, size_t len)
{
	if (len == 16) {
		store_block(to, block);
		return;
	}
	if (len & 8) {
		_mm_storel_epi64((void *)to, block);
		block = _mm_unpackhi_epi64(block, block);
		to += 8;
	}
	uint64_t word = (uint64_t)_mm_cvtsi128_si64(block);

	SV_UNROLLED
	for (unsigned step = 0; step < 3; step++) {
		size_t size = 4U >> step;

		if (len & size) {
			__builtin_memcpy(to, &word, size);
			word >>= 8 * size;
			to += size;
		}
	}
}

X86 vector keep_part(vector value, size_t len)
{
	static const int64_t ones_then_zeros[8] = { -1, -1, -1, -1 };

	return value & load((const uint8_t *)ones_then_zeros + 32 - len);
}

#endif

#if LANES == 1

#define _mm_aesenc_epi128 _mm_aesenc_si128
#define _mm_aesdec_epi128 _mm_aesdec_si128
#define _mm_aesenclast_epi128 _mm_aesenclast_si128
#define _mm_aesdeclast_epi128 _mm_aesdeclast_si128
#define _mm_clmulepi64_epi128 _mm_clmulepi64_si128

#define repeat(block) (block)
#define widen(block) (block)
#define first_lane(value) (value)
#define sum_lanes(value) (value)
#define shift_in(block, value) (block)
#define load_part load_block_part
#define store_part store_block_part

#elif LANES == 2

#define repeat _mm256_broadcastsi128_si256
#define widen _mm256_zextsi128_si256
#define first_lane _mm256_castsi256_si128

X86 __m128i sum_lanes(vector value)
{
	return first_lane(value) ^ _mm256_extracti128_si256(value, 1);
}

X86 vector two_lanes(__m128i first, __m128i second)
{
	return _mm256_set_m128i(second, first);
}

X86 vector shift_in(__m128i block, vector value)
{
	return two_lanes(block, first_lane(value));
}

X86 vector load_part(const uint8_t *from, size_t len)
{
	if (len <= 16)
		return widen(load_block_part(from, len));
	return two_lanes(load_block(from), load_block_part(from + 16, len - 16));
}

X86 void store_part(uint8_t *to, vector value, size_t len)
{
	if (len <= 16) {
		store_block_part(to, first_lane(value), len);
		return;
	}
	store_block(to, first_lane(value));
	store_block_part(to + 16, _mm256_extracti128_si256(value, 1), len - 16);
}

#else

#define repeat _mm512_broadcast_i32x4
#define widen _mm512_zextsi128_si512
#define first_lane _mm512_castsi512_si128

X86 __m128i sum_lanes(vector value)
{
	__m128i near =
		first_lane(value) ^ _mm256_extracti128_si256(_mm512_castsi512_si256(value), 1);

	SV_PIN(near); /* ready while the far lanes are still on their way */
	return near ^ _mm512_extracti32x4_epi32(value, 2) ^ _mm512_extracti32x4_epi32(value, 3);
}

X86 vector two_lanes(__m128i first, __m128i second)
{
	return _mm512_zextsi256_si512(_mm256_set_m128i(second, first));
}

X86 vector shift_in(__m128i block, vector value)
{
	return _mm512_alignr_epi64(value, repeat(block), 6);
}

X86 __mmask64 first_bytes(size_t len)
{
	return _bzhi_u64(UINT64_MAX, (unsigned)len);
}

X86 __m128i load_block_part(const uint8_t *from, size_t len)
{
	return _mm_maskz_loadu_epi8((__mmask16)first_bytes(len), from);
}

X86 vector load_part(const uint8_t *from, size_t len)
{
	return _mm512_maskz_loadu_epi8(first_bytes(len), from);
}

X86 void store_part(uint8_t *to, vector value, size_t len)
{
	_mm512_mask_storeu_epi8(to, first_bytes(len), value);
}

X86 vector keep_part(vector value, size_t len)
{
	return _mm512_maskz_mov_epi8(first_bytes(len), value);
}

#endif

X86 vector xor_three(vector a, vector b, vector c)
{
#if LANES == 4 && !defined(SV_TRACKING_SECRETS)
	return _mm512_ternarylogic_epi64(a, b, c, 0x96);
#else
	return a ^ b ^ c;
#endif
}

X86 __m128i reverse_block(__m128i block)
{
	return _mm_shuffle_epi8(block, _mm_set_epi64x(0x0001020304050607, 0x08090a0b0c0d0e0f));
}

X86 vector reverse_lanes(vector value)
{
	static const uint64_t order[8] = { 0x08090a0b0c0d0e0f, 0x0001020304050607,
		                           0x08090a0b0c0d0e0f, 0x0001020304050607,
		                           0x08090a0b0c0d0e0f, 0x0001020304050607,
		                           0x08090a0b0c0d0e0f, 0x0001020304050607 };

	return WIDE(shuffle_epi8)(value, load(order));
}
