/* Arithmetic mod an odd number, on a kernel's products. The Montgomery form of x is x * R.
 * Results are below the modulus, and may be the same arrays as operands. Nothing here wipes. */
#pragma once

#include "crypto/rsa/kernels.h"

/* Fills in the rest from `limbs` and `value`, which is exactly `bits` long and at least 3. */
void sv_modulus_prepare(const struct sv_rsa_kernel *kernel, struct sv_modulus *modulus,
                        size_t bits);

/* Both operands are below the modulus. */
void sv_mod_add(sv_limb *sum, const sv_limb *a, const sv_limb *b, const struct sv_modulus *modulus);
void sv_mod_subtract(sv_limb *difference, const sv_limb *a, const sv_limb *b,
                     const struct sv_modulus *modulus);

/* a * b / R. At least one operand is below the modulus. */
void sv_mod_multiply(const struct sv_rsa_kernel *kernel, sv_limb *product, const sv_limb *a,
                     const sv_limb *b, const struct sv_modulus *modulus);

/* To and from Montgomery form, for any `a` below R. */
void sv_mod_enter(const struct sv_rsa_kernel *kernel, sv_limb *form, const sv_limb *a,
                  const struct sv_modulus *modulus);
void sv_mod_leave(const struct sv_rsa_kernel *kernel, sv_limb *plain, const sv_limb *a,
                  const struct sv_modulus *modulus);

/* The Montgomery form of 1. */
void sv_mod_one(const struct sv_rsa_kernel *kernel, sv_limb *one, const struct sv_modulus *modulus);
