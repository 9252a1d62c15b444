#include <openssl/evp.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/prng.h"
#include "crypto/ntru/kernels.h"
#include "crypto/ntru/pack.h"
#include "support/check.h"
#include "support/kat_random.h"

struct exchange {
	uint8_t public_key[SV_NTRU_PUBLIC_BYTES];
	uint8_t secret_key[SV_NTRU_SECRET_BYTES];
	uint8_t ciphertext[SV_NTRU_CIPHERTEXT_BYTES];
	uint8_t shared[SV_NTRU_SHARED_BYTES];
};

/* Selects the kernel after `kernel`, or the first, that runs here. */
static const struct sv_ntru_kernel *next_kernel(const struct sv_ntru_kernel *kernel)
{
	const struct sv_kernel *const *row = sv_ntru_kernels;

	while (kernel && *row++ != &kernel->kernel)
		continue;
	while (*row && !sv_kernel_runs_here(*row))
		row++;
	sv_kernel_prefer(*row ? (*row)->name : NULL);
	return (const struct sv_ntru_kernel *)*row;
}

#define EACH_KERNEL(k) for (const struct sv_ntru_kernel *(k) = NULL; ((k) = next_kernel(k));)

static void assert_decapsulates(const struct exchange *exchange, const uint8_t *expected)
{
	uint8_t shared[SV_NTRU_SHARED_BYTES];

	sv_ntru_decaps(shared, exchange->ciphertext, exchange->secret_key);
	assert_memory_equal(shared, expected, sizeof shared);
}

static void run_from_seed(struct exchange *exchange, const uint8_t seed[static KAT_SEED_BYTES])
{
	struct kat_random random;
	uint8_t coins[SV_NTRU_KEYGEN_COINS];

	kat_random_init(&random, seed);
	kat_random_keygen_coins(&random, coins);
	sv_ntru_keygen_from_coins(exchange->public_key, exchange->secret_key, coins);
	kat_random_draw(&random, coins, SV_NTRU_ENCAPS_COINS);
	sv_ntru_encaps_from_coins(exchange->ciphertext, exchange->shared, exchange->public_key,
	                          coins);
	assert_decapsulates(exchange, exchange->shared);
}

static void first_seed(uint8_t seed[static KAT_SEED_BYTES])
{
	struct kat_random random;

	for (size_t i = 0; i < KAT_SEED_BYTES; i++)
		seed[i] = (uint8_t)i;
	kat_random_init(&random, seed);
	kat_random_draw(&random, seed, KAT_SEED_BYTES);
}

static char *print_field(char *text, const char *name, const uint8_t *bytes, size_t len)
{
	text += sprintf(text, "%s = ", name);
	for (size_t i = 0; i < len; i++)
		text += sprintf(text, "%02X", bytes[i]);
	return stpcpy(text, "\n");
}

/* PQClean publishes the SHA-256 of the first entry of the known-answer file. */
static void first_known_answer_has_the_published_digest(void **state)
{
	uint8_t seed[KAT_SEED_BYTES], digest[32], published[32];
	struct exchange got;
	char text[8192];

	(void)state;
	from_hex(published, 32, "33e2cad6c2a2f17991517050d7a1b745908c84b8283a4e0f07dbe6f62d166507");
	first_seed(seed);
	EACH_KERNEL(kernel)
	{
		char *end = stpcpy(text, "count = 0\n");

		run_from_seed(&got, seed);
		end = print_field(end, "seed", seed, sizeof seed);
		end = print_field(end, "pk", got.public_key, sizeof got.public_key);
		end = print_field(end, "sk", got.secret_key, sizeof got.secret_key);
		end = print_field(end, "ct", got.ciphertext, sizeof got.ciphertext);
		end = print_field(end, "ss", got.shared, sizeof got.shared);
		crypto_hash_sha256(digest, (uint8_t *)text, (size_t)(end - text));
		assert_memory_equal(digest, published, sizeof digest);
	}
}

static bool read_field(FILE *file, const char *prefix, uint8_t *bytes, size_t len)
{
	char line[4096];

	while (fgets(line, sizeof line, file))
		if (!strncmp(line, prefix, strlen(prefix))) {
			line[strcspn(line, "\r\n")] = '\0';
			assert_int_equal(from_hex(bytes, len, line + strlen(prefix)), len);
			return true;
		}
	return false;
}

static void known_answers(void **state)
{
	FILE *file = fopen(vectors_path("ntru/ntruhps2048677-first10.rsp"), "r");
	uint8_t seed[KAT_SEED_BYTES];
	struct exchange want, got;
	size_t entries = 0;

	(void)state;
	assert_non_null(file);
	for (; read_field(file, "seed = ", seed, sizeof seed); entries++) {
		assert_true(read_field(file, "pk = ", want.public_key, sizeof want.public_key));
		assert_true(read_field(file, "sk = ", want.secret_key, sizeof want.secret_key));
		assert_true(read_field(file, "ct = ", want.ciphertext, sizeof want.ciphertext));
		assert_true(read_field(file, "ss = ", want.shared, sizeof want.shared));
		EACH_KERNEL(kernel)
		{
			run_from_seed(&got, seed);
			assert_memory_equal(&got, &want, sizeof got);
		}
	}
	assert_int_equal(entries, 10);
	fclose(file);
}

static void assert_rejected(const struct exchange *exchange)
{
	uint8_t keyed[32 + SV_NTRU_CIPHERTEXT_BYTES], expected[SV_NTRU_SHARED_BYTES];

	memcpy(keyed, exchange->secret_key + SV_NTRU_SECRET_BYTES - 32, 32);
	memcpy(keyed + 32, exchange->ciphertext, SV_NTRU_CIPHERTEXT_BYTES);
	assert_true(EVP_Digest(keyed, sizeof keyed, expected, NULL, EVP_sha3_256(), NULL));
	EACH_KERNEL(kernel)
	{
		assert_decapsulates(exchange, expected);
	}
}

static void rejection_matches_the_designers(void **state)
{
	uint8_t seed[KAT_SEED_BYTES], expected[SV_NTRU_SHARED_BYTES];
	struct exchange exchange;

	(void)state;
	first_seed(seed);
	run_from_seed(&exchange, seed);
	exchange.ciphertext[0] ^= 0x01;
	from_hex(expected, 32, "ffb2775976f86fe52b98d3dce157d475f034a69af15d95444a905c4dbf565b60");
	assert_decapsulates(&exchange, expected);
	exchange.ciphertext[0] ^= 0x01;
	exchange.ciphertext[929] ^= 0x80;
	from_hex(expected, 32, "a9cc0c337400771b016dfb8db0b7fc05bfd7eb278be076bd717082713573d3b4");
	assert_decapsulates(&exchange, expected);
}

static void damaged_ciphertexts_are_rejected_alike(void **state)
{
	struct sv_prng prng = { 1 };
	uint8_t seed[KAT_SEED_BYTES];
	struct exchange good, bad;

	(void)state;
	for (size_t trial = 0; trial < 64; trial++) {
		size_t bit = trial < 8 ? 8 * 929 + trial
		                       : sv_prng_below(&prng, 8 * sizeof bad.ciphertext);

		sv_prng_fill(&prng, seed, sizeof seed);
		run_from_seed(&good, seed);
		bad = good;
		bad.ciphertext[bit / 8] ^= (uint8_t)(1 << bit % 8);
		if (trial >= 56)
			sv_prng_fill(&prng, bad.ciphertext, sizeof bad.ciphertext);
		assert_rejected(&bad);
	}
}

/* Encrypts r = `r0`, a constant, and an m with `each_sign` coefficients of each sign. */
static void craft(struct exchange *exchange, int r0, size_t each_sign)
{
	struct sv_ntru_poly c;

	sv_ntru_unpack_q(&c, exchange->public_key);
	for (size_t i = 0; i < NTRU_DEGREE; i++)
		c.at[i] = (uint16_t)(r0 * c.at[i] + (i < each_sign) - (i - each_sign < each_sign));
	sv_ntru_pack_q(exchange->ciphertext, &c);
}

/* Random damage trips both checks at once. These ciphertexts trip just one. */
static void each_check_rejects_by_itself(void **state)
{
	uint8_t seed[KAT_SEED_BYTES] = { 2 }, packed[2 * NTRU_PACKED_3_BYTES] = { 1 }, expected[32];
	struct sv_ntru_poly m = { { 0 } };
	struct exchange exchange;

	(void)state;
	run_from_seed(&exchange, seed);
	for (size_t i = 0; i < 254; i++)
		m.at[i] = i < 127 ? 1 : 2;
	sv_ntru_pack_3(packed + NTRU_PACKED_3_BYTES, &m);
	assert_true(EVP_Digest(packed, sizeof packed, expected, NULL, EVP_sha3_256(), NULL));
	craft(&exchange, 1, 127);
	assert_decapsulates(&exchange, expected);

	static const int faults[][2] = {
		{ 2, 127 }, { -2, 127 }, { 3, 127 }, { 1, 126 }, { 1, 128 }
	};

	for (size_t i = 0; i < SV_COUNT(faults); i++) {
		craft(&exchange, faults[i][0], (size_t)faults[i][1]);
		assert_rejected(&exchange);
	}
}

static void kernels_agree_on_random_and_constant_coins(void **state)
{
	uint8_t coins[SV_NTRU_KEYGEN_COINS];
	struct sv_prng prng = { 3 };

	(void)state;
	for (int trial = 0; trial < 8; trial++) {
		struct exchange results[3];
		struct exchange *got = results;

		sv_prng_fill(&prng, coins, sizeof coins);
		if (trial < 3)
			memset(coins, trial - 1, sizeof coins);
		EACH_KERNEL(kernel)
		{
			sv_ntru_keygen_from_coins(got->public_key, got->secret_key, coins);
			sv_ntru_encaps_from_coins(got->ciphertext, got->shared, got->public_key,
			                          coins);
			assert_memory_equal(got++, results, sizeof *got);
		}
	}
}

static void products_match_the_reference_on_all_sixteen_bits(void **state)
{
	struct sv_ntru_poly a = { { 0 } }, b = { { 0 } }, want, got;
	struct sv_prng prng = { 4 };

	(void)state;
	for (size_t trial = 0; trial < 20; trial++) {
		for (size_t i = 0; i < SV_NTRU_N; i++) {
			a.at[i] = trial == 0 ? UINT16_MAX : (uint16_t)sv_prng_next(&prng);
			b.at[i] = trial <= 1 ? NTRU_Q - 1 : (uint16_t)sv_prng_next(&prng);
		}
		sv_ntru_reference.multiply(&want, &a, &b);
		EACH_KERNEL(kernel)
		{
			sv_ntru_multiply(&got, &a, &b);
			assert_memory_equal(&got, &want, sizeof got);
		}
	}
}

static int compare_words(const void *a, const void *b)
{
	int32_t left = *(const int32_t *)a, right = *(const int32_t *)b;

	return (left > right) - (left < right);
}

static void networks_sort(void **state)
{
	int32_t words[NTRU_DEGREE], want[NTRU_DEGREE], got[NTRU_DEGREE];
	struct sv_prng prng = { 5 };

	(void)state;
	for (size_t trial = 0; trial < 200; trial++) {
		sv_prng_fill(&prng, words, sizeof words);
		for (size_t i = 0; trial % 2 && i < NTRU_DEGREE; i++)
			words[i] = sv_prng_below(&prng, 200) < trial ? INT32_MIN : INT32_MAX;
		memcpy(want, words, sizeof want);
		qsort(want, NTRU_DEGREE, sizeof *want, compare_words);
		EACH_KERNEL(kernel)
		{
			memcpy(got, words, sizeof got);
			kernel->sort(got);
			assert_memory_equal(got, want, sizeof got);
		}
	}
}

static void every_packed_byte_unpacks_to_its_digits(void **state)
{
	uint8_t bytes[NTRU_PACKED_3_BYTES] = { 0 };
	struct sv_ntru_poly a;

	(void)state;
	for (unsigned value = 0; value < 243; value++) {
		bytes[0] = (uint8_t)value;
		sv_ntru_unpack_3(&a, bytes);
		for (unsigned i = 0, rest = value; i < 5; i++, rest /= 3)
			assert_int_equal(a.at[i], rest % 3);
	}
}

static void drawn_coins_give_fresh_results(void **state)
{
	struct exchange first, second;

	(void)state;
	sv_ntru_keygen(first.public_key, first.secret_key);
	sv_ntru_keygen(second.public_key, second.secret_key);
	assert_memory_not_equal(first.public_key, second.public_key, sizeof first.public_key);
	sv_ntru_encaps(first.ciphertext, first.shared, first.public_key);
	sv_ntru_encaps(second.ciphertext, second.shared, first.public_key);
	assert_memory_not_equal(first.shared, second.shared, sizeof first.shared);
	assert_decapsulates(&first, first.shared);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(first_known_answer_has_the_published_digest),
		cmocka_unit_test(known_answers),
		cmocka_unit_test(rejection_matches_the_designers),
		cmocka_unit_test(damaged_ciphertexts_are_rejected_alike),
		cmocka_unit_test(each_check_rejects_by_itself),
		cmocka_unit_test(kernels_agree_on_random_and_constant_coins),
		cmocka_unit_test(products_match_the_reference_on_all_sixteen_bits),
		cmocka_unit_test(networks_sort),
		cmocka_unit_test(every_packed_byte_unpacks_to_its_digits),
		cmocka_unit_test(drawn_coins_give_fresh_results),
	};

	return sodium_init() < 0 || cmocka_run_group_tests(tests, NULL, NULL);
}
