#include <openssl/encoder.h>
#include <openssl/err.h>
#include <openssl/rsa.h>
#include <sodium.h>
#include <string.h>

#include "crypto/rsa/evp.h"
#include "crypto/rsa/pem.h"
#include "support/check.h"

static struct sv_rsa_private key, got;
static char text[16384];

/* Writes the key, which it frees, to `text` as OpenSSL's tools would. */
static void write_pem(EVP_PKEY *from, int selection, const char *structure, const char *cipher)
{
	OSSL_ENCODER_CTX *encoder =
		OSSL_ENCODER_CTX_new_for_pkey(from, selection, "PEM", structure, NULL);
	uint8_t *end = (uint8_t *)text;
	size_t room = sizeof text - 1;

	if (cipher) {
		assert_true(OSSL_ENCODER_CTX_set_cipher(encoder, cipher, NULL));
		assert_true(OSSL_ENCODER_CTX_set_passphrase(encoder, (const uint8_t *)"secret", 6));
	}
	assert_true(OSSL_ENCODER_to_data(encoder, &end, &room));
	*end = '\0';
	OSSL_ENCODER_CTX_free(encoder);
	EVP_PKEY_free(from);
}

static void write_private(EVP_PKEY *from)
{
	write_pem(from, EVP_PKEY_KEYPAIR, "PrivateKeyInfo", NULL);
}

static void assert_reads_public(const char *pem)
{
	struct sv_error err;

	assert_true(sv_is_pem(pem, strlen(pem)));
	assert_true(sv_rsa_public_from_pem(&got.public_key, pem, strlen(pem), "k.pem", &err));
	assert_memory_equal(&got.public_key, &key.public_key, sizeof key.public_key);
}

static void assert_reads_private(const char *pem)
{
	struct sv_error err;

	assert_reads_public(pem);
	assert_true(sv_rsa_private_from_pem(&got, pem, strlen(pem), "k.pem", &err));
	assert_memory_equal(&got, &key, sizeof key);
}

static void assert_private_refused(const char *pem, const char *cause)
{
	struct sv_error err;

	assert_false(sv_rsa_private_from_pem(&got, pem, strlen(pem), "k.pem", &err));
	if (!strstr(err.cause, "k.pem") || !strstr(err.cause, cause))
		fail_msg("\"%s\" does not say \"%s\"", err.cause, cause);
	assert_int_equal(ERR_peek_error(), 0);
}

static void assert_refused(const char *pem, const char *cause)
{
	struct sv_error err;

	assert_private_refused(pem, cause);
	assert_false(sv_rsa_public_from_pem(&got.public_key, pem, strlen(pem), "k.pem", &err));
	assert_non_null(strstr(err.cause, cause));
}

static void all_four_forms_are_read(void **state)
{
	(void)state;
	write_private(sv_rsa_private_to_evp(&key));
	assert_reads_private(text);
	write_pem(sv_rsa_private_to_evp(&key), EVP_PKEY_KEYPAIR, "type-specific", NULL);
	assert_non_null(strstr(text, "BEGIN RSA PRIVATE KEY"));
	assert_reads_private(text);
	write_pem(sv_rsa_public_to_evp(&key.public_key), EVP_PKEY_PUBLIC_KEY,
	          "SubjectPublicKeyInfo", NULL);
	assert_reads_public(text);
	write_pem(sv_rsa_public_to_evp(&key.public_key), EVP_PKEY_PUBLIC_KEY, "type-specific",
	          NULL);
	assert_non_null(strstr(text, "BEGIN RSA PUBLIC KEY"));
	assert_reads_public(text);
	assert_private_refused(text, "public key");
}

static void what_editors_and_bundles_add_is_ignored(void **state)
{
	static const char *const variants[][3] = {
		/* before the key, each line's end, after the key */
		{ "\xef\xbb\xbf", "\r\n", "\r\n" },
		{ "", "\n", "" },
		{ "\n\nBag Attributes\n    friendlyName: mine\n", " \t\n", "\n\nthe end" },
		{ "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n", "\n",
		  "\n-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n" },
	};
	char edited[sizeof text];

	(void)state;
	for (size_t i = 0; i < SV_COUNT(variants); i++) {
		char *end = stpcpy(edited, variants[i][0]);

		write_private(sv_rsa_private_to_evp(&key));
		for (const char *at = text; at[1]; at++)
			end = *at == '\n' ? stpcpy(end, variants[i][1]) : mempcpy(end, at, 1);
		stpcpy(end, variants[i][2]);
		assert_reads_private(edited);
	}
}

static void a_second_key_is_not_passed_over(void **state)
{
	static struct sv_rsa_private other;
	char both[2 * sizeof text];

	(void)state;
	write_private(sv_rsa_private_to_evp(&key));
	char *second = stpcpy(both, text);

	stpcpy(second, text);
	assert_reads_private(both);
	sv_rsa_generate(&other, 2048);
	write_private(sv_rsa_private_to_evp(&other));
	stpcpy(second, text);
	assert_refused(both, "more than one key");
}

static EVP_PKEY *three_prime_key(void)
{
	EVP_PKEY_CTX *context = EVP_PKEY_CTX_new_from_name(NULL, "RSA", NULL);
	EVP_PKEY *made = NULL;

	assert_int_equal(EVP_PKEY_keygen_init(context), 1);
	assert_int_equal(EVP_PKEY_CTX_set_rsa_keygen_primes(context, 3), 1);
	assert_int_equal(EVP_PKEY_generate(context, &made), 1);
	EVP_PKEY_CTX_free(context);
	return made;
}

static void other_keys_are_named_for_what_they_are(void **state)
{
	(void)state;
	write_pem(sv_rsa_private_to_evp(&key), EVP_PKEY_KEYPAIR, "PrivateKeyInfo", "AES-128-CBC");
	assert_refused(text, "passphrase");
	write_pem(sv_rsa_private_to_evp(&key), EVP_PKEY_KEYPAIR, "type-specific", "AES-128-CBC");
	assert_refused(text, "passphrase");
	write_private(EVP_RSA_gen(1024));
	assert_refused(text, "1024 bits");
	write_private(EVP_PKEY_Q_keygen(NULL, NULL, "ED25519"));
	assert_refused(text, "not an RSA key");
	write_private(three_prime_key());
	assert_refused(text, "two primes");
	assert_refused("-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n",
	               "certificate");
	assert_refused(
		"-----BEGIN OPENSSH PRIVATE KEY-----\nAAAA\n-----END OPENSSH PRIVATE KEY-----\n",
		"OpenSSH");
	assert_refused("", "no key");
	assert_false(sv_is_pem("svoice", 6));
}

static void damaged_keys_are_refused(void **state)
{
	static struct sv_rsa_private bad;
	static const sv_limb exponents[] = { 1, 65536 };

	(void)state;
	write_private(sv_rsa_private_to_evp(&key));
	text[strlen(text) / 2] = '\0';
	assert_refused(text, "no key");

	bad = key;
	bad.q_inverse[1] ^= 1;
	write_private(sv_rsa_private_to_evp(&bad));
	assert_private_refused(text, "damaged");
	for (size_t i = 0; i < SV_COUNT(exponents); i++) {
		bad.public_key.exponent[0] = exponents[i];
		write_pem(sv_rsa_public_to_evp(&bad.public_key), EVP_PKEY_PUBLIC_KEY,
		          "SubjectPublicKeyInfo", NULL);
		assert_false(sv_rsa_public_from_pem(&got.public_key, text, strlen(text), "k.pem",
		                                    &(struct sv_error){ 0 }));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(all_four_forms_are_read),
		cmocka_unit_test(what_editors_and_bundles_add_is_ignored),
		cmocka_unit_test(other_keys_are_named_for_what_they_are),
		cmocka_unit_test(a_second_key_is_not_passed_over),
		cmocka_unit_test(damaged_keys_are_refused),
	};

	if (sodium_init() < 0)
		return 1;
	sv_rsa_generate_from_seed(&key, 2048, (const uint8_t[SV_RSA_SEED_BYTES]){ 2 });
	return cmocka_run_group_tests(tests, NULL, NULL);
}
