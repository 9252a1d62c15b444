/* The Noise vectors, in both roles. Of these svoice uses only XXhfs; the other patterns, put
 * together here from the same tokens, are those that have public vectors. */
#include <json.h>
#include <sodium.h>
#include <stdio.h>

#include "channel/noise.h"
#include "channel/wire.h"
#include "crypto/sha256/hkdf.h"
#include "crypto/suite.h"
#include "support/check.h"
#include "support/kat_random.h"
#include "support/steered_random.h"

#define MESSAGE_MAX 2048

struct side {
	struct sv_identity identity;
	struct sv_noise noise;
	uint8_t ephemeral[32], coins[SV_NTRU_KEYGEN_COINS];
	json_object *psks;
	size_t psks_used;
};

struct pattern {
	const char *name;
	size_t count;
	const char *messages[3]; /* a letter for each sv_noise_token */
};

static const char token_letters[] = "esEXYSkK"; /* e s ee es se ss e1 ekem1 */

static const struct pattern patterns[] = {
	{ "Noise_XXhfs", 3, { "ek", "eEKsX", "sY" } },
	{ "Noise_XX", 3, { "e", "eEsX", "sY" } },
	{ "Noise_X", 1, { "eXsS" } },
	{ "Noise_N", 1, { "eX" } },
};

static json_object *member(json_object *object, const char *role, const char *name)
{
	char key[32];

	snprintf(key, sizeof key, "%s%s", role, name);
	return json_object_object_get(object, key);
}

static size_t bytes_of(uint8_t *bytes, size_t capacity, json_object *hex)
{
	return hex ? from_hex(bytes, capacity, json_object_get_string(hex)) : 0;
}

static void start(struct side *side, json_object *vector, const char *name, bool initiator)
{
	const char *role = initiator ? "init_" : "resp_";
	uint8_t prologue[256], seed[KAT_SEED_BYTES];
	struct kat_random random;

	memset(side, 0, sizeof *side);
	bytes_of(side->identity.call_secret, 32, member(vector, role, "static"));
	crypto_scalarmult_base(side->identity.public_key.call, side->identity.call_secret);
	bytes_of(side->ephemeral, 32, member(vector, role, "ephemeral"));
	side->psks = member(vector, role, "psks");
	if (bytes_of(seed, sizeof seed, member(vector, role, "kem_seed"))) {
		kat_random_init(&random, seed);
		if (initiator)
			kat_random_keygen_coins(&random, side->coins);
		else
			kat_random_draw(&random, side->coins, SV_NTRU_ENCAPS_COINS);
	}
	sv_noise_start(&side->noise, name, &sv_kem_ntru, initiator, &side->identity);
	sv_noise_mix_hash(&side->noise, prologue,
	                  bytes_of(prologue, sizeof prologue, member(vector, role, "prologue")));
}

static void mix_psk_if_named(struct side *sides, const char *name, size_t position)
{
	char modifier[] = { 'p', 's', 'k', (char)('0' + position), 0 };
	uint8_t psk[32], outputs[3][32];

	for (struct side *side = sides; strstr(name, modifier) && side < sides + 2; side++) {
		bytes_of(psk, sizeof psk, json_object_array_get_idx(side->psks, side->psks_used++));
		sv_hkdf(outputs, sizeof outputs, side->noise.chain, 32, psk, 32, NULL, 0);
		sv_noise_mix_key(&side->noise, psk);
		sv_noise_mix_hash(&side->noise, outputs[1], 32);
		memcpy(side->noise.key, outputs[2], 32);
	}
}

static void pass_token(struct side *writer, struct side *reader, char letter, bool has_psk,
                       struct sv_writer *out)
{
	enum sv_noise_token token = strchr(token_letters, letter) - token_letters;
	size_t start = out->len;

	if (token == SV_NOISE_E)
		steered_random_feed(writer->ephemeral, sizeof writer->ephemeral);
	if (token == SV_NOISE_E1 || token == SV_NOISE_EKEM1)
		steered_random_feed(writer->coins, sizeof writer->coins);
	assert_true(sv_noise_write_token(&writer->noise, token, out));
	struct sv_reader in = sv_reader_of(out->bytes + start, out->len - start);

	assert_true(sv_noise_read_token(&reader->noise, token, &in));
	assert_int_equal(in.len, 0);
	if (token == SV_NOISE_E && has_psk) {
		sv_noise_mix_key(&writer->noise, reader->noise.remote_ephemeral);
		sv_noise_mix_key(&reader->noise, reader->noise.remote_ephemeral);
	}
}

static void check_handshake_message(struct side *sides, const char *name, const char *letters,
                                    size_t index, json_object *message)
{
	struct side *writer = &sides[index % 2], *reader = &sides[1 - index % 2];
	uint8_t payload[MESSAGE_MAX], expected[MESSAGE_MAX], wire[MESSAGE_MAX];
	struct sv_writer out = sv_writer_of(wire, sizeof wire);
	struct sv_writer read = sv_writer_of(expected, sizeof expected);
	size_t len = bytes_of(payload, MESSAGE_MAX, member(message, "", "payload"));

	for (; *letters; letters++)
		pass_token(writer, reader, *letters, strstr(name, "psk"), &out);
	mix_psk_if_named(sides, name, index + 1);
	size_t start = out.len;

	assert_true(sv_noise_write_payload(&writer->noise, payload, len, &out));
	assert_int_equal(out.len,
	                 bytes_of(expected, MESSAGE_MAX, member(message, "", "ciphertext")));
	assert_memory_equal(wire, expected, out.len);
	struct sv_reader in = sv_reader_of(wire + start, out.len - start);

	assert_true(sv_noise_read_payload(&reader->noise, &in, &read));
	assert_int_equal(read.len, len);
	assert_memory_equal(expected, payload, len);
}

static void check_transport_message(const struct side *side, size_t direction, uint64_t nonce,
                                    json_object *message)
{
	uint8_t keys[2][32], material[SV_SUITE_KEY_MATERIAL] = { 0 };
	uint8_t wire[MESSAGE_MAX], expected[MESSAGE_MAX];
	size_t len = bytes_of(wire, MESSAGE_MAX, member(message, "", "payload"));
	struct sv_suite_key key;

	sv_noise_split(&side->noise, keys);
	memcpy(material, keys[direction], 32);
	sv_suite_key_init(&key, SV_SUITE_DEFAULT, material);
	len = sv_suite_seal(&key, nonce, NULL, 0, wire, len);
	assert_int_equal(len, bytes_of(expected, MESSAGE_MAX, member(message, "", "ciphertext")));
	assert_memory_equal(wire, expected, len);
}

static void check_vector(json_object *vector)
{
	const char *name = json_object_get_string(member(vector, "", "protocol_name"));
	json_object *messages = member(vector, "", "messages");
	const struct pattern *pattern = patterns;
	struct side sides[2];
	uint64_t nonces[2] = { 0 };
	uint8_t hash[32];

	while (strncmp(name, pattern->name, strlen(pattern->name)) != 0)
		pattern++;
	for (size_t i = 0; i < 2; i++)
		start(&sides[i], vector, name, i == 0);
	if (bytes_of(sides[0].noise.remote_static, 32, member(vector, "init_", "remote_static")))
		for (size_t i = 0; i < 2; i++)
			sv_noise_mix_hash(&sides[i].noise, sides[1].identity.public_key.call, 32);
	mix_psk_if_named(sides, name, 0);
	for (size_t i = 0; i < json_object_array_length(messages); i++) {
		json_object *message = json_object_array_get_idx(messages, i);
		size_t direction = pattern->count == 1 ? 0 : i % 2;

		if (i < pattern->count)
			check_handshake_message(sides, name, pattern->messages[i], i, message);
		else
			check_transport_message(&sides[direction], direction, nonces[direction]++,
			                        message);
	}
	assert_memory_equal(sides[0].noise.hash, sides[1].noise.hash, 32);
	if (bytes_of(hash, sizeof hash, member(vector, "", "handshake_hash")))
		assert_memory_equal(sides[0].noise.hash, hash, 32);
}

static void check_file(const char *name, size_t count)
{
	json_object *file = json_object_from_file(vectors_path(name));
	json_object *vectors = member(file, "", "vectors");

	assert_non_null(vectors);
	assert_int_equal(json_object_array_length(vectors), count);
	for (size_t i = 0; i < count; i++)
		check_vector(json_object_array_get_idx(vectors, i));
	json_object_put(file);
}

static void public_vectors_pass(void **state)
{
	(void)state;
	check_file("noise/cacophony.json", 6);
	check_file("noise/snow.json", 7);
}

static void hybrid_vectors_pass(void **state)
{
	(void)state;
	check_file("noise/xxhfs-generated.json", 3);
}

static void a_point_of_small_order_is_refused(void **state)
{
	static const uint8_t one[32] = { 1 };
	struct sv_reader in = sv_reader_of(one, sizeof one);
	struct sv_noise noise;

	(void)state;
	sv_noise_start(&noise, "any", &sv_kem_mlkem, false, NULL);
	assert_true(sv_noise_read_token(&noise, SV_NOISE_E, &in));
	assert_false(sv_noise_read_token(&noise, SV_NOISE_EE, &in));
}

int main(void)
{
	static struct sv_prng prng;
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_point_of_small_order_is_refused),
		cmocka_unit_test(public_vectors_pass),
		cmocka_unit_test(hybrid_vectors_pass),
	};

	steered_random_use(&prng);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
