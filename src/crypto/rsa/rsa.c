/* The public and the private operation. */
#include "crypto/rsa/rsa.h"

#include <sodium.h>

#include "crypto/rsa/modular.h"
#include "crypto/secret.h"

enum {
	PUBLIC_STACK_BYTES = 32 * 1024
};

static bool exponent_bit(const struct sv_rsa_public *key, size_t bit)
{
	return key->exponent[bit / SV_LIMB_BITS] >> bit % SV_LIMB_BITS & 1;
}

/* form^(e - 1) * last, in the form that `last` has. That is below n, and `out` may be it. */
static void raise_public(const struct sv_rsa_kernel *kernel, const struct sv_rsa_public *key,
                         sv_limb *out, const sv_limb *form, const sv_limb *last)
{
	sv_limb power[SV_MAX_LIMBS];
	size_t bit = 8 * sizeof key->exponent - 1;

	while (!exponent_bit(key, bit))
		bit--;
	sv_number_copy(power, form, key->n.limbs);
	while (bit-- > 0) {
		kernel->square(power, power, &key->n);
		if (bit > 0 && exponent_bit(key, bit))
			kernel->multiply(power, power, form, &key->n);
	}
	sv_mod_multiply(kernel, out, power, last, &key->n);
}

static void encrypt(const struct sv_rsa_kernel *kernel, const struct sv_rsa_public *key,
                    sv_limb *out, const sv_limb *in)
{
	sv_limb form[SV_MAX_LIMBS];

	sv_mod_enter(kernel, form, in, &key->n);
	raise_public(kernel, key, out, form, in);
}

/* The Montgomery form of a number with twice the prime's limbs. */
static void enter_wide(const struct sv_rsa_kernel *kernel, sv_limb *form, const sv_limb *wide,
                       const struct sv_modulus *prime)
{
	sv_limb high[RSA_MAX_PRIME_LIMBS];

	sv_mod_enter(kernel, high, wide + prime->limbs, prime);
	sv_mod_enter(kernel, high, high, prime);
	sv_mod_enter(kernel, form, wide, prime);
	sv_mod_add(form, form, high, prime);
}

/* x = x^-d, by the Chinese remainder theorem and Garner's formula. Limbs above n's are zero. */
static void raise_private(const struct sv_rsa_kernel *kernel, const struct sv_rsa_private *key,
                          sv_limb x[static SV_MAX_LIMBS])
{
	const struct sv_modulus *p = &key->primes[0], *q = &key->primes[1];
	sv_limb mod_p[RSA_MAX_PRIME_LIMBS], mod_q[RSA_MAX_PRIME_LIMBS];
	const struct sv_power pair[2] = { { mod_p, key->exponents[0], p },
		                          { mod_q, key->exponents[1], q } };

	enter_wide(kernel, mod_p, x, p);
	enter_wide(kernel, mod_q, x, q);
	kernel->raise_pair(kernel, pair);

	sv_mod_leave(kernel, x, mod_q, q);
	sv_mod_enter(kernel, mod_q, x, p);
	sv_mod_subtract(mod_p, mod_p, mod_q, p);
	sv_mod_multiply(kernel, mod_p, mod_p, key->q_inverse, p);
	for (size_t i = 0; i < p->limbs; i++)
		x[p->limbs + i] = sv_number_add_multiple(x + i, q->value, mod_p[i], p->limbs);
}

/* With a fresh random r and t = c r, the root of c is t (t^(e-1) r)^-d. The primes meet only
 * blinded numbers, and since the key holds -d, nothing has to be inverted or kept between calls. */
static void decrypt(const struct sv_rsa_kernel *kernel, const struct sv_rsa_private *key,
                    sv_limb *root, const sv_limb *c)
{
	const struct sv_modulus *n = &key->public_key.n;
	sv_limb r[SV_MAX_LIMBS], t[SV_MAX_LIMBS];

	randombytes_buf(r, n->limbs * sizeof *r);
	sv_mark_secret(r, n->limbs * sizeof *r);
	sv_mod_enter(kernel, t, c, n);
	sv_mod_multiply(kernel, t, t, r, n);
	sv_mod_leave(kernel, r, r, n);

	sv_number_set(root, 0, SV_MAX_LIMBS);
	raise_public(kernel, &key->public_key, root, t, r);
	raise_private(kernel, key, root);
	sv_mod_multiply(kernel, root, root, t, n);
}

static bool load_block(sv_limb *number, const struct sv_rsa_public *key, const uint8_t *block)
{
	sv_number_load(number, key->n.limbs, block, key->bytes);
	return sv_reveal(sv_number_less(number, key->n.value, key->n.limbs));
}

static SV_OWN_FRAME bool public_op(const struct sv_rsa_public *key, uint8_t *out, const uint8_t *in)
{
	const struct sv_rsa_peer *peer = sv_rsa_selected_peer();
	sv_limb number[SV_MAX_LIMBS];

	if (!load_block(number, key, in))
		return false;
	if (peer)
		return peer->public_op(key, out, in);
	encrypt(sv_rsa_arithmetic(), key, number, number);
	sv_number_store(out, key->bytes, number);
	sv_mark_public(out, key->bytes);
	return true;
}

/* A wrong result, from a fault in one half of the CRT, would give away a prime. */
static SV_OWN_FRAME bool private_op(const struct sv_rsa_private *key, uint8_t *out,
                                    const uint8_t *in)
{
	const struct sv_rsa_peer *peer = sv_rsa_selected_peer();
	const struct sv_rsa_kernel *kernel = sv_rsa_arithmetic();
	const struct sv_rsa_public *public_key = &key->public_key;
	sv_limb c[SV_MAX_LIMBS], root[SV_MAX_LIMBS], check[SV_MAX_LIMBS];

	if (!load_block(c, public_key, in))
		return false;
	if (peer)
		return peer->private_op(key, out, in);
	decrypt(kernel, key, root, c);
	encrypt(kernel, public_key, check, root);
	if (!sv_reveal(sv_number_equal(check, c, public_key->n.limbs)))
		return false;
	sv_number_store(out, public_key->bytes, root);
	return true;
}

bool sv_rsa_public_op(const struct sv_rsa_public *key, uint8_t *out, const uint8_t *in)
{
	bool done = public_op(key, out, in);

	sv_wipe_stack(PUBLIC_STACK_BYTES);
	return done;
}

bool sv_rsa_private_op(const struct sv_rsa_private *key, uint8_t *out, const uint8_t *in)
{
	bool done = private_op(key, out, in);

	if (!done)
		sv_wipe(out, key->public_key.bytes);
	sv_wipe_stack(RSA_STACK_BYTES);
	return done;
}
