#include "support/check.h"

#include <setjmp.h>
#include <signal.h>
#include <sodium.h>
#include <string.h>

#include "base/prng.h"
#include "crypto/aes/evp.h"
#include "crypto/gcm/gcm.h"
#include "support/kernels.h"
#include "support/wycheproof.h"

enum {
	LONGEST = 70000
};

static struct sv_prng prng = { 1 };

/* Buffers end at a fence, so their alignment varies with their length. */
static void compare_with_openssl(size_t len, size_t header_len)
{
	static uint8_t expected[LONGEST + SV_GCM_TAG];
	size_t sealed_len = len + SV_GCM_TAG;
	uint8_t *plain = fenced(0, len), *sealed = fenced(1, sealed_len);
	uint8_t *header = fenced(2, header_len), *nonce = fenced(3, SV_GCM_NONCE);
	uint8_t secret[SV_GCM_KEY];
	struct sv_gcm_key key;

	sv_prng_fill(&prng, secret, sizeof secret);
	sv_prng_fill(&prng, plain, len);
	sv_prng_fill(&prng, header, header_len);
	sv_prng_fill(&prng, nonce, SV_GCM_NONCE);
	EVP_CIPHER_CTX *openssl = sv_evp_new("GCM", secret, sizeof secret, true);

	sv_evp_seal(openssl, expected, plain, len, header, header_len, nonce);
	EVP_CIPHER_CTX_free(openssl);

	sv_gcm_init(&key, secret);
	sv_gcm_seal(&key, sealed, plain, len, header, header_len, nonce);
	assert_memory_equal(sealed, expected, sealed_len);
	assert_true(sv_gcm_open(&key, sealed, sealed, sealed_len, header, header_len, nonce));
	assert_memory_equal(sealed, plain, len);

	memset(plain, 0, len);
	assert_true(sv_gcm_open(&key, plain, expected, sealed_len, header, header_len, nonce));
	assert_memory_equal(plain, sealed, len);
	memset(sealed + len, 0, SV_GCM_TAG);
	sv_gcm_seal(&key, sealed, sealed, len, header, header_len, nonce);
	assert_memory_equal(sealed, expected, sealed_len);
}

static void compare_every_length(const struct sv_kernel *kernel)
{
	(void)kernel;
	for (size_t len = 0; len <= 1100; len++)
		compare_with_openssl(len, sv_prng_below(&prng, 20));
	for (size_t len = 0; len <= 260; len++)
		compare_with_openssl(len, 8);
	for (size_t header_len = 0; header_len <= 600; header_len++)
		compare_with_openssl(sv_prng_below(&prng, 130), header_len);
	for (size_t len = 1101; len < LONGEST; len += len / 2)
		compare_with_openssl(len, 0);
	compare_with_openssl(65536, 13);
}

static void every_kernel_agrees_with_openssl(void **state)
{
	(void)state;
	for_each_kernel(sv_gcm_kernels, compare_every_length);
}

static void forge(size_t len)
{
	enum {
		HEADER = 8,
		BEFORE = SV_GCM_NONCE + HEADER
	};
	uint8_t message[BEFORE + 1200], plain[1200], secret[SV_GCM_KEY];
	uint8_t *nonce = message, *header = message + SV_GCM_NONCE, *sealed = message + BEFORE;
	size_t sealed_len = len + SV_GCM_TAG;
	struct sv_gcm_key key;

	sv_prng_fill(&prng, secret, sizeof secret);
	sv_prng_fill(&prng, message, sizeof message);
	sv_gcm_init(&key, secret);
	sv_gcm_seal(&key, sealed, sealed, len, header, HEADER, nonce);
	for (size_t at = 0, step; at < BEFORE + sealed_len; at += step) {
		uint8_t flip = (uint8_t)(1 << sv_prng_below(&prng, 8));

		step = at >= 128 && at + 16 < len ? 16 : 1;
		message[at] ^= flip;
		memset(plain, 0xff, sizeof plain);
		assert_false(sv_gcm_open(&key, plain, sealed, sealed_len, header, HEADER, nonce));
		assert_true(sodium_is_zero(plain, len));
		assert_int_equal(plain[len], 0xff);
		message[at] ^= flip;
	}
	for (size_t cut = 0; cut < SV_MIN(sealed_len, 40); cut++)
		assert_false(sv_gcm_open(&key, plain, sealed, cut, header, HEADER, nonce));
	assert_true(sv_gcm_open(&key, plain, sealed, sealed_len, header, HEADER, nonce));
}

static void forge_at_several_lengths(const struct sv_kernel *kernel)
{
	(void)kernel;
	forge(0);
	forge(92);
	forge(1100);
}

static void a_forgery_is_refused_and_yields_no_plaintext(void **state)
{
	(void)state;
	for_each_kernel(sv_gcm_kernels, forge_at_several_lengths);
}

static sigjmp_buf at_fault;

static void leave_fault(int signal_number)
{
	(void)signal_number;
	siglongjmp(at_fault, 1);
}

/* The output's last byte lies in the fence, which stops the kernel before it can tidy up. */
static void interrupt_forgery(const struct sv_kernel *kernel)
{
	enum {
		LEN = 128,
		HEADER = 16
	};
	uint8_t zeros[SV_GCM_KEY] = { 0 }, sealed[LEN + SV_GCM_TAG], *plain = fenced(0, LEN - 1);
	struct sigaction leaving = { .sa_handler = leave_fault }, previous;
	struct sv_gcm_key key;

	if (kernel->by_name_only)
		return;
	memset(sealed, 0xa5, sizeof sealed);
	memset(plain, 0, LEN - 1);
	sv_gcm_init(&key, zeros);
	sv_gcm_seal(&key, sealed, sealed, LEN, zeros, HEADER, zeros);
	sealed[LEN] ^= 1;
	sigaction(SIGSEGV, &leaving, &previous);
	if (!sigsetjmp(at_fault, true))
		assert_false(sv_gcm_open(&key, plain, sealed, sizeof sealed, zeros, HEADER, zeros));
	sigaction(SIGSEGV, &previous, NULL);
	assert_true(sodium_is_zero(plain, LEN - 1));
}

static void a_forged_packet_is_never_written_out(void **state)
{
	(void)state;
	for_each_kernel(sv_gcm_kernels, interrupt_forgery);
}

/* Test case 13 of McGrew and Viega's specification: all zeros, and nothing to encrypt. */
static void seal_nothing(const struct sv_kernel *kernel)
{
	uint8_t zeros[SV_GCM_KEY] = { 0 }, tag[SV_GCM_TAG], expected[SV_GCM_TAG];
	struct sv_gcm_key key, copy;

	from_hex(expected, sizeof expected, "530f8afbc74536b9a963b4f1c4cb738b");
	sv_gcm_init_with(&key, kernel, zeros);
	copy = key;
	sv_gcm_wipe(&key);
	assert_true(sodium_is_zero((const uint8_t *)&key, sizeof key));
	sv_gcm_seal(&copy, tag, NULL, 0, NULL, 0, zeros);
	assert_memory_equal(tag, expected, sizeof tag);
	assert_true(sv_gcm_open(&copy, NULL, tag, sizeof tag, NULL, 0, zeros));
}

static void a_copied_key_seals_an_empty_message(void **state)
{
	(void)state;
	for_each_kernel(sv_gcm_kernels, seal_nothing);
}

static bool check_case(json_object *test, bool valid)
{
	static struct hex_field secret, nonce, header, plain, sealed, tag, out;
	struct sv_gcm_key key;

	read_hex_field(&secret, test, "key");
	read_hex_field(&nonce, test, "iv");
	read_hex_field(&header, test, "aad");
	read_hex_field(&plain, test, "msg");
	read_hex_field(&sealed, test, "ct");
	read_hex_field(&tag, test, "tag");
	if (secret.len != SV_GCM_KEY || nonce.len != SV_GCM_NONCE || tag.len != SV_GCM_TAG)
		return false;
	memcpy(sealed.bytes + sealed.len, tag.bytes, tag.len);
	sealed.len += tag.len;
	sv_gcm_init(&key, secret.bytes);
	assert_int_equal(sv_gcm_open(&key, out.bytes, sealed.bytes, sealed.len, header.bytes,
	                             header.len, nonce.bytes),
	                 valid);
	if (valid) {
		assert_memory_equal(out.bytes, plain.bytes, plain.len);
		sv_gcm_seal(&key, out.bytes, plain.bytes, plain.len, header.bytes, header.len,
		            nonce.bytes);
		assert_memory_equal(out.bytes, sealed.bytes, sealed.len);
	}
	return true;
}

static void check_cases(const struct sv_kernel *kernel)
{
	(void)kernel;
	assert_true(for_each_wycheproof_case("wycheproof/aes_gcm_test.json", check_case) >= 60);
}

static void wycheproof_vectors_pass(void **state)
{
	(void)state;
	for_each_kernel(sv_gcm_kernels, check_cases);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_kernel_agrees_with_openssl),
		cmocka_unit_test(a_forgery_is_refused_and_yields_no_plaintext),
		cmocka_unit_test(a_forged_packet_is_never_written_out),
		cmocka_unit_test(a_copied_key_seals_an_empty_message),
		cmocka_unit_test(wycheproof_vectors_pass),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
