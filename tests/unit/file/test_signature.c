#include <json.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/prng.h"
#include "file/chunk.h"
#include "file/xwing.h"
#include "support/check.h"
#include "support/sealed.h"

#define CHUNK ((size_t)SV_CHUNK_BYTES)

static uint8_t plain[20 * CHUNK];
static struct sv_identity *alice, *bob;

static int set_up(void **state)
{
	(void)state;
	sv_prng_fill(&(struct sv_prng){ 1 }, plain, sizeof plain);
	return sodium_init() < 0 || !(alice = sv_identity_generate()) ||
	       !(bob = sv_identity_generate());
}

static int tear_down(void **state)
{
	(void)state;
	sv_identity_free(alice);
	sv_identity_free(bob);
	return 0;
}

static struct blob sign(const struct sv_identity *author, const struct sv_public_key *key,
                        size_t len)
{
	struct sv_recipient recipient = { .type = SV_RECIPIENT_HYBRID, .hybrid = *key };
	struct sv_file_job job = { .in = { memory_file(plain, len), "in" },
		                   .out = { memory_file(NULL, 0), "out" } };
	struct sv_file_header header = { .author = author };
	struct sv_error err;

	assert_true(sv_file_header_make(&header,
	                                &(struct sv_file_kind){ .suite = SV_SUITE_DEFAULT },
	                                &recipient, 1, &err) &&
	            sv_file_encrypt(&job, &header, &err));
	sv_file_header_free(&header);
	close(job.in.fd);
	return drain_file(job.out.fd);
}

/* A file as Bob reads it. */
struct reading {
	struct sv_file_job job;
	struct sv_file_header header;
	struct sv_error error;
};

static bool unlock(struct reading *it, struct blob sealed, bool salvaging)
{
	struct sv_recipient_secret secret = { .type = SV_RECIPIENT_HYBRID, .identity = bob };

	*it = (struct reading){ .job = { .in = { memory_file(sealed.bytes, sealed.len), "in" },
		                         .out = { memory_file(NULL, 0), "out" } } };
	return sv_file_header_read(&it->header, &it->job.in, salvaging, &it->error) &&
	       sv_file_header_unlock(&it->header, &secret, "in", &it->error) == SV_UNLOCKED;
}

/* Whatever came out has to be the true start of the plaintext. Returns its length. */
static size_t finish(struct reading *it)
{
	struct blob out = drain_file(it->job.out.fd);

	assert_true(memcmp(out.bytes, plain, out.len) == 0);
	free(out.bytes);
	sv_file_header_free(&it->header);
	close(it->job.in.fd);
	return out.len;
}

static bool verifies(struct blob sealed)
{
	struct reading it;
	bool ok = unlock(&it, sealed, false) && sv_file_decrypt(&it.job, &it.header, &it.error);

	assert_int_equal(it.job.summary.signature_holds, ok);
	finish(&it);
	return ok;
}

static void a_signature_holds_wherever_the_file_ends(void **state)
{
	static const size_t sizes[] = {
		0,         CHUNK - 105, CHUNK - 81, CHUNK - 80, CHUNK - 79,
		CHUNK - 1, CHUNK,       CHUNK + 1,  8 * CHUNK,  sizeof plain
	};
	struct sv_salvage salvage = { 0 };
	struct reading it;

	(void)state;
	for (size_t i = 0; i < SV_COUNT(sizes); i++) {
		struct blob sealed = sign(alice, &bob->public_key, sizes[i]);

		assert_true(verifies(sealed));
		assert_true(unlock(&it, sealed, true) &&
		            sv_file_salvage(&it.job, &it.header, &salvage, &it.error));
		assert_false(salvage.had_faults || it.job.summary.signature_holds);
		assert_int_equal(finish(&it), sizes[i]);
		free(sealed.bytes);
	}
}

static void every_changed_missing_or_extra_byte_is_refused(void **state)
{
	struct blob sealed = sign(alice, &bob->public_key, 21);

	(void)state;
	for (size_t at = 0; at < sealed.len; at++) {
		assert_false(verifies((struct blob){ sealed.bytes, at }));
		sealed.bytes[at] ^= 1 << at % 8;
		assert_false(verifies(sealed));
		sealed.bytes[at] ^= 1 << at % 8;
	}
	sealed.bytes[sealed.len] = 0;
	assert_false(verifies((struct blob){ sealed.bytes, sealed.len + 1 }));
	free(sealed.bytes);
}

static void nobody_can_claim_anothers_fingerprint(void **state)
{
	struct sv_identity *impostor = sv_identity_generate();

	(void)state;
	memcpy(impostor->public_key.call, alice->public_key.call, SV_X25519_BYTES);

	struct blob sealed = sign(impostor, &bob->public_key, 1);
	assert_false(verifies(sealed));
	free(sealed.bytes);
	sv_identity_free(impostor);
}

/* Carol gives Alice a key that has Bob's file keys in it, and passes on what she gets. */
static void a_file_for_one_who_borrowed_our_file_keys_is_not_ours(void **state)
{
	struct sv_public_key carol = bob->public_key;

	(void)state;
	crypto_scalarmult_base(carol.call, plain);

	struct blob sealed = sign(alice, &carol, 1);
	assert_false(verifies(sealed));
	free(sealed.bytes);
}

static void a_key_that_1_0_saved_knows_its_owner_only_by_proof(void **state)
{
	struct blob sealed = sign(alice, &bob->public_key, 1);
	struct sv_public_key saved = alice->public_key;
	struct reading it;

	(void)state;
	assert_true(unlock(&it, sealed, false));

	struct sv_signer signer = it.header.details.signer;
	assert_true(sv_signer_is(&signer, &saved));
	assert_false(sv_signer_is(&signer, &bob->public_key));
	saved.signing[0] ^= 1;
	assert_false(sv_signer_is(&signer, &saved));
	saved.has_v2_keys = false;
	assert_true(sv_signer_is(&signer, &saved));
	signer.call_is_proven = false;
	assert_false(sv_signer_is(&signer, &saved));
	finish(&it);
	free(sealed.bytes);
}

static void a_chunk_that_is_replaced_after_the_verdict_is_not_released(void **state)
{
	static uint8_t chunk[2 * CHUNK];
	struct blob sealed = sign(alice, &bob->public_key, 3 * CHUNK);
	struct reading it;

	(void)state;
	assert_true(unlock(&it, sealed, false) && sv_file_verify(&it.job, &it.header, &it.error));
	assert_int_equal(lseek(it.job.out.fd, 0, SEEK_END), 0);

	size_t len = sv_chunk_seal(&it.header, 1, chunk, CHUNK);
	assert_int_equal(pwrite(it.job.in.fd, chunk, len, (off_t)(it.header.len + len)), len);
	assert_false(sv_file_decrypt(&it.job, &it.header, &it.error));
	assert_int_equal(finish(&it), CHUNK);
	free(sealed.bytes);
}

static const uint8_t *field(struct json_object *vector, const char *name, size_t len)
{
	static uint8_t bytes[SV_XWING_PUBLIC_BYTES];

	assert_int_equal(from_hex(bytes, sizeof bytes,
	                          json_object_get_string(json_object_object_get(vector, name))),
	                 len);
	return bytes;
}

static void x_wing_matches_its_vectors(void **state)
{
	struct json_object *vectors = json_object_from_file(vectors_path("x-wing/x-wing.json"));
	uint8_t public_key[SV_XWING_PUBLIC_BYTES], ciphertext[SV_XWING_CIPHERTEXT_BYTES];
	uint8_t sent[SV_XWING_SHARED_BYTES], received[SV_XWING_SHARED_BYTES];
	struct sv_xwing_secret secret;

	(void)state;
	assert_true(vectors && json_object_array_length(vectors) > 0);
	for (size_t i = 0; i < json_object_array_length(vectors); i++) {
		struct json_object *vector = json_object_array_get_idx(vectors, i);

		sv_xwing_expand(public_key, &secret, field(vector, "seed", SV_XWING_SEED_BYTES));
		assert_memory_equal(public_key, field(vector, "pk", sizeof public_key),
		                    sizeof public_key);
		assert_true(sv_xwing_encaps(ciphertext, sent, public_key,
		                            field(vector, "eseed", SV_XWING_COINS_BYTES)));
		assert_memory_equal(ciphertext, field(vector, "ct", sizeof ciphertext),
		                    sizeof ciphertext);
		assert_memory_equal(sent, field(vector, "ss", sizeof sent), sizeof sent);
		assert_true(sv_xwing_decaps(received, ciphertext, &secret));
		assert_memory_equal(received, sent, sizeof sent);
	}
	json_object_put(vectors);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_signature_holds_wherever_the_file_ends),
		cmocka_unit_test(every_changed_missing_or_extra_byte_is_refused),
		cmocka_unit_test(nobody_can_claim_anothers_fingerprint),
		cmocka_unit_test(a_file_for_one_who_borrowed_our_file_keys_is_not_ours),
		cmocka_unit_test(a_key_that_1_0_saved_knows_its_owner_only_by_proof),
		cmocka_unit_test(a_chunk_that_is_replaced_after_the_verdict_is_not_released),
		cmocka_unit_test(x_wing_matches_its_vectors),
	};

	return cmocka_run_group_tests(tests, set_up, tear_down);
}
