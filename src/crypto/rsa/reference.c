/* The textbook methods: a schoolbook product, then Montgomery's reduction, and a square and a
 * product for every bit of the exponent. */
#include "crypto/rsa/modular.h"

static void multiply(sv_limb *product, const sv_limb *a, const sv_limb *b,
                     const struct sv_modulus *modulus)
{
	sv_limb wide[2 * SV_MAX_LIMBS], carries[SV_MAX_LIMBS], less[SV_MAX_LIMBS];
	size_t limbs = modulus->limbs;

	sv_number_set(wide, 0, limbs);
	for (size_t i = 0; i < limbs; i++)
		wide[limbs + i] = sv_number_add_multiple(wide + i, a, b[i], limbs);
	for (size_t i = 0; i < limbs; i++)
		carries[i] = sv_number_add_multiple(wide + i, modulus->value,
		                                    wide[i] * modulus->minus_inverse, limbs);
	sv_limb overflow = sv_number_add(product, wide + limbs, carries, limbs);

	sv_number_subtract(less, product, modulus->value, limbs);
	sv_number_copy_if(product, less, -overflow, limbs);
}

static void square(sv_limb *result, const sv_limb *a, const struct sv_modulus *modulus)
{
	multiply(result, a, a, modulus);
}

static void raise_one(const struct sv_rsa_kernel *kernel, const struct sv_power *power)
{
	sv_limb result[RSA_MAX_PRIME_LIMBS], product[RSA_MAX_PRIME_LIMBS];
	size_t limbs = power->modulus->limbs;

	sv_mod_one(kernel, result, power->modulus);
	for (size_t bit = limbs * SV_LIMB_BITS; bit-- > 0;) {
		sv_mod_multiply(kernel, result, result, result, power->modulus);
		sv_mod_multiply(kernel, product, result, power->value, power->modulus);
		sv_number_copy_if(result, product, -sv_number_bits(power->exponent, limbs, bit, 1),
		                  limbs);
	}
	sv_number_copy(power->value, result, limbs);
}

static void raise_pair(const struct sv_rsa_kernel *kernel, const struct sv_power pair[static 2])
{
	raise_one(kernel, &pair[0]);
	raise_one(kernel, &pair[1]);
}

const struct sv_rsa_kernel sv_rsa_reference = {
	.kernel = { .name = "reference", .constant_time = true, .by_name_only = true },
	.multiply = multiply,
	.square = square,
	.raise_pair = raise_pair,
};
