/* Seeded, repeatable random numbers (SplitMix64) for simulations and tests. Never for keys. */
#pragma once

#include "base/base.h"

struct sv_prng {
	uint64_t state; /* any seed will do */
};

static inline uint64_t sv_prng_next(struct sv_prng *prng)
{
	uint64_t mixed = prng->state += 0x9e3779b97f4a7c15;

	mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9;
	mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111eb;
	return mixed ^ mixed >> 31;
}

/* Uniform in [0, 1). */
static inline double sv_prng_unit(struct sv_prng *prng)
{
	return (double)(sv_prng_next(prng) >> 11) * 0x1p-53;
}

/* Uniform in [0, bound), for bounds far below 2^64. */
static inline size_t sv_prng_below(struct sv_prng *prng, size_t bound)
{
	return (size_t)(sv_prng_next(prng) % bound);
}

static inline void sv_prng_fill(struct sv_prng *prng, void *bytes, size_t len)
{
	for (size_t i = 0; i < len; i++)
		((uint8_t *)bytes)[i] = (uint8_t)sv_prng_next(prng);
}
