#include "crypto/ntru/sha3.h"

#include "base/bytes.h"

#define INLINE static inline __attribute__((always_inline))
#define EACH_OF_FIVE(i) _Pragma("GCC unroll 5") for (size_t i = 0; (i) < 5; (i)++)

enum {
	ROUNDS = 24,
	RATE = 136,
};

static const uint64_t round_constants[ROUNDS] = {
	0x0000000000000001, 0x0000000000008082, 0x800000000000808a, 0x8000000080008000,
	0x000000000000808b, 0x0000000080000001, 0x8000000080008081, 0x8000000000008009,
	0x000000000000008a, 0x0000000000000088, 0x0000000080008009, 0x000000008000000a,
	0x000000008000808b, 0x800000000000008b, 0x8000000000008089, 0x8000000000008003,
	0x8000000000008002, 0x8000000000000080, 0x000000000000800a, 0x800000008000000a,
	0x8000000080008081, 0x8000000000008080, 0x0000000080000001, 0x8000000080008008,
};

static const uint8_t rotations[5][5] = {
	{ 0, 1, 62, 28, 27 },  { 36, 44, 6, 55, 20 }, { 3, 10, 43, 25, 39 },
	{ 41, 45, 15, 21, 8 }, { 18, 2, 61, 56, 14 },
};

INLINE uint64_t rotate(uint64_t lane, unsigned bits)
{
	return lane << bits | lane >> (-bits & 63);
}

/* Builds the output a plane at a time, and gathers the next round's column parities as it goes. */
INLINE void keccak_round(uint64_t *out, const uint64_t *in, uint64_t parity[5], uint64_t constant)
{
	uint64_t theta[5], plane[5];

	EACH_OF_FIVE(x)
	{
		theta[x] = parity[(x + 4) % 5] ^ rotate(parity[(x + 1) % 5], 1);
	}
	EACH_OF_FIVE(y)
	{
		EACH_OF_FIVE(x)
		{
			size_t column = (x + 3 * y) % 5;

			plane[x] = rotate(in[5 * x + column] ^ theta[column], rotations[x][column]);
		}
		EACH_OF_FIVE(x)
		{
			uint64_t lane = plane[x] ^ (~plane[(x + 1) % 5] & plane[(x + 2) % 5]);

			lane ^= x + y == 0 ? constant : 0;
			out[5 * y + x] = lane;
			parity[x] = y == 0 ? lane : parity[x] ^ lane;
		}
	}
}

INLINE void permute(uint64_t state[static 25])
{
	uint64_t other[25], parity[5];

	EACH_OF_FIVE(x)
	{
		parity[x] = state[x] ^ state[x + 5] ^ state[x + 10] ^ state[x + 15] ^ state[x + 20];
	}
	for (size_t round = 0; round < ROUNDS; round += 2) {
		keccak_round(other, state, parity, round_constants[round]);
		/* Left to itself, the compiler juggles all 50 lanes through too few registers. */
		__asm__("" : : "r"(other) : "memory");
		keccak_round(state, other, parity, round_constants[round + 1]);
		__asm__("" : : "r"(other) : "memory");
	}
}

void sv_keccak_portable(uint64_t state[static 25])
{
	permute(state);
}

#if defined(__x86_64__)
__attribute__((target("bmi,bmi2"))) void sv_keccak_bmi(uint64_t state[static 25])
{
	permute(state);
}
#endif

static void absorb(uint64_t state[static 25], const uint8_t block[static RATE])
{
	for (size_t i = 0; i < RATE / 8; i++)
		state[i] ^= sv_load_le64(block + 8 * i);
}

void sv_sha3_256(uint8_t digest[static SV_SHA3_BYTES], const uint8_t *message, size_t len,
                 void (*keccak)(uint64_t state[static 25]))
{
	uint64_t state[25] = { 0 };
	uint8_t last[RATE] = { 0 };

	for (; len >= RATE; len -= RATE, message += RATE) {
		absorb(state, message);
		keccak(state);
	}
	__builtin_memcpy(last, message, len);
	last[len] = 0x06;
	last[RATE - 1] |= 0x80;
	absorb(state, last);
	keccak(state);
	for (size_t i = 0; i < SV_SHA3_BYTES / 8; i++)
		sv_store_le64(digest + 8 * i, state[i]);
}
