#include "support/check.h"

#include <string.h>

#include "base/bytes.h"
#include "base/prng.h"
#include "crypto/aes/aes.h"
#include "crypto/aes/evp.h"
#include "support/kernels.h"
#include "support/wycheproof.h"

enum {
	LONGEST = 20000
};

struct mode {
	const char *name;
	bool encrypts;
	void (*run)(const struct sv_aes_key *, uint8_t *, const uint8_t *, size_t, const uint8_t *);
};

static const struct mode ctr = { "CTR", true, sv_aes_ctr },
			 cbc_encrypt = { "CBC", true, sv_aes_cbc_encrypt },
			 cbc_decrypt = { "CBC", false, sv_aes_cbc_decrypt };

static struct sv_prng prng = { 1 };

/* FIPS 197, appendix C. */
static void encipher_examples(const struct sv_kernel *kernel)
{
	static const char *const answers[] = {
		"69c4e0d86a7b0430d8cdb78070b4c55a",
		"dda97ca4864cdfe06eaf70a0ec0d7191",
		"8ea2b7ca516745bfeafc49904b496089",
	};
	uint8_t secret[32], plain[SV_AES_BLOCK], block[SV_AES_BLOCK], expected[SV_AES_BLOCK];
	struct sv_aes_key key;

	for (size_t i = 0; i < sizeof secret; i++)
		secret[i] = (uint8_t)i;
	from_hex(plain, sizeof plain, "00112233445566778899aabbccddeeff");
	for (size_t i = 0; i < SV_COUNT(answers); i++) {
		from_hex(expected, sizeof expected, answers[i]);
		sv_aes_init_with(&key, kernel, secret, 16 + 8 * i);
		sv_aes_encrypt_block(&key, block, plain);
		assert_memory_equal(block, expected, sizeof block);
		sv_aes_decrypt_block(&key, block, block);
		assert_memory_equal(block, plain, sizeof block);
	}
}

static void the_standard_s_examples_pass(void **state)
{
	(void)state;
	for_each_kernel(sv_aes_kernels, encipher_examples);
}

/* The last `ones` bytes of the IV are nearly all ones, so that a counter soon carries past them. */
static void compare_with_openssl(const struct mode *mode, size_t secret_len, size_t len,
                                 size_t ones)
{
	static uint8_t expected[LONGEST];
	uint8_t *in = fenced(0, len), *out = fenced(1, len), *secret = fenced(2, secret_len);
	uint8_t iv[SV_AES_BLOCK];
	struct sv_aes_key key;

	sv_prng_fill(&prng, secret, secret_len);
	sv_prng_fill(&prng, in, len);
	sv_prng_fill(&prng, iv, sizeof iv);
	memset(iv + sizeof iv - ones, 0xff, ones);
	iv[sizeof iv - 1] ^= (uint8_t)sv_prng_below(&prng, 40);
	EVP_CIPHER_CTX *openssl = sv_evp_new(mode->name, secret, secret_len, mode->encrypts);

	sv_evp_run(openssl, expected, in, len, iv);
	EVP_CIPHER_CTX_free(openssl);

	sv_aes_init(&key, secret, secret_len);
	mode->run(&key, out, in, len, iv);
	assert_memory_equal(out, expected, len);
	mode->run(&key, in, in, len, iv);
	assert_memory_equal(in, expected, len);
}

static void compare_every_length(const struct sv_kernel *kernel)
{
	(void)kernel;
	for (size_t len = 0; len <= 1100; len++)
		compare_with_openssl(&ctr, 16 + 8 * sv_prng_below(&prng, 3), len, 0);
	for (size_t secret_len = 16; secret_len <= 32; secret_len += 8) {
		for (size_t len = 0; len < LONGEST; len += len < 1100 ? SV_AES_BLOCK : 9008) {
			compare_with_openssl(&cbc_encrypt, secret_len, len, 0);
			compare_with_openssl(&cbc_decrypt, secret_len, len, 0);
			compare_with_openssl(&ctr, secret_len, len, 0);
		}
		for (size_t ones = 1; ones <= SV_AES_BLOCK; ones++)
			compare_with_openssl(&ctr, secret_len, 700 + ones, ones);
		for (size_t turn = 0; turn < 16; turn++) /* the low byte carries inside a batch */
			compare_with_openssl(&ctr, secret_len, 4200 + turn, 0);
	}
}

static void every_kernel_agrees_with_openssl(void **state)
{
	(void)state;
	for_each_kernel(sv_aes_kernels, compare_every_length);
}

/* 3GPP TS 33.401, C.1, test set 1: 253 bits. */
static void eea2_counts_in_bits(void **state)
{
	uint8_t secret[16], data[32], expected[32];
	struct sv_aes_key key;

	(void)state;
	from_hex(secret, sizeof secret, "d3c5d592327fb11c4035c6680af8c6d1");
	from_hex(data, sizeof data,
	         "981ba6824c1bfb1ab485472029b71d808ce33e2cc3c0b5fc1f3de8a6dc66b1f0");
	from_hex(expected, sizeof expected,
	         "e9fed8a63d155304d71df20bf3e82214b20ed7dad2f233dc3c22d7bdeeed8e78");
	sv_aes_init(&key, secret, sizeof secret);
	sv_aes_eea2(&key, data, data, 253, 0x398a59b4, 0x15, 1);
	assert_memory_equal(data, expected, sizeof data);
}

static unsigned number(json_object *object, const char *name)
{
	return (unsigned)json_object_get_int(json_object_object_get(object, name));
}

static void check_eea2_sets(const struct sv_kernel *kernel)
{
	static struct hex_field secret, count, data, expected;
	json_object *root = json_object_from_file(vectors_path("eea2/eea2.json"));
	json_object *sets = json_object_object_get(root, "vectors");
	struct sv_aes_key key;

	assert_int_equal(json_object_array_length(sets), 6);
	for (size_t i = 0; i < 6; i++) {
		json_object *set = json_object_array_get_idx(sets, i);

		read_hex_field(&secret, set, "key");
		read_hex_field(&count, set, "count");
		read_hex_field(&data, set, "plaintext");
		read_hex_field(&expected, set, "ciphertext");
		sv_aes_init_with(&key, kernel, secret.bytes, secret.len);
		sv_aes_eea2(&key, data.bytes, data.bytes, number(set, "length_bits"),
		            sv_load_be32(count.bytes), number(set, "bearer"),
		            number(set, "direction"));
		assert_memory_equal(data.bytes, expected.bytes, expected.len);
	}
	json_object_put(root);
}

/* The vectors have PKCS #5 padding, which is applied here: only a valid case decrypts to it. */
static bool check_cbc_case(json_object *test, bool valid)
{
	static struct hex_field secret, iv, padded, ciphertext, out;
	struct sv_aes_key key;

	read_hex_field(&secret, test, "key");
	read_hex_field(&iv, test, "iv");
	read_hex_field(&padded, test, "msg");
	read_hex_field(&ciphertext, test, "ct");
	size_t padding = SV_AES_BLOCK - padded.len % SV_AES_BLOCK;

	memset(padded.bytes + padded.len, (int)padding, padding);
	padded.len += padding;
	sv_aes_init(&key, secret.bytes, secret.len);
	sv_aes_cbc_decrypt(&key, out.bytes, ciphertext.bytes, ciphertext.len, iv.bytes);
	assert_int_equal(ciphertext.len == padded.len &&
	                         !memcmp(out.bytes, padded.bytes, padded.len),
	                 valid);
	sv_aes_cbc_encrypt(&key, out.bytes, out.bytes, ciphertext.len, iv.bytes);
	assert_memory_equal(out.bytes, ciphertext.bytes, ciphertext.len);
	return true;
}

static void check_public_vectors(const struct sv_kernel *kernel)
{
	check_eea2_sets(kernel);
	assert_true(for_each_wycheproof_case("wycheproof/aes_cbc_pkcs5_test.json",
	                                     check_cbc_case) >= 200);
}

static void public_vectors_pass(void **state)
{
	(void)state;
	for_each_kernel(sv_aes_kernels, check_public_vectors);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_standard_s_examples_pass),
		cmocka_unit_test(every_kernel_agrees_with_openssl),
		cmocka_unit_test(eea2_counts_in_bits),
		cmocka_unit_test(public_vectors_pass),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
