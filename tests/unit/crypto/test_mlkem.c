#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/prng.h"
#include "crypto/mlkem/kernels.h"
#include "support/check.h"
#include "support/kernels.h"
#include "support/wycheproof.h"

/* Makes `name` a test that runs its body with each kernel selected. */
#define KERNEL_TEST(name)                                                                          \
	static void name##_on(const struct sv_mlkem_kernel *kernel);                               \
	static void name##_row(const struct sv_kernel *row)                                        \
	{                                                                                          \
		name##_on((const struct sv_mlkem_kernel *)row);                                    \
	}                                                                                          \
	static void name(void **state)                                                             \
	{                                                                                          \
		(void)state;                                                                       \
		for_each_kernel(sv_mlkem_kernels, name##_row);                                     \
	}                                                                                          \
	static void name##_on(__attribute__((unused)) const struct sv_mlkem_kernel *kernel)

struct exchange {
	uint8_t seed[SV_MLKEM_SEED_BYTES], coins[SV_MLKEM_COINS_BYTES];
	uint8_t public_key[SV_MLKEM_PUBLIC_BYTES], secret_key[SV_MLKEM_SECRET_BYTES];
	uint8_t ciphertext[SV_MLKEM_CIPHERTEXT_BYTES], shared[SV_MLKEM_SHARED_BYTES];
};

static void run(struct exchange *x, const struct sv_mlkem_kernel *kernel)
{
	sv_mlkem_keygen_with(kernel, x->public_key, x->secret_key, x->seed);
	assert_true(
		sv_mlkem_encaps_with(kernel, x->ciphertext, x->shared, x->public_key, x->coins));
}

static void assert_decapsulates(const struct exchange *x, const uint8_t *want)
{
	uint8_t got[SV_MLKEM_SHARED_BYTES];

	sv_mlkem_decaps(got, x->ciphertext, x->secret_key);
	assert_memory_equal(got, want, sizeof got);
}

/* False if the case lacks the field, or has it in a size that the interface cannot be given. */
static bool take(uint8_t *bytes, size_t len, json_object *test, const char *name)
{
	static struct hex_field field;

	if (!json_object_object_get(test, name))
		return false;
	read_hex_field(&field, test, name);
	memcpy(bytes, field.bytes, len);
	return field.len == len;
}

#define TAKE(member, name) take(want.member, sizeof want.member, test, name)

/* Runs every operation that the case has the inputs for. */
static bool check_case(json_object *test, bool valid)
{
	struct exchange want, got;
	bool seed = TAKE(seed, "seed") ||
	            (take(want.seed, 32, test, "d") && take(want.seed + 32, 32, test, "z"));
	bool ek = TAKE(public_key, "ek"), dk = TAKE(secret_key, "dk"), m = TAKE(coins, "m");
	bool c = TAKE(ciphertext, "c"), k = TAKE(shared, "k") || TAKE(shared, "K");

	if (!valid) {
		if (ek && m)
			assert_false(sv_mlkem_encaps(got.ciphertext, got.shared, want.public_key,
			                             want.coins));
		else if (ek && dk && (c || !json_object_object_get(test, "c")))
			assert_false(sv_mlkem_secret_key_valid(want.secret_key));
		else
			return false;
		return true;
	}
	if (seed) {
		sv_mlkem_keygen(got.public_key, got.secret_key, want.seed);
		assert_memory_equal(got.public_key, want.public_key, sizeof got.public_key);
		if (dk)
			assert_memory_equal(got.secret_key, want.secret_key, sizeof got.secret_key);
		memcpy(want.secret_key, got.secret_key, sizeof got.secret_key);
	}
	assert_true(ek && sv_mlkem_public_key_valid(want.public_key));
	if (m) {
		assert_true(
			sv_mlkem_encaps(got.ciphertext, got.shared, want.public_key, want.coins));
		assert_memory_equal(got.ciphertext, want.ciphertext, sizeof got.ciphertext);
		assert_memory_equal(got.shared, want.shared, sizeof got.shared);
	}
	if (seed || dk)
		assert_true(sv_mlkem_secret_key_valid(want.secret_key));
	if ((seed || dk) && c && k)
		assert_decapsulates(&want, want.shared);
	return true;
}

KERNEL_TEST(nist_and_wycheproof_vectors)
{
	static const struct {
		const char *file;
		size_t cases;
	} files[] = {
		{ "ml-kem/acvp-ml-kem-768-keyGen.json", 25 },
		{ "ml-kem/acvp-ml-kem-768-encapDecap.json", 50 },
		{ "ml-kem/wycheproof-mlkem_768_encaps_test.json", 71 },
		{ "ml-kem/wycheproof-mlkem_768_semi_expanded_decaps_test.json", 5 },
		{ "ml-kem/wycheproof-mlkem_768_test.json", 52 },
	};

	for (size_t i = 0; i < SV_COUNT(files); i++)
		assert_int_equal(for_each_wycheproof_case(files[i].file, check_case),
		                 files[i].cases);
}

/* Its matrix needs more of SHAKE128's output than any that chance would bring. */
KERNEL_TEST(unlucky_sample)
{
	FILE *file = fopen(vectors_path("ml-kem/cctv-unluckysample-768.txt"), "r");
	json_object *test = json_object_new_object();
	char name[8], hex[5000];

	assert_non_null(file);
	while (fscanf(file, "%7s = %4999s", name, hex) == 2)
		if (strcmp(name, "d") != 0) /* which follows a draft of the standard */
			json_object_object_add(test, name, json_object_new_string(hex));
	assert_int_equal(json_object_object_length(test), 6);
	assert_true(check_case(test, true));
	json_object_put(test);
	fclose(file);
}

KERNEL_TEST(cctv_unreduced_keys)
{
	uint8_t key[SV_MLKEM_PUBLIC_BYTES];
	char hex[2500];
	size_t count = 0;

	assert_int_equal(setenv("KEYS", vectors_path("ml-kem/cctv-modulus-768.txt.gz"), 1), 0);
	FILE *keys = popen("gzip -dc <\"$KEYS\"", "r");

	assert_non_null(keys);
	for (; fscanf(keys, "%2499s", hex) == 1; count++) {
		assert_int_equal(from_hex(key, sizeof key, hex), sizeof key);
		assert_false(sv_mlkem_public_key_valid(key));
	}
	assert_int_equal(pclose(keys), 0);
	assert_int_equal(count, 780);
}

static void set_coefficient(uint8_t *key, size_t i, unsigned value)
{
	uint8_t *at = key + 3 * i / 2;
	unsigned shift = i % 2 * 4, both = at[0] | (unsigned)at[1] << 8;

	both = (both & ~(0xfffU << shift)) | value << shift;
	at[0] = (uint8_t)both;
	at[1] = (uint8_t)(both >> 8);
}

KERNEL_TEST(an_unreduced_coefficient_is_refused_anywhere)
{
	static const struct exchange zero;
	struct exchange x = { 0 };

	run(&x, kernel);
	for (size_t i = 0; i < (size_t)MLKEM_K * MLKEM_N; i++) {
		set_coefficient(x.public_key, i, 4095 - i % (4096 - MLKEM_Q));
		assert_false(sv_mlkem_public_key_valid(x.public_key));
		set_coefficient(x.public_key, i, MLKEM_Q);
		assert_false(sv_mlkem_encaps(x.ciphertext, x.shared, x.public_key, x.coins));
		set_coefficient(x.public_key, i, MLKEM_Q - 1);
		assert_true(sv_mlkem_public_key_valid(x.public_key));
	}
	assert_memory_equal(x.ciphertext, zero.ciphertext, sizeof x.ciphertext);
	assert_memory_equal(x.shared, zero.shared, sizeof x.shared);
}

KERNEL_TEST(random_exchanges_match_the_reference)
{
	struct sv_prng prng = { 1 };

	for (int trial = 0; trial < 40; trial++) {
		struct exchange want, got;

		sv_prng_fill(&prng, (uint8_t *)&want, sizeof want);
		got = want;
		run(&want, &sv_mlkem_reference);
		run(&got, kernel);
		assert_memory_equal(&got, &want, sizeof got);
		assert_decapsulates(&got, want.shared);
	}
}

KERNEL_TEST(damage_anywhere_gives_the_rejection_secret)
{
	uint8_t z_c[32 + SV_MLKEM_CIPHERTEXT_BYTES], want[SV_MLKEM_SHARED_BYTES];
	struct exchange x = { .seed = { [5] = 1, [40] = 2 } };

	run(&x, kernel);
	memcpy(z_c, x.seed + 32, 32);
	for (size_t bit = 8 * sizeof x.ciphertext - 1; bit < 8 * sizeof x.ciphertext; bit -= 113) {
		x.ciphertext[bit / 8] ^= 1 << bit % 8;
		memcpy(z_c + 32, x.ciphertext, sizeof x.ciphertext);
		sv_shake256(want, sizeof want, z_c, sizeof z_c);
		assert_decapsulates(&x, want);
		x.ciphertext[bit / 8] ^= 1 << bit % 8;
	}
}

enum {
	STACK_SEARCHED = 64 * 1024
};

/* Whether the stack below the caller still holds 16 given bytes. It then clears that stack. */
__attribute__((noinline, no_sanitize("address"))) static bool left_on_stack(const uint8_t *secret)
{
	uint8_t stack[STACK_SEARCHED];
	bool found = false;

	__asm__ volatile("" : "=m"(stack));
	for (size_t at = 0, same = 0; at < sizeof stack && !found; at++) {
		same = stack[at] == secret[same] ? same + 1 : stack[at] == secret[0];
		found = same == 16;
	}
	sv_wipe(stack, sizeof stack);
	return found;
}

__attribute__((noinline, no_sanitize("address"))) static void leave_on_stack(const uint8_t *secret)
{
	uint8_t copy[2048];

	memcpy(copy, secret, 16);
	__asm__ volatile("" : : "m"(copy));
}

KERNEL_TEST(secrets_are_wiped_from_the_stack)
{
	static struct exchange x;
	static uint8_t rho_sigma[SV_SHA3_512_BYTES], noise[16], d_k[33],
		shared[SV_MLKEM_SHARED_BYTES];
	struct sv_prng prng = { 3 };

	sv_prng_fill(&prng, (uint8_t *)&x, sizeof x);
	leave_on_stack(x.seed);
	assert_true(left_on_stack(x.seed));

	/* The noise's last stream lies in the deepest frames. */
	memcpy(d_k, x.seed, 32);
	d_k[32] = MLKEM_K;
	sv_sha3_512(rho_sigma, d_k, sizeof d_k);
	memcpy(d_k, rho_sigma + 32, 32);
	d_k[32] = 2 * MLKEM_K - 1;
	sv_shake256(noise, sizeof noise, d_k, sizeof d_k);
	assert_false(left_on_stack(noise));
	sv_mlkem_keygen(x.public_key, x.secret_key, x.seed);
	assert_false(left_on_stack(noise));

	bool valid = sv_mlkem_encaps(x.ciphertext, x.shared, x.public_key, x.coins);

	assert_false(left_on_stack(x.shared) || !valid);
	sv_mlkem_decaps(shared, x.ciphertext, x.secret_key);
	assert_false(left_on_stack(x.shared));
}

/* At random within the bound; or at it, with the signs in a pattern that the trial chooses. */
static void fill(struct sv_mlkem_poly *a, int bound, unsigned trial, struct sv_prng *prng)
{
	sv_prng_fill(prng, (uint8_t *)a, sizeof *a);
	for (unsigned i = 0; i < MLKEM_N; i++)
		if (trial < MLKEM_N)
			a->at[i] = (int16_t)(__builtin_parity(i & trial) ? -bound : bound);
		else
			a->at[i] = (int16_t)(a->at[i] % (bound + 1));
}

static void assert_congruent(const struct sv_mlkem_poly *got, const struct sv_mlkem_poly *want,
                             int bound)
{
	for (size_t i = 0; i < MLKEM_N; i++)
		assert_true((got->at[i] - want->at[i]) % MLKEM_Q == 0 && got->at[i] <= bound &&
		            got->at[i] >= -bound);
}

KERNEL_TEST(arithmetic_holds_at_its_bounds)
{
	struct sv_prng prng = { 2 };

	for (unsigned trial = 0; trial < 2 * MLKEM_N; trial++) {
		struct sv_mlkem_poly a[MLKEM_K], b[MLKEM_K], want, got;

		fill(&want, MLKEM_Q, trial, &prng);
		got = want;
		sv_mlkem_reference.ntt(&want);
		kernel->ntt(&got);
		assert_congruent(&got, &want, 8 * MLKEM_Q);

		fill(&want, INT16_MAX - (int)trial, trial, &prng);
		got = want;
		sv_mlkem_reference.inverse_ntt(&want);
		kernel->inverse_ntt(&got);
		assert_congruent(&got, &want, 2 * MLKEM_Q);

		for (size_t k = 0; k < MLKEM_K; k++) {
			fill(&a[k], 4095, trial, &prng);
			fill(&b[k], 8 * MLKEM_Q - (int)trial, trial, &prng);
		}
		sv_mlkem_reference.dot(&want, a, b);
		kernel->dot(&got, a, b);
		assert_congruent(&got, &want, MLKEM_Q);
	}
}

KERNEL_TEST(every_value_encodes_and_decodes_as_the_reference_does)
{
	static const unsigned widths[] = { 1, 4, 10, 12 };

	for (size_t w = 0; w < SV_COUNT(widths); w++)
		for (int first = 0; first < MLKEM_N; first++) {
			size_t len = (size_t)32 * widths[w];
			uint8_t *want = fenced(0, len), *got = fenced(1, len);
			struct sv_mlkem_poly a, b;

			for (int i = 0; i < MLKEM_N; i++)
				a.at[i] = (int16_t)(first + MLKEM_N * (i + first));
			sv_mlkem_reference.encode(want, &a, widths[w]);
			kernel->encode(got, &a, widths[w]);
			assert_memory_equal(got, want, len);
			sv_mlkem_reference.decode(&a, want, widths[w]);
			kernel->decode(&b, got, widths[w]);
			assert_memory_equal(&b, &a, sizeof a);
		}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(nist_and_wycheproof_vectors),
		cmocka_unit_test(unlucky_sample),
		cmocka_unit_test(cctv_unreduced_keys),
		cmocka_unit_test(an_unreduced_coefficient_is_refused_anywhere),
		cmocka_unit_test(random_exchanges_match_the_reference),
		cmocka_unit_test(damage_anywhere_gives_the_rejection_secret),
		cmocka_unit_test(secrets_are_wiped_from_the_stack),
		cmocka_unit_test(arithmetic_holds_at_its_bounds),
		cmocka_unit_test(every_value_encodes_and_decodes_as_the_reference_does),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
