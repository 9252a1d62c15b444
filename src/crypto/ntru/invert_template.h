/* Inversion mod (2, Phi) and mod (3, Phi) by Bernstein and Yang's division steps, bit-sliced.
 * A plane holds one bit of each coefficient. Coefficient i lies in slice i % SLICES, so multiplying
 * or dividing by x renames the slices and shifts only one. A slice has LANES 64-bit words, and its
 * position p is bit p / LANES of word p % LANES.
 *
 * The reference exchanges F with G before it adds them. Here the sum is taken first, which only
 * scales G and W by a unit.
 *
 * The including file defines KERNEL, `slice`, SLICES, LANES, shift_up(), shift_down(), spread(),
 * which repeats a 64-bit mask, and lowest_bit(). */
#pragma once

#include "crypto/ntru/kernels.h"
#include "crypto/secret.h"

#define STEP KERNEL __attribute__((always_inline))

union plane {
	slice slices[SLICES];
	uint64_t words[SLICES][LANES];
};

/* Mod 3. The sign of a zero may be anything. */
struct planes {
	union plane nonzero, negative;
};

/* Takes bit `bit` of the coefficients, in reverse order. */
KERNEL void load_plane(union plane *plane, const struct sv_ntru_poly *a, unsigned bit)
{
	for (size_t first = 0; first < (size_t)SLICES * LANES; first++) {
		uint64_t word = 0;

		for (size_t i = (NTRU_DEGREE - 1 - first) % (SLICES * LANES);
		     i < NTRU_DEGREE - first; i += (size_t)SLICES * LANES)
			word = 2 * word + (a->at[i] >> bit & 1);
		plane->words[first % SLICES][first / SLICES] = word;
	}
}

/* Adds the plane's bits to the coefficients, in reverse order. */
KERNEL void add_plane(struct sv_ntru_poly *a, const union plane *plane)
{
	for (size_t first = 0; first < (size_t)SLICES * LANES; first++) {
		uint64_t word = plane->words[first % SLICES][first / SLICES];

		for (size_t i = first; i < NTRU_DEGREE; i += (size_t)SLICES * LANES, word >>= 1)
			a->at[NTRU_DEGREE - 1 - i] += (uint16_t)(word & 1);
	}
}

KERNEL void load_phi(union plane *plane)
{
	for (size_t first = 0; first < (size_t)SLICES * LANES; first++)
		plane->words[first % SLICES][first / SLICES] =
			((uint64_t)2 << (NTRU_DEGREE - first) / (SLICES * LANES)) - 1;
}

STEP void times_x(union plane *plane)
{
	slice last = plane->slices[SLICES - 1];

#pragma GCC unroll 11
	for (size_t i = SLICES - 1; i > 0; i--)
		plane->slices[i] = plane->slices[i - 1];
	plane->slices[0] = shift_up(last);
}

STEP void over_x(union plane *plane)
{
	slice first = plane->slices[0];

#pragma GCC unroll 11
	for (size_t i = 1; i < SLICES; i++)
		plane->slices[i - 1] = plane->slices[i];
	plane->slices[SLICES - 1] = shift_down(first);
}

STEP uint64_t constant_term_mask(const union plane *plane)
{
	return -lowest_bit(plane->slices[0]) ^ sv_opaque_zero();
}

/* Returns the mask for an exchange, which is due if delta is positive and G's constant is not 0. */
STEP uint64_t advance(uint64_t *minus_delta, uint64_t g_nonzero)
{
	uint64_t exchange = -(*minus_delta >> 63) & g_nonzero;

	*minus_delta = (*minus_delta ^ exchange) + ~exchange;
	return exchange;
}

/* g += f where `add` is set; f = the old g where `exchange` is, which implies `add`. */
STEP void eliminate_mod_2(union plane *f, union plane *g, slice add, slice exchange)
{
#pragma GCC unroll 11
	for (size_t i = 0; i < SLICES; i++) {
		g->slices[i] ^= f->slices[i] & add;
		f->slices[i] ^= g->slices[i] & exchange;
	}
}

KERNEL void invert_mod_2(struct sv_ntru_poly *a)
{
	union plane f, g, v = { .words = { { 0 } } }, w = { .words = { { 1 } } };
	uint64_t minus_delta = UINT64_MAX;

	load_phi(&f);
	load_plane(&g, a, 0);
	for (size_t step = 0; step < NTRU_DIVISION_STEPS; step++) {
		uint64_t add = constant_term_mask(&g);
		slice exchange = spread(advance(&minus_delta, add));

		times_x(&v);
		eliminate_mod_2(&f, &g, spread(add), exchange);
		eliminate_mod_2(&v, &w, spread(add), exchange);
		over_x(&g);
	}
	sv_ntru_clear_from(a, 0);
	add_plane(a, &v);
}

/* The same mod 3, but g -= f where `subtract` is set too. */
STEP void eliminate_mod_3(struct planes *f, struct planes *g, slice add, slice subtract,
                          slice exchange)
{
#pragma GCC unroll 11
	for (size_t i = 0; i < SLICES; i++) {
		slice f_nonzero = f->nonzero.slices[i], f_negative = f->negative.slices[i];
		slice g_nonzero = g->nonzero.slices[i], g_negative = g->negative.slices[i];
		slice term = f_nonzero & add, signs_differ = f_negative ^ g_negative;
		slice opposed = signs_differ ^ subtract;

		/* Like signs give the other sign; unlike signs give zero. */
		g->nonzero.slices[i] = (g_nonzero ^ term) | (term & ~opposed);
		g->negative.slices[i] = g_negative ^ (term & (g_nonzero | opposed));
		f->nonzero.slices[i] = f_nonzero ^ ((f_nonzero ^ g_nonzero) & exchange);
		f->negative.slices[i] = f_negative ^ (signs_differ & exchange);
	}
}

KERNEL void invert_mod_3(struct sv_ntru_poly *a)
{
	struct planes f = { 0 }, g, v = { 0 }, w = { .nonzero.words = { { 1 } } };
	uint64_t minus_delta = UINT64_MAX;

	load_phi(&f.nonzero);
	load_plane(&g.nonzero, a, 0);
	load_plane(&g.negative, a, 1);
	for (size_t i = 0; i < SLICES; i++)
		g.nonzero.slices[i] |= g.negative.slices[i];
	for (size_t step = 0; step < NTRU_DIVISION_STEPS; step++) {
		uint64_t add = constant_term_mask(&g.nonzero);
		slice exchange = spread(advance(&minus_delta, add));
		slice subtract = spread(
			~(constant_term_mask(&f.negative) ^ constant_term_mask(&g.negative)));

		times_x(&v.nonzero);
		times_x(&v.negative);
		eliminate_mod_3(&f, &g, spread(add), subtract, exchange);
		eliminate_mod_3(&v, &w, spread(add), subtract, exchange);
		over_x(&g.nonzero);
		over_x(&g.negative);
	}
	slice f_is_minus_one = spread(constant_term_mask(&f.negative));

	for (size_t i = 0; i < SLICES; i++)
		v.negative.slices[i] =
			(v.negative.slices[i] ^ f_is_minus_one) & v.nonzero.slices[i];
	sv_ntru_clear_from(a, 0);
	add_plane(a, &v.nonzero);
	add_plane(a, &v.negative);
}
