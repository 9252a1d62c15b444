/* Montgomery products in plain C, for limbs of 32 or 64 bits. They go a column of the result at a
 * time, product and reduction together, so the running sum never leaves the registers. */
#include "crypto/rsa/kernels.h"
#include "crypto/secret.h"

#define INLINE static inline __attribute__((always_inline))

/* Worth low + high * 2^SV_LIMB_BITS. Each has room to spare, so no carry needs a comparison, which
 * a compiler might turn into a branch. */
struct column {
	sv_double_limb low, high;
};

INLINE void add_product(struct column *sum, sv_limb a, sv_limb b)
{
	sv_double_limb product = (sv_double_limb)a * b;

	sum->low += (sv_limb)product;
	sum->high += product >> SV_LIMB_BITS;
}

/* Adds a[i] * b[index - i] for i from `first` to before `end`. */
INLINE void add_products(struct column *sum, const sv_limb *a, const sv_limb *b, size_t index,
                         size_t first, size_t end)
{
#pragma GCC unroll 4
	for (size_t i = first; i < end; i++)
		add_product(sum, a[i], b[index - i]);
}

/* Each product of two different limbs occurs twice in a square, and is computed once. */
INLINE void add_square(struct column *sum, const sv_limb *a, size_t index, size_t first)
{
	struct column half = { 0, 0 };

	add_products(&half, a, a, index, first, (index + 1) / 2);
	sum->low += 2 * half.low;
	sum->high += 2 * half.high;
	if (index % 2 == 0)
		add_product(sum, a[index / 2], a[index / 2]);
}

INLINE sv_limb next_column(struct column *sum)
{
	sv_limb finished = (sv_limb)sum->low;

	*sum = (struct column){ (sum->low >> SV_LIMB_BITS) + sum->high, 0 };
	return finished;
}

static void subtract_if(sv_limb *a, const struct sv_modulus *modulus, sv_limb overflow)
{
	sv_limb mask = -(overflow ^ sv_opaque_zero());
	sv_double_limb sum = 1;

	for (size_t i = 0; i < modulus->limbs; i++, sum >>= SV_LIMB_BITS) {
		sum += (sv_double_limb)a[i] + (sv_limb) ~(modulus->value[i] & mask);
		a[i] = (sv_limb)sum;
	}
}

/* A limb of the result is written only after the operands' limbs at that place were last read. */
INLINE void montgomery(sv_limb *result, const sv_limb *a, const sv_limb *b,
                       const struct sv_modulus *modulus, bool squaring)
{
	sv_limb quotient[SV_MAX_LIMBS];
	size_t limbs = modulus->limbs;
	struct column sum = { 0, 0 };

	for (size_t index = 0; index < limbs; index++) {
		if (squaring)
			add_square(&sum, a, index, 0);
		else
			add_products(&sum, a, b, index, 0, index + 1);
		add_products(&sum, quotient, modulus->value, index, 0, index);
		quotient[index] = (sv_limb)sum.low * modulus->minus_inverse;
		add_product(&sum, quotient[index], modulus->value[0]);
		next_column(&sum);
	}
	for (size_t first = 1; first <= limbs; first++) {
		size_t index = limbs - 1 + first;

		if (squaring)
			add_square(&sum, a, index, first);
		else
			add_products(&sum, a, b, index, first, limbs);
		add_products(&sum, quotient, modulus->value, index, first, limbs);
		result[first - 1] = next_column(&sum);
	}
	subtract_if(result, modulus, (sv_limb)sum.low);
}

static void multiply(sv_limb *product, const sv_limb *a, const sv_limb *b,
                     const struct sv_modulus *modulus)
{
	montgomery(product, a, b, modulus, false);
}

static void square(sv_limb *result, const sv_limb *a, const struct sv_modulus *modulus)
{
	montgomery(result, a, a, modulus, true);
}

const struct sv_rsa_kernel sv_rsa_portable = {
	.kernel = { .name = "portable", .constant_time = true },
	.multiply = multiply,
	.square = square,
	.raise_pair = sv_rsa_raise_by_windows,
};
