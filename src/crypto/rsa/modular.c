#include "crypto/rsa/modular.h"

/* For a number below twice the modulus, whose bit above the last limb is `carry`. */
static void reduce_once(sv_limb *a, sv_limb carry, const struct sv_modulus *modulus)
{
	sv_limb less[SV_MAX_LIMBS];
	sv_limb borrow = sv_number_subtract(less, a, modulus->value, modulus->limbs);

	sv_number_copy_if(a, less, (borrow ^ carry) - 1, modulus->limbs);
}

void sv_mod_add(sv_limb *sum, const sv_limb *a, const sv_limb *b, const struct sv_modulus *modulus)
{
	reduce_once(sum, sv_number_add(sum, a, b, modulus->limbs), modulus);
}

void sv_mod_subtract(sv_limb *difference, const sv_limb *a, const sv_limb *b,
                     const struct sv_modulus *modulus)
{
	sv_limb borrow = sv_number_subtract(difference, a, b, modulus->limbs);

	sv_number_add_multiple(difference, modulus->value, borrow, modulus->limbs);
}

void sv_mod_multiply(const struct sv_rsa_kernel *kernel, sv_limb *product, const sv_limb *a,
                     const sv_limb *b, const struct sv_modulus *modulus)
{
	kernel->multiply(product, a, b, modulus);
	reduce_once(product, 0, modulus);
}

void sv_mod_enter(const struct sv_rsa_kernel *kernel, sv_limb *form, const sv_limb *a,
                  const struct sv_modulus *modulus)
{
	sv_mod_multiply(kernel, form, a, modulus->r_squared, modulus);
}

void sv_mod_leave(const struct sv_rsa_kernel *kernel, sv_limb *plain, const sv_limb *a,
                  const struct sv_modulus *modulus)
{
	sv_limb one[SV_MAX_LIMBS];

	sv_number_set(one, 1, modulus->limbs);
	sv_mod_multiply(kernel, plain, a, one, modulus);
}

void sv_mod_one(const struct sv_rsa_kernel *kernel, sv_limb *one, const struct sv_modulus *modulus)
{
	sv_mod_leave(kernel, one, modulus->r_squared, modulus);
}

/* Doubling reaches the Montgomery form of 2^bands, and squaring that of R. Nothing divides. */
void sv_modulus_prepare(const struct sv_rsa_kernel *kernel, struct sv_modulus *modulus, size_t bits)
{
	size_t bands = modulus->limbs / SV_BAND_LIMBS, top = bits - 1;
	sv_limb *power = modulus->r_squared;

	modulus->minus_inverse = -sv_limb_inverse(modulus->value[0]);
	sv_number_set(power, 0, modulus->limbs);
	power[top / SV_LIMB_BITS] = (sv_limb)1 << top % SV_LIMB_BITS;
	for (; top < bands * SV_BAND_BITS + bands; top++)
		sv_mod_add(power, power, power, modulus);
	for (size_t per_band = 1; per_band < SV_BAND_BITS; per_band *= 2)
		sv_mod_multiply(kernel, power, power, power, modulus);
}

void sv_rsa_multiply(sv_limb *product, const sv_limb *a, const sv_limb *b,
                     const struct sv_modulus *modulus)
{
	sv_mod_multiply(sv_rsa_arithmetic(), product, a, b, modulus);
}
