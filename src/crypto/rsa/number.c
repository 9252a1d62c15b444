#include "crypto/rsa/number.h"

#include "crypto/secret.h"

void sv_number_load(sv_limb *a, size_t limbs, const uint8_t *bytes, size_t len)
{
	sv_number_set(a, 0, limbs);
	for (size_t i = 0; i < len; i++)
		a[i / sizeof *a] |= (sv_limb)bytes[len - 1 - i] << i % sizeof *a * 8;
}

void sv_number_store(uint8_t *bytes, size_t len, const sv_limb *a)
{
	for (size_t i = 0; i < len; i++)
		bytes[len - 1 - i] = (uint8_t)(a[i / sizeof *a] >> i % sizeof *a * 8);
}

sv_limb sv_number_add(sv_limb *sum, const sv_limb *a, const sv_limb *b, size_t limbs)
{
	sv_limb carry = 0;

	for (size_t i = 0; i < limbs; i++) {
		sv_double_limb wide = (sv_double_limb)a[i] + b[i] + carry;

		sum[i] = (sv_limb)wide;
		carry = (sv_limb)(wide >> SV_LIMB_BITS);
	}
	return carry;
}

sv_limb sv_number_subtract(sv_limb *difference, const sv_limb *a, const sv_limb *b, size_t limbs)
{
	sv_limb borrow = 0;

	for (size_t i = 0; i < limbs; i++) {
		sv_double_limb wide = (sv_double_limb)a[i] - b[i] - borrow;

		difference[i] = (sv_limb)wide;
		borrow = (sv_limb)(wide >> SV_LIMB_BITS) & 1;
	}
	return borrow;
}

sv_limb sv_number_add_multiple(sv_limb *sum, const sv_limb *a, sv_limb factor, size_t limbs)
{
	sv_limb carry = 0;

	for (size_t i = 0; i < limbs; i++) {
		sv_double_limb wide = (sv_double_limb)a[i] * factor + sum[i] + carry;

		sum[i] = (sv_limb)wide;
		carry = (sv_limb)(wide >> SV_LIMB_BITS);
	}
	return carry;
}

sv_limb sv_limb_is_zero(sv_limb a)
{
	return (((a | -a) >> (SV_LIMB_BITS - 1)) ^ sv_opaque_zero()) - 1;
}

sv_limb sv_number_equal(const sv_limb *a, const sv_limb *b, size_t limbs)
{
	sv_limb differences = 0;

	for (size_t i = 0; i < limbs; i++)
		differences |= a[i] ^ b[i];
	return sv_limb_is_zero(differences);
}

sv_limb sv_number_less(const sv_limb *a, const sv_limb *b, size_t limbs)
{
	sv_limb difference[SV_MAX_LIMBS];

	return -(sv_number_subtract(difference, a, b, limbs) ^ sv_opaque_zero());
}

void sv_number_copy_if(sv_limb *to, const sv_limb *from, sv_limb condition, size_t limbs)
{
	condition ^= sv_opaque_zero();
	for (size_t i = 0; i < limbs; i++)
		to[i] ^= (to[i] ^ from[i]) & condition;
}

sv_limb sv_number_bits(const sv_limb *a, size_t limbs, size_t first, unsigned count)
{
	size_t limb = first / SV_LIMB_BITS, shift = first % SV_LIMB_BITS;
	sv_limb bits = a[limb] >> shift;

	if (shift + count > SV_LIMB_BITS && limb + 1 < limbs)
		bits |= a[limb + 1] << (SV_LIMB_BITS - shift);
	return bits & (((sv_limb)1 << count) - 1);
}

/* An odd number is its own inverse mod 8, and each of Newton's steps doubles the right bits. */
sv_limb sv_limb_inverse(sv_limb odd)
{
	sv_limb inverse = odd;

	for (unsigned bits = 3; bits < SV_LIMB_BITS; bits *= 2)
		inverse *= 2 - odd * inverse;
	return inverse;
}

bool sv_reveal(sv_limb condition)
{
	sv_mark_public(&condition, sizeof condition);
	return condition != 0;
}
