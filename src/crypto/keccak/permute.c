/* Keccak-f[1600]. One source serves 64-bit words and vectors of them, which have the same
 * operators; the compiler turns it into rotations, and-nots and ternary logic where it has them. */
#include "crypto/keccak/sponge.h"
#include "crypto/unroll.h"

#define EACH_OF_FIVE(i) SV_UNROLLED for (size_t i = 0; (i) < 5; (i)++)
#define ROTATE(lane, bits) ((lane) << (bits) | (lane) >> (-(bits)&63))

enum {
	ROUNDS = 24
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

#define LANE uint64_t
#define NAMED(name) name##_one
#define TARGET
#include "crypto/keccak/rounds_template.h"

void sv_keccak_portable(uint64_t *state)
{
	permute_one(state);
}

#if defined(__x86_64__)

__attribute__((target("bmi,bmi2"))) void sv_keccak_bmi(uint64_t *state)
{
	permute_one(state);
}

typedef uint64_t four_lanes __attribute__((vector_size(32), may_alias));

#define LANE four_lanes
#define NAMED(name) name##_four
#define TARGET __attribute__((target("avx2")))
#include "crypto/keccak/rounds_template.h"

__attribute__((target("avx2"))) void sv_keccak_four_avx2(uint64_t *state)
{
	permute_four((four_lanes *)state);
}

__attribute__((target("avx2,avx512f,avx512vl"))) void sv_keccak_four_avx512(uint64_t *state)
{
	permute_four((four_lanes *)state);
}

#endif
