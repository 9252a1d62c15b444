/* Files, through svoice.h. */
#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "engine/settings.h"
#include "support/check.h"
#include "support/sealed.h"

static const char words[] = "the minutes of the meeting";

static struct person {
	struct sv_identity *identity;
	struct svoice_file_config config;
	char key[SV_PUBLIC_KEY_TEXT_SIZE];
} alice, bob;

static void make_person(struct person *person)
{
	person->identity = sv_identity_generate();
	person->config =
		(struct svoice_file_config){ .size = sizeof person->config,
		                             .identity = sv_identity_handle(person->identity) };
	sv_public_key_text(person->key, &person->identity->public_key);
}

static int set_up(void **state)
{
	(void)state;
	if (sodium_init() < 0)
		return 1;
	make_person(&alice);
	make_person(&bob);
	return 0;
}

static int tear_down(void **state)
{
	(void)state;
	sv_identity_free(alice.identity);
	sv_identity_free(bob.identity);
	return 0;
}

static struct blob encrypt_words(const struct svoice_file_config *config,
                                 enum svoice_error_kind expected)
{
	int in = memory_file(words, sizeof words), out = memory_file(NULL, 0);
	struct svoice_error error = { SVOICE_OK, "", "" };

	assert_int_equal(svoice_encrypt_fd(in, out, config, &error), expected == SVOICE_OK);
	assert_int_equal(error.kind, expected);
	close(in);
	return drain_file(out);
}

/* From a pipe. A failure must write nothing. */
static void expect_decryption(struct blob sealed, const struct svoice_file_config *config,
                              enum svoice_error_kind expected)
{
	struct svoice_error error = { SVOICE_OK, "", "" };
	int ends[2], out = memory_file(NULL, 0);

	assert_int_equal(pipe(ends), 0);
	assert_int_equal(write(ends[1], sealed.bytes, sealed.len), sealed.len);
	close(ends[1]);
	assert_int_equal(svoice_decrypt_fd(ends[0], out, config, &error), expected == SVOICE_OK);
	assert_int_equal(error.kind, expected);
	assert_int_equal(close(ends[0]), 0);

	struct blob plain = drain_file(out);
	assert_int_equal(plain.len, expected == SVOICE_OK ? sizeof words : 0);
	assert_true(memcmp(plain.bytes, words, plain.len) == 0);
	free(plain.bytes);
}

static void a_file_is_for_its_maker_or_for_those_who_are_named(void **state)
{
	struct blob own = encrypt_words(&alice.config, SVOICE_OK);

	(void)state;
	alice.config.recipients = (const char *[]){ bob.key };
	alice.config.recipient_count = 1;

	struct blob sent = encrypt_words(&alice.config, SVOICE_OK);
	alice.config.flags = SVOICE_FILE_SELF;

	struct blob shared = encrypt_words(&alice.config, SVOICE_OK);
	expect_decryption(own, &alice.config, SVOICE_OK);
	expect_decryption(own, &bob.config, SVOICE_ERROR_AUTHENTICATION);
	expect_decryption(sent, &alice.config, SVOICE_ERROR_AUTHENTICATION);
	expect_decryption(sent, &bob.config, SVOICE_OK);
	expect_decryption(shared, &alice.config, SVOICE_OK);
	expect_decryption(shared, &bob.config, SVOICE_OK);
	free(own.bytes);
	free(sent.bytes);
	free(shared.bytes);
}

static void nothing_is_written_until_the_named_signer_is_proven(void **state)
{
	struct blob plain = encrypt_words(&alice.config, SVOICE_OK);

	(void)state;
	alice.config.flags = SVOICE_FILE_SIGN;

	struct blob sealed = encrypt_words(&alice.config, SVOICE_OK);
	alice.config.from = bob.key;
	expect_decryption(sealed, &alice.config, SVOICE_ERROR_AUTHENTICATION);
	alice.config.from = "nobody";
	expect_decryption(sealed, &alice.config, SVOICE_ERROR_ARGUMENT);
	alice.config.from = alice.key;
	expect_decryption(sealed, &alice.config, SVOICE_OK);
	expect_decryption(plain, &alice.config, SVOICE_ERROR_AUTHENTICATION);
	sealed.bytes[sealed.len - 1] ^= 1;
	expect_decryption(sealed, &alice.config, SVOICE_ERROR_AUTHENTICATION);
	free(plain.bytes);
	free(sealed.bytes);
}

static void a_passphrase_opens_only_what_was_made_with_it(void **state)
{
	struct blob for_key = encrypt_words(&alice.config, SVOICE_OK);

	(void)state;
	alice.config.passphrase = "five random words are best";

	struct blob sealed = encrypt_words(&alice.config, SVOICE_OK);
	expect_decryption(sealed, &alice.config, SVOICE_OK);
	expect_decryption(for_key, &alice.config, SVOICE_ERROR_AUTHENTICATION);
	free(for_key.bytes);
	free(sealed.bytes);
}

static void a_configuration_that_makes_no_sense_is_refused(void **state)
{
	struct {
		struct svoice_file_config known;
		const char *later;
	} newer = { alice.config, NULL };
	const size_t size = sizeof alice.config;
	const struct svoice_file_config bad[] = {
		{ .size = 8 },
		{ .size = size },
		{ size, 1 << 9, .identity = alice.config.identity },
		{ size, SVOICE_FILE_SIGN, .passphrase = "x" },
		{ size, SVOICE_FILE_SELF, .identity = alice.config.identity, .passphrase = "x" },
		{ size, .recipients = (const char *[]){ "nobody" }, .recipient_count = 1 },
		{ size, .recipients = (const char *[]){ bob.key }, .recipient_count = 257 },
	};

	(void)state;
	for (size_t i = 0; i < SV_COUNT(bad); i++)
		free(encrypt_words(&bad[i], SVOICE_ERROR_ARGUMENT).bytes);
	newer.known.size = sizeof newer;
	free(encrypt_words(&newer.known, SVOICE_OK).bytes);
	newer.later = "set";
	free(encrypt_words(&newer.known, SVOICE_ERROR_ARGUMENT).bytes);
}

#define WITH_PEOPLE(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		WITH_PEOPLE(a_file_is_for_its_maker_or_for_those_who_are_named),
		WITH_PEOPLE(nothing_is_written_until_the_named_signer_is_proven),
		WITH_PEOPLE(a_passphrase_opens_only_what_was_made_with_it),
		WITH_PEOPLE(a_configuration_that_makes_no_sense_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
