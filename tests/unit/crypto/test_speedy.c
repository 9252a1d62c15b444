#include "support/check.h"

#include <json-c/json.h>
#include <string.h>

#include "base/bytes.h"
#include "base/prng.h"
#include "crypto/speedy/kernels.h"

enum {
	BLOCK = SV_SPEEDY_BLOCK
};

/* The rows of the table that run here. */
static const struct sv_kernel *kernels[8];

static void check_answer(unsigned rounds, const char *key_hex, const char *plain_hex,
                         const char *cipher_hex)
{
	uint8_t secret[SV_SPEEDY_KEY], plain[BLOCK], cipher[BLOCK], got[BLOCK];
	struct sv_speedy key;

	from_hex(secret, sizeof secret, key_hex);
	from_hex(plain, sizeof plain, plain_hex);
	from_hex(cipher, sizeof cipher, cipher_hex);
	for (const struct sv_kernel **row = kernels; *row; row++) {
		sv_speedy_init_with(&key, *row, secret, rounds);
		sv_speedy_encrypt(&key, got, plain, 1);
		assert_memory_equal(got, cipher, BLOCK);
		sv_speedy_decrypt(&key, got, cipher, 1);
		assert_memory_equal(got, plain, BLOCK);
	}
}

static void gives_the_designers_answers(void **state)
{
	const char *key = "764c4f6254e1bff208e95862428faed01584f4207a7e8477";
	const char *plain = "a13a632451070e4382a27f26a40682f3fe9ff68028d24fdb";

	(void)state;
	check_answer(5, key, plain, "01da25a93d1cfc5e4c0b74f677eb746c281a260193b7755a");
	check_answer(6, key, plain, "88bfd3dc140f38bc53a66687f5307860560ebec41100662d");
	check_answer(7, key, plain, "ed3d0ea11c427bd32570df41c6fd66ebbf4916e760ed0943");
}

static const char *field(struct json_object *vector, const char *name)
{
	return json_object_get_string(json_object_object_get(vector, name));
}

static void passes_the_public_vectors(void **state)
{
	static const char *const files[] = { "speedy/designers.json", "speedy/speedy-5-192.json",
		                             "speedy/speedy-6-192.json",
		                             "speedy/speedy-7-192.json" };

	(void)state;
	for (size_t i = 0; i < SV_COUNT(files); i++) {
		struct json_object *root = json_object_from_file(vectors_path(files[i]));
		struct json_object *vectors = json_object_object_get(root, "vectors");

		assert_non_null(vectors);
		assert_true(json_object_array_length(vectors) > 0);
		for (size_t n = 0; n < json_object_array_length(vectors); n++) {
			struct json_object *vector = json_object_array_get_idx(vectors, n);
			int rounds = json_object_get_int(json_object_object_get(vector, "rounds"));

			check_answer((unsigned)rounds, field(vector, "key"),
			             field(vector, "plaintext"), field(vector, "ciphertext"));
		}
		json_object_put(root);
	}
}

/* Every count up to past two full batches of the widest kernel, at odd addresses. */
static void blocks_agree_with_the_reference(void **state)
{
	enum {
		MOST = 35
	};
	struct sv_prng prng = { 1 };
	uint8_t secret[SV_SPEEDY_KEY], plain[MOST * BLOCK], cipher[MOST * BLOCK];
	struct sv_speedy key;

	(void)state;
	for (size_t blocks = 0; blocks <= MOST; blocks++) {
		unsigned rounds = SV_SPEEDY_ROUNDS_MIN + blocks % 3;
		size_t len = blocks * BLOCK;

		sv_prng_fill(&prng, secret, sizeof secret);
		sv_prng_fill(&prng, plain, len);
		sv_speedy_init_with(&key, &sv_speedy_reference.base, secret, rounds);
		sv_speedy_encrypt(&key, cipher, plain, blocks);
		for (const struct sv_kernel **row = kernels; *row; row++) {
			uint8_t *buffer = test_malloc(len + 1), *got = buffer + 1;

			sv_speedy_init_with(&key, *row, secret, rounds);
			sv_speedy_encrypt(&key, got, plain, blocks);
			assert_memory_equal(got, cipher, len);
			sv_speedy_decrypt(&key, got, got, blocks);
			assert_memory_equal(got, plain, len);
			test_free(buffer);
		}
	}
}

static void check_counter_mode(struct sv_prng *prng, const struct sv_kernel *kernel, size_t len)
{
	uint8_t secret[SV_SPEEDY_KEY], counter[BLOCK], stream[BLOCK];
	uint8_t *plain = test_malloc(len + 1), *got = test_malloc(len + 1);
	struct sv_speedy key;

	sv_prng_fill(prng, secret, sizeof secret);
	sv_prng_fill(prng, counter, sizeof counter);
	sv_prng_fill(prng, plain + 1, len);
	sv_speedy_init_with(&key, kernel, secret, SV_SPEEDY_ROUNDS_MIN + len % 3);
	sv_speedy_ctr(&key, counter, got + 1, plain + 1, len);
	for (size_t i = 0; i < len; i++) {
		if (i % BLOCK == 0) {
			sv_store_be64(counter + SV_SPEEDY_NONCE, i / BLOCK);
			sv_speedy_encrypt(&key, stream, counter, 1);
		}
		assert_int_equal(got[1 + i], plain[1 + i] ^ stream[i % BLOCK]);
	}
	sv_speedy_ctr(&key, counter, got + 1, got + 1, len);
	assert_memory_equal(got + 1, plain + 1, len);
	test_free(plain);
	test_free(got);
}

static void counter_mode_encrypts_the_nonce_and_index(void **state)
{
	struct sv_prng prng = { 2 };

	(void)state;
	for (const struct sv_kernel **row = kernels; *row; row++) {
		bool slow = *row == &sv_speedy_reference.base;

		for (size_t len = 0; len < (slow ? 3 : 35) * BLOCK; len++)
			check_counter_mode(&prng, *row, len);
		if (!slow) /* the index reaches a third row of the state */
			check_counter_mode(&prng, *row, 4200 * BLOCK + 5);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(gives_the_designers_answers),
		cmocka_unit_test(passes_the_public_vectors),
		cmocka_unit_test(blocks_agree_with_the_reference),
		cmocka_unit_test(counter_mode_encrypts_the_nonce_and_index),
	};
	size_t count = 0;

	for (const struct sv_kernel *const *row = sv_speedy_kernels; *row; row++)
		if (sv_kernel_runs_here(*row))
			kernels[count++] = *row;
	return cmocka_run_group_tests(tests, NULL, NULL);
}
