/* Key generation. Every candidate is drawn afresh, so the time spent on those that fail says
 * nothing about the primes, and those that pass all take the same path. */
#include <sodium.h>

#include "base/bytes.h"
#include "crypto/rsa/key.h"
#include "crypto/rsa/modular.h"
#include "crypto/secret.h"

enum {
	SIEVE_LIMIT = 2048,
	SIEVE_PRIMES = 308, /* the odd ones below that */
	/* A random composite of 512 bits or more passes so many with a chance below 2^-100 (FIPS
	 * 186-4, appendix C.3, asks for 7). */
	MILLER_RABIN_ROUNDS = 8,
};

struct divisor {
	sv_limb value, minus_inverse;
};

struct search {
	const struct sv_rsa_kernel *kernel;
	const uint8_t *seed;
	uint64_t draws;
	size_t limbs;
	struct divisor sieve[SIEVE_PRIMES], exponent;
};

static struct divisor make_divisor(sv_limb odd)
{
	return (struct divisor){ odd, -sv_limb_inverse(odd) };
}

static void list_small_primes(struct divisor sieve[static SIEVE_PRIMES])
{
	bool composite[SIEVE_LIMIT] = { false };

	for (sv_limb odd = 3; odd < SIEVE_LIMIT; odd += 2) {
		if (composite[odd])
			continue;
		*sieve++ = make_divisor(odd);
		for (sv_limb multiple = odd * odd; multiple < SIEVE_LIMIT; multiple += odd)
			composite[multiple] = true;
	}
}

/* a / 2^SV_LIMB_BITS mod the divisor. A division instruction's time would depend on a. */
static sv_limb fold(sv_double_limb a, const struct divisor *divisor)
{
	sv_limb quotient = (sv_limb)a * divisor->minus_inverse;

	return (sv_limb)((a + (sv_double_limb)quotient * divisor->value) >> SV_LIMB_BITS);
}

/* a / R mod the divisor, from 0 to the divisor itself. For 65537, R is 1. */
static sv_limb residue(const sv_limb *a, size_t limbs, const struct divisor *divisor)
{
	sv_limb rest = 0;

	for (size_t i = 0; i < limbs; i++)
		rest = fold((sv_double_limb)rest + a[i], divisor);
	return rest;
}

static void draw(struct search *search, sv_limb *number)
{
	uint8_t bytes[RSA_MAX_PRIME_LIMBS * sizeof *number],
		nonce[crypto_stream_chacha20_NONCEBYTES];
	size_t len = search->limbs * sizeof *number;

	sv_store_le64(nonce, search->draws++);
	crypto_stream_chacha20(bytes, len, nonce, search->seed);
	sv_mark_secret(bytes, len);
	sv_number_load(number, search->limbs, bytes, len);
}

static bool passes_sieve(const struct search *search, const sv_limb *candidate)
{
	for (const struct divisor *prime = search->sieve; prime < search->sieve + SIEVE_PRIMES;
	     prime++)
		if (sv_reveal(sv_limb_is_zero(residue(candidate, search->limbs, prime) ^
		                              prime->value)))
			return false;
	/* The exponent must not divide the prime less one. */
	return !sv_reveal(
		sv_limb_is_zero(residue(candidate, search->limbs, &search->exponent) ^ 1));
}

/* The two top bits give the product its full length. The two lowest make Miller and Rabin's test a
 * single power, with no loop whose length is secret. */
static void draw_candidate(struct search *search, struct sv_modulus *candidate)
{
	candidate->limbs = search->limbs;
	do {
		draw(search, candidate->value);
		candidate->value[0] |= 3;
		candidate->value[search->limbs - 1] |= (sv_limb)3 << (SV_LIMB_BITS - 2);
	} while (!passes_sieve(search, candidate->value));
	sv_modulus_prepare(search->kernel, candidate, search->limbs * SV_LIMB_BITS);
}

static bool is_plus_or_minus_one(const struct sv_rsa_kernel *kernel, const struct sv_power *power)
{
	sv_limb one[RSA_MAX_PRIME_LIMBS], minus_one[RSA_MAX_PRIME_LIMBS];
	size_t limbs = power->modulus->limbs;

	sv_mod_one(kernel, one, power->modulus);
	sv_number_subtract(minus_one, power->modulus->value, one, limbs);
	return sv_reveal(sv_number_equal(power->value, one, limbs) |
	                 sv_number_equal(power->value, minus_one, limbs));
}

/* One round for each of two candidates: a random base to the power (candidate - 1) / 2. */
static void test_pair(struct search *search, const struct sv_modulus candidates[static 2],
                      bool passed[static 2])
{
	sv_limb bases[2][RSA_MAX_PRIME_LIMBS], halves[2][RSA_MAX_PRIME_LIMBS];
	struct sv_power pair[2];

	for (size_t side = 0; side < 2; side++) {
		const sv_limb *value = candidates[side].value;

		for (size_t i = 0; i < search->limbs; i++)
			halves[side][i] = value[i] >> 1 | value[i + 1] << (SV_LIMB_BITS - 1);
		draw(search, bases[side]);
		sv_mod_enter(search->kernel, bases[side], bases[side], &candidates[side]);
		pair[side] = (struct sv_power){ bases[side], halves[side], &candidates[side] };
	}
	search->kernel->raise_pair(search->kernel, pair);
	for (size_t side = 0; side < 2; side++)
		passed[side] = is_plus_or_minus_one(search->kernel, &pair[side]);
}

/* Two candidates are always on trial. One that fails a round is replaced; one that has passed all
 * its rounds is kept. */
static void find_primes(struct search *search, struct sv_modulus primes[static 2])
{
	struct sv_modulus candidates[2] = { { 0 } };
	unsigned rounds[2] = { 0, 0 };
	bool passed[2];

	for (size_t found = 0; found < 2;) {
		for (size_t side = 0; side < 2; side++)
			if (rounds[side] == 0)
				draw_candidate(search, &candidates[side]);
		test_pair(search, candidates, passed);
		for (size_t side = 0; side < 2 && found < 2; side++) {
			rounds[side] = passed[side] ? rounds[side] + 1 : 0;
			if (rounds[side] == MILLER_RABIN_ROUNDS) {
				primes[found++] = candidates[side];
				rounds[side] = 0;
			}
		}
	}
}

/* -1/e mod (p - 1) is (k (p - 1) - 1) / e, where k = 1/(p - 1) mod e. */
static void derive_exponent(const struct search *search, sv_limb *exponent, const sv_limb *prime)
{
	const struct divisor *e = &search->exponent;
	sv_limb even[RSA_MAX_PRIME_LIMBS], k = 1, owed = 1;

	sv_number_copy(even, prime, search->limbs);
	even[0]--;
	sv_limb base = residue(even, search->limbs, e);

	for (size_t bit = 0; bit < 16; bit++) /* by Fermat: e - 2 is sixteen ones */
		k = fold((sv_double_limb)fold((sv_double_limb)k * k, e) * base, e);
	sv_number_set(exponent, 0, search->limbs);
	sv_number_add_multiple(exponent, even, k, search->limbs);

	/* The division is exact, so it can start at the low end, and multiply. */
	for (size_t i = 0; i < search->limbs; i++) {
		sv_double_limb rest = (sv_double_limb)exponent[i] - owed;

		exponent[i] = (sv_limb)rest * -e->minus_inverse;
		owed = (sv_limb)((sv_double_limb)exponent[i] * e->value >> SV_LIMB_BITS) -
		       (sv_limb)(rest >> SV_LIMB_BITS);
	}
}

/* q^(p - 2) mod p. Kernels raise pairs, so it is done twice over. */
static void invert_q(const struct sv_rsa_kernel *kernel, struct sv_rsa_private *key)
{
	const struct sv_modulus *p = &key->primes[0];
	sv_limb exponent[RSA_MAX_PRIME_LIMBS], forms[2][RSA_MAX_PRIME_LIMBS];
	const struct sv_power pair[2] = { { forms[0], exponent, p }, { forms[1], exponent, p } };

	sv_number_copy(exponent, p->value, p->limbs);
	exponent[0] -= 2;
	sv_mod_enter(kernel, forms[0], key->primes[1].value, p);
	sv_number_copy(forms[1], forms[0], p->limbs);
	kernel->raise_pair(kernel, pair);
	sv_mod_leave(kernel, key->q_inverse, forms[0], p);
}

static SV_OWN_FRAME void generate(struct sv_rsa_private *key, size_t bits, const uint8_t *seed)
{
	size_t limbs = sv_limbs_for(bits / 2);
	struct search search = { .kernel = sv_rsa_arithmetic(),
		                 .seed = seed,
		                 .limbs = limbs,
		                 .exponent = make_divisor(RSA_USUAL_EXPONENT) };
	const struct sv_modulus *p = &key->primes[0], *q = &key->primes[1];
	sv_limb *n = key->public_key.n.value;

	sv_wipe(key, sizeof *key);
	list_small_primes(search.sieve);
	find_primes(&search, key->primes);
	derive_exponent(&search, key->exponents[0], p->value);
	derive_exponent(&search, key->exponents[1], q->value);
	invert_q(search.kernel, key);

	for (size_t i = 0; i < limbs; i++)
		n[limbs + i] = sv_number_add_multiple(n + i, p->value, q->value[i], limbs);
	key->public_key.exponent[0] = RSA_USUAL_EXPONENT;
	sv_rsa_prepare_public(&key->public_key, bits);
}

void sv_rsa_generate_from_seed(struct sv_rsa_private *key, size_t bits,
                               const uint8_t seed[static SV_RSA_SEED_BYTES])
{
	generate(key, bits, seed);
	sv_wipe_stack(RSA_STACK_BYTES);
}

void sv_rsa_generate(struct sv_rsa_private *key, size_t bits)
{
	const struct sv_rsa_peer *peer = sv_rsa_selected_peer();
	uint8_t seed[SV_RSA_SEED_BYTES];

	/* A peer can run out of memory; our own code cannot fail. */
	if (peer && peer->generate(key, bits))
		return;
	randombytes_buf(seed, sizeof seed);
	sv_rsa_generate_from_seed(key, bits, seed);
	sv_wipe(seed, sizeof seed);
}
