#include "support/check.h"

#include <openssl/hmac.h>
#include <openssl/sha.h>
#include <string.h>

#include "base/prng.h"
#include "crypto/sha256/hkdf.h"
#include "support/kernels.h"
#include "support/wycheproof.h"

static struct sv_prng prng = { 1 };

static void assert_hex_equal(const uint8_t *bytes, const char *hex)
{
	uint8_t expected[64];
	size_t len = from_hex(expected, sizeof expected, hex);

	assert_memory_equal(bytes, expected, len);
}

/* FIPS 180-4's "abc", and cases 1 and 3 of RFC 5869. */
static void hash_examples(const struct sv_kernel *kernel)
{
	uint8_t out[42], secret[22], salt[13], info[10];

	(void)kernel;
	sv_sha256(out, "abc", 3);
	assert_hex_equal(out, "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
	memset(secret, 0x0b, sizeof secret);
	from_hex(salt, sizeof salt, "000102030405060708090a0b0c");
	from_hex(info, sizeof info, "f0f1f2f3f4f5f6f7f8f9");
	sv_hkdf(out, sizeof out, salt, sizeof salt, secret, sizeof secret, info, sizeof info);
	assert_hex_equal(out, "3cb25f25faacd57a90434f64d0362f2a2d2d0a90cf1a5a4c5db02d56ecc4c5bf3400"
	                      "7208d5b887185865");
	sv_hkdf(out, sizeof out, NULL, 0, secret, sizeof secret, NULL, 0);
	assert_hex_equal(out, "8da4e775a563c18f715f802a063c5a31b8a11f5c5ee1879ec3454e5f3c738d2d9d20"
	                      "1395faa4b61a96c8");
}

static void the_standards_examples_pass(void **state)
{
	(void)state;
	for_each_kernel(sv_sha256_kernels, hash_examples);
}

static void compare_every_length(const struct sv_kernel *kernel)
{
	uint8_t digest[SV_SHA256_LEN], expected[SV_SHA256_LEN], secret[150];

	for (size_t len = 0; len <= 1100; len++) {
		uint8_t *data = fenced(0, len);
		size_t secret_len = len % sizeof secret;
		struct sv_sha256 hash;

		sv_prng_fill(&prng, data, len);
		SHA256(data, len, expected);
		sv_sha256(digest, data, len);
		assert_memory_equal(digest, expected, sizeof digest);

		sv_sha256_init_with(&hash, kernel);
		for (size_t at = 0, step; at < len; at += step) {
			step = sv_prng_below(&prng, SV_MIN(len - at, 200) + 1);
			sv_sha256_update(&hash, data + at, step);
		}
		sv_sha256_final(&hash, digest);
		assert_memory_equal(digest, expected, sizeof digest);

		sv_prng_fill(&prng, secret, sizeof secret);
		assert_non_null(
			HMAC(EVP_sha256(), secret, (int)secret_len, data, len, expected, NULL));
		sv_hmac(secret, secret, secret_len, data, len);
		assert_memory_equal(secret, expected, sizeof expected);
	}
}

static void every_kernel_agrees_with_openssl(void **state)
{
	(void)state;
	for_each_kernel(sv_sha256_kernels, compare_every_length);
}

static bool check_hmac_case(json_object *test, bool valid)
{
	static struct hex_field secret, data, tag;
	uint8_t mac[SV_SHA256_LEN];

	read_hex_field(&secret, test, "key");
	read_hex_field(&data, test, "msg");
	read_hex_field(&tag, test, "tag");
	sv_hmac(mac, secret.bytes, secret.len, data.bytes, data.len);
	assert_int_equal(!memcmp(mac, tag.bytes, tag.len), valid);
	return true;
}

static bool check_hkdf_case(json_object *test, bool valid)
{
	static struct hex_field secret, salt, info, expected, out;
	int size = json_object_get_int(json_object_object_get(test, "size"));

	assert_int_equal(size <= SV_HKDF_MAX, valid);
	if (!valid)
		return true;
	read_hex_field(&secret, test, "ikm");
	read_hex_field(&salt, test, "salt");
	read_hex_field(&info, test, "info");
	read_hex_field(&expected, test, "okm");
	sv_hkdf(out.bytes, (size_t)size, salt.bytes, salt.len, secret.bytes, secret.len, info.bytes,
	        info.len);
	assert_memory_equal(out.bytes, expected.bytes, expected.len);
	return true;
}

static void check_cases(const struct sv_kernel *kernel)
{
	(void)kernel;
	assert_true(for_each_wycheproof_case("wycheproof/hmac_sha256_test.json", check_hmac_case) >=
	            170);
	assert_true(for_each_wycheproof_case("wycheproof/hkdf_sha256_test.json", check_hkdf_case) >=
	            80);
}

static void wycheproof_vectors_pass(void **state)
{
	(void)state;
	for_each_kernel(sv_sha256_kernels, check_cases);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_standards_examples_pass),
		cmocka_unit_test(every_kernel_agrees_with_openssl),
		cmocka_unit_test(wycheproof_vectors_pass),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
