/* Exponentiation by fixed windows: the same products, and the same loads, for every exponent. */
#include "crypto/rsa/modular.h"

/* Compilers map this type to SIMD registers where there are any. */
typedef uint32_t chunk __attribute__((vector_size(16), aligned(4), may_alias));

enum {
	BAND_CHUNKS = SV_BAND_BITS / 8 / sizeof(chunk)
};

/* Reads the whole table, and keeps one entry. */
static void look_up(sv_limb *entry, const sv_limb *table, sv_limb index, size_t limbs)
{
	chunk masks[RSA_WINDOW_ENTRIES], distance = (chunk){ 0 } + (uint32_t)index;

	for (size_t i = 0; i < RSA_WINDOW_ENTRIES; i++, distance -= 1)
		masks[i] = ((distance | -distance) >> 31) - 1;
	/* The compiler must not know that these are masks, or it might branch on them. */
	__asm__("" : : "r"(masks) : "memory");
	for (size_t band = 0; band < limbs; band += SV_BAND_LIMBS) {
		chunk kept[BAND_CHUNKS] = { { 0 } };

		for (size_t i = 0; i < RSA_WINDOW_ENTRIES; i++) {
#pragma GCC unroll 4
			for (size_t k = 0; k < BAND_CHUNKS; k++)
				kept[k] |=
					((const chunk *)(table + i * limbs + band))[k] & masks[i];
		}
#pragma GCC unroll 4
		for (size_t k = 0; k < BAND_CHUNKS; k++)
			((chunk *)(entry + band))[k] = kept[k];
	}
}

static void raise_one(const struct sv_rsa_kernel *kernel, const struct sv_power *power)
{
	_Alignas(64) sv_limb table[RSA_WINDOW_ENTRIES * RSA_MAX_PRIME_LIMBS];
	_Alignas(64) sv_limb entry[RSA_MAX_PRIME_LIMBS];
	const struct sv_modulus *modulus = power->modulus;
	size_t limbs = modulus->limbs;
	size_t bit = (limbs * SV_LIMB_BITS - 1) / RSA_WINDOW_BITS * RSA_WINDOW_BITS;
	sv_limb *value = power->value;

	sv_mod_one(kernel, table, modulus);
	sv_number_copy(table + limbs, value, limbs);
	for (size_t i = 2; i < RSA_WINDOW_ENTRIES; i += 2) {
		kernel->square(table + i * limbs, table + i / 2 * limbs, modulus);
		kernel->multiply(table + (i + 1) * limbs, table + i * limbs, value, modulus);
	}
	look_up(value, table, sv_number_bits(power->exponent, limbs, bit, RSA_WINDOW_BITS), limbs);
	while (bit > 0) {
		bit -= RSA_WINDOW_BITS;
		look_up(entry, table, sv_number_bits(power->exponent, limbs, bit, RSA_WINDOW_BITS),
		        limbs);
		for (size_t i = 0; i < RSA_WINDOW_BITS; i++)
			kernel->square(value, value, modulus);
		kernel->multiply(value, value, entry, modulus);
	}
	sv_mod_multiply(kernel, value, value, table, modulus); /* by 1, to reduce it fully */
}

void sv_rsa_raise_by_windows(const struct sv_rsa_kernel *kernel,
                             const struct sv_power pair[static 2])
{
	raise_one(kernel, &pair[0]);
	raise_one(kernel, &pair[1]);
}
