/* The constructions themselves are checked against OpenSSL by tests/e2e/test_file_format.py. */
#include <string.h>

#include "base/prng.h"
#include "crypto/suite.h"
#include "support/check.h"

enum {
	LEN_MAX = 100,
	ROOM = LEN_MAX + SV_SUITE_OVERHEAD_MAX
};

static const uint8_t header[] = { 1, 2, 3, 4 };

static struct sv_suite_key key_for(size_t suite, uint64_t seed)
{
	uint8_t material[SV_SUITE_KEY_MATERIAL];
	struct sv_suite_key key;

	sv_prng_fill(&(struct sv_prng){ seed }, material, sizeof material);
	sv_suite_key_init(&key, &sv_suites[suite], material);
	return key;
}

static void every_length_comes_back(void **state)
{
	uint8_t plain[ROOM], data[ROOM];

	(void)state;
	sv_prng_fill(&(struct sv_prng){ 1 }, plain, sizeof plain);
	for (size_t s = 0; s < SV_SUITE_COUNT; s++) {
		struct sv_suite_key key = key_for(s, 1);

		for (size_t len = 0, opened; len <= LEN_MAX; len++) {
			memcpy(data, plain, len);

			size_t sealed = sv_suite_seal(&key, len, header, sizeof header, data, len);
			assert_int_equal(sealed, sv_suite_sealed_size(&sv_suites[s], len));
			assert_true(sv_suite_open(&key, len, header, sizeof header, data, sealed,
			                          &opened));
			assert_int_equal(opened, len);
			assert_true(memcmp(data, plain, len) == 0);
		}
	}
}

static bool opens(const struct sv_suite_key *key, uint64_t counter, size_t header_len,
                  const uint8_t *sealed, size_t len)
{
	uint8_t copy[ROOM];

	memcpy(copy, sealed, len);
	return sv_suite_open(key, counter, header, header_len, copy, len, &len);
}

static void any_change_is_refused(void **state)
{
	(void)state;
	for (size_t s = 0; s < SV_SUITE_COUNT; s++) {
		struct sv_suite_key key = key_for(s, 1), other = key_for(s, 2);
		uint8_t data[ROOM] = { 0 };
		size_t len = sv_suite_seal(&key, 7, header, sizeof header, data, 20);

		assert_true(opens(&key, 7, sizeof header, data, len));
		assert_false(opens(&other, 7, sizeof header, data, len));
		assert_false(opens(&key, 7, sizeof header - 1, data, len));
		for (unsigned bit = 0; bit < 64; bit++)
			assert_false(opens(&key, 7 ^ (uint64_t)1 << bit, sizeof header, data, len));
		for (size_t at = 0; at < len; at++) {
			assert_false(opens(&key, 7, sizeof header, data, at));
			data[at] ^= 1;
			assert_false(opens(&key, 7, sizeof header, data, len));
			data[at] ^= 1;
		}
	}
}

static void no_two_counters_share_key_stream(void **state)
{
	(void)state;
	for (size_t s = 0; s < SV_SUITE_COUNT; s++) {
		struct sv_suite_key key = key_for(s, 1);
		uint8_t first[ROOM] = { 0 };

		sv_suite_seal(&key, 0, NULL, 0, first, LEN_MAX);
		for (unsigned bit = 0; bit < 64; bit++) {
			uint8_t second[ROOM] = { 0 };

			sv_suite_seal(&key, (uint64_t)1 << bit, NULL, 0, second, LEN_MAX);
			assert_null(memmem(first, LEN_MAX, second, 12));
		}
	}
}

static void suites_are_found_by_name_and_number(void **state)
{
	struct sv_error err;

	(void)state;
	assert_string_equal(sv_suite_named(NULL, &err)->name, "aes-256-gcm");
	assert_ptr_equal(sv_suite_named("aes-128-ctr", &err), sv_suite_with_id(3));
	assert_null(sv_suite_with_id(0));
	assert_null(sv_suite_named("rot13", &err));
	assert_int_equal(err.status, SV_EXIT_USAGE);
	assert_non_null(strstr(err.remedy, "rsa-1024"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_length_comes_back),
		cmocka_unit_test(any_change_is_refused),
		cmocka_unit_test(no_two_counters_share_key_stream),
		cmocka_unit_test(suites_are_found_by_name_and_number),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
