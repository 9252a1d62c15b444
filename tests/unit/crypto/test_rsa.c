#include <openssl/core_names.h>
#include <openssl/param_build.h>
#include <openssl/rsa.h>
#include <sodium.h>
#include <string.h>

#include "base/prng.h"
#include "crypto/rsa/evp.h"
#include "crypto/rsa/modular.h"
#include "crypto/rsa/pem.h"
#include "support/check.h"
#include "support/kernels.h"
#include "support/wycheproof.h"

#define VECTORS "wycheproof/rsa_oaep_2048_sha256_mgf1sha256_test.json"

static struct sv_rsa_private key;
static EVP_PKEY *peer_key;
static struct sv_prng prng;
static BN_CTX *scratch;

static BIGNUM *to_bignum(const sv_limb *number, size_t limbs)
{
	uint8_t bytes[SV_RSA_MAX_BYTES];

	sv_number_store(bytes, limbs * sizeof *number, number);
	return BN_bin2bn(bytes, (int)(limbs * sizeof *number), BN_CTX_get(scratch));
}

/* Runs of zeroes and ones find the faults in carries that random limbs never reach. */
static void draw_awkward(sv_limb *number, size_t limbs)
{
	size_t style = sv_prng_below(&prng, 4);

	for (size_t i = 0; i < limbs; i++) {
		const sv_limb choices[] = { ~(sv_limb)0, 0, 1, (sv_limb)sv_prng_next(&prng) };

		number[i] = choices[style == 3 ? 3 : sv_prng_below(&prng, 1 + style * 3 / 2)];
	}
}

static void draw_modulus(const struct sv_rsa_kernel *kernel, struct sv_modulus *modulus,
                         size_t bands)
{
	*modulus = (struct sv_modulus){ .limbs = bands * SV_BAND_LIMBS };
	draw_awkward(modulus->value, modulus->limbs);
	modulus->value[0] |= 3;
	sv_modulus_prepare(kernel, modulus,
	                   (size_t)BN_num_bits(to_bignum(modulus->value, modulus->limbs)));
}

/* The number whose Montgomery form this is. */
static BIGNUM *plain(const sv_limb *form, const struct sv_modulus *modulus)
{
	BIGNUM *n = to_bignum(modulus->value, modulus->limbs), *value = BN_CTX_get(scratch);

	assert_true(BN_set_bit(value, (int)modulus->limbs * SV_LIMB_BITS));
	assert_non_null(BN_mod_inverse(value, value, n, scratch));
	assert_true(BN_mod_mul(value, value, to_bignum(form, modulus->limbs), n, scratch));
	return value;
}

static void assert_product(const sv_limb *got, const sv_limb *a, const sv_limb *b,
                           const struct sv_modulus *modulus)
{
	size_t limbs = modulus->limbs;
	BIGNUM *n = to_bignum(modulus->value, limbs), *want = to_bignum(a, limbs);
	BIGNUM *scaled = to_bignum(got, limbs);

	assert_true(BN_mod_mul(want, want, to_bignum(b, limbs), n, scratch));
	assert_true(BN_lshift(scaled, scaled, (int)limbs * SV_LIMB_BITS));
	assert_true(BN_nnmod(scaled, scaled, n, scratch));
	assert_int_equal(BN_cmp(scaled, want), 0);
}

static void check_products(const struct sv_kernel *row)
{
	const struct sv_rsa_kernel *kernel = (const struct sv_rsa_kernel *)row;
	sv_limb a[SV_MAX_LIMBS], b[SV_MAX_LIMBS], got[SV_MAX_LIMBS];
	struct sv_modulus modulus;

	for (size_t trial = 0; trial < 600 && !kernel->peer; trial++) {
		BN_CTX_start(scratch);
		draw_modulus(kernel, &modulus, trial < 32 ? trial + 1 : trial % 4 + 1);
		draw_awkward(a, modulus.limbs);
		draw_awkward(b, modulus.limbs);
		kernel->multiply(got, a, b, &modulus);
		assert_product(got, a, b, &modulus);
		sv_number_copy(got, a, modulus.limbs);
		kernel->square(got, got, &modulus);
		assert_product(got, a, a, &modulus);
		BN_CTX_end(scratch);
	}
}

static void products_match_openssl(void **state)
{
	(void)state;
	for_each_kernel(sv_rsa_kernels, check_products);
}

static void check_one_pair(const struct sv_rsa_kernel *kernel, size_t bands)
{
	sv_limb values[2][RSA_MAX_PRIME_LIMBS], exponents[2][RSA_MAX_PRIME_LIMBS];
	size_t limbs = bands * SV_BAND_LIMBS;
	struct sv_modulus moduli[2];
	struct sv_power pair[2];
	BIGNUM *want[2];

	BN_CTX_start(scratch);
	for (size_t side = 0; side < 2; side++) {
		draw_modulus(kernel, &moduli[side], bands);
		draw_awkward(exponents[side], limbs);
		draw_awkward(values[side], limbs);
		want[side] = BN_CTX_get(scratch);
		assert_true(BN_mod_exp(want[side], to_bignum(values[side], limbs),
		                       to_bignum(exponents[side], limbs),
		                       to_bignum(moduli[side].value, limbs), scratch));
		sv_mod_enter(kernel, values[side], values[side], &moduli[side]);
		pair[side] = (struct sv_power){ values[side], exponents[side], &moduli[side] };
	}
	kernel->raise_pair(kernel, pair);
	for (size_t side = 0; side < 2; side++) {
		assert_true(sv_number_less(values[side], moduli[side].value, limbs));
		assert_int_equal(BN_cmp(plain(values[side], &moduli[side]), want[side]), 0);
	}
	BN_CTX_end(scratch);
}

static void check_powers(const struct sv_kernel *row)
{
	const struct sv_rsa_kernel *kernel = (const struct sv_rsa_kernel *)row;

	for (size_t trial = 0; trial < (row->by_name_only ? 4U : 40U) && !kernel->peer; trial++)
		check_one_pair(kernel, trial < 10 ? trial % 5 + 1 : trial % 2 + 1);
}

static void powers_match_openssl(void **state)
{
	(void)state;
	for_each_kernel(sv_rsa_kernels, check_powers);
}

/* OpenSSL's own OAEP, in the direction that `start` and `run` give. Returns the length. */
static size_t peer_oaep(int (*start)(EVP_PKEY_CTX *, const OSSL_PARAM *),
                        int (*run)(EVP_PKEY_CTX *, uint8_t *, size_t *, const uint8_t *, size_t),
                        uint8_t *out, const uint8_t *in, size_t len)
{
	EVP_PKEY_CTX *context = EVP_PKEY_CTX_new(peer_key, NULL);
	size_t out_len = SV_RSA_MAX_BYTES;
	OSSL_PARAM params[] = {
		OSSL_PARAM_utf8_string(OSSL_ASYM_CIPHER_PARAM_PAD_MODE, "oaep", 4),
		OSSL_PARAM_utf8_string(OSSL_ASYM_CIPHER_PARAM_OAEP_DIGEST, "SHA256", 6),
		OSSL_PARAM_octet_string(OSSL_ASYM_CIPHER_PARAM_OAEP_LABEL, "label", 5),
		OSSL_PARAM_END,
	};

	assert_int_equal(start(context, params), 1);
	assert_int_equal(run(context, out, &out_len, in, len), 1);
	EVP_PKEY_CTX_free(context);
	return out_len;
}

static void check_both_ways(const struct sv_kernel *row)
{
	uint8_t message[SV_RSA_MAX_BYTES] = { 0 }, block[SV_RSA_MAX_BYTES], got[SV_RSA_MAX_BYTES];
	const uint8_t *label = (const uint8_t *)"label";
	size_t bytes = key.public_key.bytes, len = bytes - SV_RSA_OAEP_OVERHEAD;

	if (row == &sv_rsa_reference.kernel && bytes > 512)
		return; /* it would take seconds */
	len -= sv_prng_below(&prng, 2) * sv_prng_below(&prng, len);
	sv_prng_fill(&prng, message, len);
	assert_true(sv_rsa_encrypt(&key.public_key, block, message, len, label, 5));
	assert_int_equal(peer_oaep(EVP_PKEY_decrypt_init_ex, EVP_PKEY_decrypt, got, block, bytes),
	                 len);
	assert_memory_equal(got, message, len);

	sv_prng_fill(&prng, message, len);
	assert_int_equal(peer_oaep(EVP_PKEY_encrypt_init_ex, EVP_PKEY_encrypt, block, message, len),
	                 bytes);
	assert_true(sv_rsa_decrypt(&key, got, len, block, bytes, label, 5));
	assert_memory_equal(got, message, len);
}

static void assert_interoperates(EVP_PKEY *theirs)
{
	peer_key = theirs;
	assert_true(sv_rsa_private_from_evp(&key, theirs));
	for_each_kernel(sv_rsa_kernels, check_both_ways);
	EVP_PKEY_free(theirs);
}

static void keys_made_by_openssl_work_both_ways(void **state)
{
	(void)state;
	assert_interoperates(EVP_RSA_gen(1024));
	assert_interoperates(EVP_RSA_gen(1031));
	assert_interoperates(EVP_RSA_gen(2048));
}

/* Frees the primes. */
static EVP_PKEY *key_from_primes(BIGNUM *p, BIGNUM *q, const char *exponent_hex)
{
	EVP_PKEY_CTX *context = EVP_PKEY_CTX_new_from_name(NULL, "RSA", NULL);
	OSSL_PARAM_BLD *builder = OSSL_PARAM_BLD_new();
	static const char *const names[] = { "n",
		                             "e",
		                             "d",
		                             "rsa-exponent1",
		                             "rsa-exponent2",
		                             "rsa-coefficient1",
		                             "rsa-factor1",
		                             "rsa-factor2" };
	BIGNUM *parts[] = { BN_new(), BN_new(), BN_new(), BN_dup(p), BN_dup(q), BN_new(), p, q };
	EVP_PKEY *made = NULL;

	assert_true(BN_mul(parts[0], p, q, scratch) && BN_hex2bn(&parts[1], exponent_hex) &&
	            BN_sub_word(parts[3], 1) && BN_sub_word(parts[4], 1) &&
	            BN_mul(parts[5], parts[3], parts[4], scratch) &&
	            BN_mod_inverse(parts[2], parts[1], parts[5], scratch) &&
	            BN_mod(parts[3], parts[2], parts[3], scratch) &&
	            BN_mod(parts[4], parts[2], parts[4], scratch) &&
	            BN_mod_inverse(parts[5], q, p, scratch));
	for (size_t i = 0; i < SV_COUNT(parts); i++)
		assert_true(OSSL_PARAM_BLD_push_BN(builder, names[i], parts[i]));
	OSSL_PARAM *params = OSSL_PARAM_BLD_to_param(builder);

	assert_int_equal(EVP_PKEY_fromdata_init(context), 1);
	assert_int_equal(EVP_PKEY_fromdata(context, &made, EVP_PKEY_KEYPAIR, params), 1);
	for (size_t i = 0; i < SV_COUNT(parts); i++)
		BN_free(parts[i]);
	OSSL_PARAM_free(params);
	OSSL_PARAM_BLD_free(builder);
	EVP_PKEY_CTX_free(context);
	return made;
}

/* The published Diffie-Hellman primes spare the search for long ones. */
static void long_and_lopsided_keys_work_both_ways(void **state)
{
	(void)state;
	assert_interoperates(key_from_primes(
		BN_get_rfc2409_prime_768(NULL), BN_get_rfc3526_prime_1536(NULL),
		"f123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"));
	assert_interoperates(key_from_primes(BN_get_rfc3526_prime_2048(NULL),
	                                     BN_get_rfc3526_prime_1536(NULL), "3"));
	assert_interoperates(key_from_primes(BN_get_rfc2409_prime_1024(NULL),
	                                     BN_get_rfc3526_prime_3072(NULL), "10001"));
	assert_interoperates(key_from_primes(BN_get_rfc3526_prime_4096(NULL),
	                                     BN_get_rfc3526_prime_3072(NULL), "11"));
}

static void assert_openssl_accepts_key(size_t bits)
{
	peer_key = sv_rsa_private_to_evp(&key);
	EVP_PKEY_CTX *context = EVP_PKEY_CTX_new(peer_key, NULL);

	assert_int_equal(EVP_PKEY_get_bits(peer_key), bits);
	assert_int_equal(EVP_PKEY_check(context), 1);
	for_each_kernel(sv_rsa_kernels, check_both_ways);
	EVP_PKEY_CTX_free(context);
	EVP_PKEY_free(peer_key);
}

static void generated_keys_are_valid_and_fresh(void **state)
{
	static struct sv_rsa_private earlier;

	(void)state;
	for (size_t trial = 0; trial < 6; trial++) {
		size_t bits = trial < 2 ? 2048 : 1024;

		sv_kernel_prefer(trial == 5 ? "openssl" : NULL);
		sv_rsa_generate(&key, bits);
		assert_openssl_accepts_key(bits);
		assert_memory_not_equal(key.public_key.n.value, earlier.public_key.n.value, 128);
		earlier = key;
	}
}

static const uint8_t seed[SV_RSA_SEED_BYTES] = { 1 };

static void check_same_key(const struct sv_kernel *row)
{
	static struct sv_rsa_private again;

	(void)row;
	sv_rsa_generate_from_seed(&again, 1024, seed);
	assert_memory_equal(&again, &key, sizeof key);
}

static void a_seed_gives_one_key_with_every_kernel(void **state)
{
	(void)state;
	sv_rsa_generate_from_seed(&key, 1024, seed);
	for_each_kernel(sv_rsa_kernels, check_same_key);
}

static void check_edges(const struct sv_kernel *row)
{
	uint8_t blocks[5][128] = { { 0 }, { [127] = 1 } }, got[128], n[128];

	(void)row;
	sv_rsa_export_modulus(n, &key.public_key);
	memcpy(blocks[2], n, sizeof n);
	blocks[2][127]--;
	sv_number_store(blocks[3], 128, key.primes[0].value);
	sv_number_store(blocks[4], 128, key.primes[1].value);
	for (size_t i = 0; i < SV_COUNT(blocks); i++) {
		assert_true(sv_rsa_public_op(&key.public_key, got, blocks[i]));
		assert_true(sv_rsa_private_op(&key, got, got));
		assert_memory_equal(got, blocks[i], sizeof got);
	}
	assert_false(sv_rsa_public_op(&key.public_key, got, n));
	assert_false(sv_rsa_private_op(&key, got, n));
}

static void zero_one_minus_one_and_the_primes_come_back(void **state)
{
	(void)state;
	sv_rsa_generate_from_seed(&key, 1024, seed);
	for_each_kernel(sv_rsa_kernels, check_edges);
}

static void a_fault_releases_nothing(void **state)
{
	sv_limb *targets[] = { key.exponents[0], key.exponents[1], key.q_inverse,
		               key.primes[1].r_squared };
	uint8_t block[128] = { 1, 2, 3 }, got[128];

	(void)state;
	sv_rsa_generate_from_seed(&key, 1024, seed);
	for (size_t i = 0; i < SV_COUNT(targets); i++) {
		assert_true(sv_rsa_private_op(&key, got, block));
		*targets[i] ^= 16;
		assert_false(sv_rsa_private_op(&key, got, block));
		assert_true(sodium_is_zero(got, sizeof got));
		*targets[i] ^= 16;
	}
}

static void assert_refused(const uint8_t *block, size_t block_len, size_t len, size_t label_len)
{
	uint8_t got[128];

	memset(got, 0xff, sizeof got);
	assert_false(sv_rsa_decrypt(&key, got, len, block, block_len, seed, label_len));
	assert_true(sodium_is_zero(got, len));
}

static void wrong_blocks_lengths_and_labels_are_refused(void **state)
{
	uint8_t message[63] = { 1, 2, 3 }, block[128], other[128];

	(void)state;
	sv_rsa_generate_from_seed(&key, 1024, seed);
	assert_false(sv_rsa_encrypt(&key.public_key, block, message, 63, NULL, 0));
	assert_true(sv_rsa_encrypt(&key.public_key, block, NULL, 0, NULL, 0));
	assert_true(sv_rsa_decrypt(&key, NULL, 0, block, 128, NULL, 0));
	assert_true(sv_rsa_encrypt(&key.public_key, block, message, 20, NULL, 0));
	assert_true(sv_rsa_encrypt(&key.public_key, other, message, 20, NULL, 0));
	assert_memory_not_equal(block, other, sizeof block);
	assert_refused(block, 127, 20, 0);
	assert_refused(block, 128, 19, 0);
	assert_refused(block, 128, 21, 0);
	assert_refused(block, 128, 128, 0);
	assert_refused(block, 128, 20, 1);
	for (size_t i = 0; i < sizeof block; i++) {
		assert_true(sv_rsa_private_op(&key, other, block));
		other[i] ^= 1;
		assert_true(sv_rsa_public_op(&key.public_key, other, other));
		assert_refused(other, 128, 20, 0);
	}
}

static void only_a_whole_odd_modulus_is_imported(void **state)
{
	static uint8_t modulus[SV_RSA_MAX_BYTES + 1];
	static struct sv_rsa_public imported;

	(void)state;
	sv_rsa_generate_from_seed(&key, 1024, seed);
	sv_rsa_export_modulus(modulus, &key.public_key);
	assert_true(sv_rsa_import_modulus(&imported, modulus, 128));
	assert_memory_equal(&imported, &key.public_key, sizeof imported);
	memset(modulus, 0xff, sizeof modulus);
	assert_true(sv_rsa_import_modulus(&imported, modulus, SV_RSA_MAX_BYTES));
	assert_false(sv_rsa_import_modulus(&imported, modulus, sizeof modulus));
	assert_false(sv_rsa_import_modulus(&imported, modulus, 127));
	modulus[127] = 0xfe;
	assert_false(sv_rsa_import_modulus(&imported, modulus, 128));
	modulus[0] = 0x7f;
	assert_false(sv_rsa_import_modulus(&imported, modulus, 256));
}

static bool check_vector(json_object *test, bool valid)
{
	static struct hex_field message, block, label;
	uint8_t got[256];

	read_hex_field(&message, test, "msg");
	read_hex_field(&block, test, "ct");
	read_hex_field(&label, test, "label");
	assert_int_equal(sv_rsa_decrypt(&key, got, message.len, block.bytes, block.len, label.bytes,
	                                label.len),
	                 valid);
	if (valid)
		assert_memory_equal(got, message.bytes, message.len);
	return true;
}

static void check_vectors(const struct sv_kernel *row)
{
	(void)row;
	assert_int_equal(for_each_wycheproof_case(VECTORS, check_vector), 37);
}

static void wycheproof_vectors(void **state)
{
	json_object *file = json_object_from_file(vectors_path(VECTORS)), *pem;
	struct sv_error err;

	(void)state;
	assert_int_equal(json_pointer_get(file, "/testGroups/0/privateKeyPem", &pem), 0);
	const char *text = json_object_get_string(pem);

	assert_true(sv_rsa_private_from_pem(&key, text, strlen(text), "key", &err));
	json_object_put(file);
	for_each_kernel(sv_rsa_kernels, check_vectors);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(products_match_openssl),
		cmocka_unit_test(powers_match_openssl),
		cmocka_unit_test(keys_made_by_openssl_work_both_ways),
		cmocka_unit_test(long_and_lopsided_keys_work_both_ways),
		cmocka_unit_test(generated_keys_are_valid_and_fresh),
		cmocka_unit_test(a_seed_gives_one_key_with_every_kernel),
		cmocka_unit_test(zero_one_minus_one_and_the_primes_come_back),
		cmocka_unit_test(a_fault_releases_nothing),
		cmocka_unit_test(wrong_blocks_lengths_and_labels_are_refused),
		cmocka_unit_test(only_a_whole_odd_modulus_is_imported),
		cmocka_unit_test(wycheproof_vectors),
	};

	scratch = BN_CTX_new();
	int failed = sodium_init() < 0 || cmocka_run_group_tests(tests, NULL, NULL);

	BN_CTX_free(scratch);
	return failed;
}
