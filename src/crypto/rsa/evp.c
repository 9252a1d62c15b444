#include "crypto/rsa/evp.h"

#include <openssl/core_names.h>
#include <openssl/param_build.h>

#include "crypto/rsa/key.h"
#include "crypto/rsa/modular.h"
#include "crypto/secret.h"

enum part {
	N,
	E,
	D,
	P,
	Q,
	D_MOD_P,
	D_MOD_Q,
	Q_INVERSE,
	PARTS,
	PUBLIC_PARTS = D
};

static const char *const part_names[PARTS] = {
	OSSL_PKEY_PARAM_RSA_N,         OSSL_PKEY_PARAM_RSA_E,
	OSSL_PKEY_PARAM_RSA_D,         OSSL_PKEY_PARAM_RSA_FACTOR1,
	OSSL_PKEY_PARAM_RSA_FACTOR2,   OSSL_PKEY_PARAM_RSA_EXPONENT1,
	OSSL_PKEY_PARAM_RSA_EXPONENT2, OSSL_PKEY_PARAM_RSA_COEFFICIENT1,
};

/* Returns the part's length in bits, or 0 if it is missing or does not fit. */
static size_t read_part(sv_limb *number, size_t limbs, const EVP_PKEY *from, enum part part)
{
	uint8_t bytes[SV_RSA_MAX_BYTES];
	size_t len = limbs * sizeof *number, bits = 0;
	BIGNUM *value = NULL;

	if (EVP_PKEY_get_bn_param(from, part_names[part], &value) &&
	    BN_bn2binpad(value, bytes, (int)len) > 0) {
		sv_number_load(number, limbs, bytes, len);
		bits = (size_t)BN_num_bits(value);
	}
	BN_clear_free(value);
	return bits;
}

bool sv_rsa_public_from_evp(struct sv_rsa_public *key, const EVP_PKEY *from)
{
	*key = (struct sv_rsa_public){ 0 };
	size_t bits = read_part(key->n.value, SV_MAX_LIMBS, from, N);

	if (bits < SV_RSA_MIN_BITS || key->n.value[0] % 2 == 0 ||
	    read_part(key->exponent, SV_COUNT(key->exponent), from, E) < 2 ||
	    key->exponent[0] % 2 == 0)
		return false;
	sv_rsa_prepare_public(key, bits);
	return true;
}

/* Takes an exponent to its negative mod (prime - 1). */
static void negate(sv_limb *negative, const sv_limb *exponent, const struct sv_modulus *prime)
{
	sv_limb even[RSA_MAX_PRIME_LIMBS];

	sv_number_copy(even, prime->value, prime->limbs);
	even[0]--;
	sv_number_subtract(negative, even, exponent, prime->limbs);
}

static SV_OWN_FRAME bool read_secrets(struct sv_rsa_private *key, const EVP_PKEY *from)
{
	size_t bits[2] = { read_part(key->primes[0].value, RSA_MAX_PRIME_LIMBS, from, P),
		           read_part(key->primes[1].value, RSA_MAX_PRIME_LIMBS, from, Q) };
	size_t limbs = sv_limbs_for(SV_MAX(bits[0], bits[1]));

	if (bits[0] + bits[1] < key->public_key.bits)
		return false;
	for (unsigned side = 0; side < 2; side++) {
		struct sv_modulus *prime = &key->primes[side];

		if (bits[side] < 2 || prime->value[0] % 2 == 0 ||
		    !read_part(key->exponents[side], limbs, from, D_MOD_P + side))
			return false;
		prime->limbs = limbs;
		sv_modulus_prepare(sv_rsa_arithmetic(), prime, bits[side]);
		negate(key->exponents[side], key->exponents[side], prime);
	}
	return read_part(key->q_inverse, limbs, from, Q_INVERSE) > 0;
}

bool sv_rsa_private_from_evp(struct sv_rsa_private *key, const EVP_PKEY *from)
{
	sv_wipe(key, sizeof *key);
	bool done = sv_rsa_public_from_evp(&key->public_key, from) && read_secrets(key, from);

	if (!done)
		sv_wipe(key, sizeof *key);
	sv_wipe_stack(RSA_STACK_BYTES);
	return done;
}

/* OpenSSL wipes the copies that it makes of "secure" numbers. */
static BIGNUM *to_bignum(const sv_limb *number, size_t limbs)
{
	uint8_t bytes[SV_RSA_MAX_BYTES];
	size_t len = limbs * sizeof *number;
	BIGNUM *value = BN_secure_new();

	sv_number_store(bytes, len, number);
	if (value && !BN_bin2bn(bytes, (int)len, value)) {
		BN_clear_free(value);
		return NULL;
	}
	return value;
}

/* Frees the parts, any of which may be NULL. */
static EVP_PKEY *assemble(BIGNUM **parts, size_t count)
{
	EVP_PKEY_CTX *context = EVP_PKEY_CTX_new_from_name(NULL, "RSA", NULL);
	OSSL_PARAM_BLD *builder = OSSL_PARAM_BLD_new();
	bool whole = context && builder;
	EVP_PKEY *key = NULL;

	for (size_t i = 0; whole && i < count; i++)
		whole = parts[i] && OSSL_PARAM_BLD_push_BN(builder, part_names[i], parts[i]);
	OSSL_PARAM *params = whole ? OSSL_PARAM_BLD_to_param(builder) : NULL;

	if (params && EVP_PKEY_fromdata_init(context) > 0)
		EVP_PKEY_fromdata(context, &key,
		                  count == PARTS ? EVP_PKEY_KEYPAIR : EVP_PKEY_PUBLIC_KEY, params);
	OSSL_PARAM_free(params);
	OSSL_PARAM_BLD_free(builder);
	EVP_PKEY_CTX_free(context);
	for (size_t i = 0; i < count; i++)
		BN_clear_free(parts[i]);
	return key;
}

static void write_public_parts(BIGNUM **parts, const struct sv_rsa_public *key)
{
	parts[N] = to_bignum(key->n.value, key->n.limbs);
	parts[E] = to_bignum(key->exponent, SV_COUNT(key->exponent));
}

EVP_PKEY *sv_rsa_public_to_evp(const struct sv_rsa_public *key)
{
	BIGNUM *parts[PUBLIC_PARTS];

	write_public_parts(parts, key);
	return assemble(parts, PUBLIC_PARTS);
}

/* We keep no d, but OpenSSL insists on one: 1/e mod (n - p - q + 1). */
static BIGNUM *derive_d(BIGNUM *const *parts)
{
	BN_CTX *scratch = BN_CTX_secure_new();
	BIGNUM *totient = BN_secure_new(), *d = BN_secure_new();
	bool done = scratch && totient && d && parts[N] && parts[E] && parts[P] && parts[Q] &&
	            BN_sub(totient, parts[N], parts[P]) && BN_sub(totient, totient, parts[Q]) &&
	            BN_add_word(totient, 1);

	if (done)
		BN_set_flags(totient, BN_FLG_CONSTTIME);
	if (!done || !BN_mod_inverse(d, parts[E], totient, scratch)) {
		BN_clear_free(d);
		d = NULL;
	}
	BN_clear_free(totient);
	BN_CTX_free(scratch);
	return d;
}

static SV_OWN_FRAME EVP_PKEY *write_private(const struct sv_rsa_private *key)
{
	size_t limbs = key->primes[0].limbs;
	sv_limb exponent[RSA_MAX_PRIME_LIMBS];
	BIGNUM *parts[PARTS];

	write_public_parts(parts, &key->public_key);
	for (size_t side = 0; side < 2; side++) {
		negate(exponent, key->exponents[side], &key->primes[side]);
		parts[P + side] = to_bignum(key->primes[side].value, limbs);
		parts[D_MOD_P + side] = to_bignum(exponent, limbs);
	}
	parts[Q_INVERSE] = to_bignum(key->q_inverse, limbs);
	parts[D] = derive_d(parts);
	return assemble(parts, PARTS);
}

EVP_PKEY *sv_rsa_private_to_evp(const struct sv_rsa_private *key)
{
	EVP_PKEY *result = write_private(key);

	sv_wipe_stack(RSA_STACK_BYTES);
	return result;
}
