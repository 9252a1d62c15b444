#include <sodium.h>
#include <stdio.h>

#include "base/prng.h"
#include "net/address.h"
#include "net/invitation.h"
#include "net/via.h"
#include "support/check.h"

/* Pins version 1: never change it. */
static const char version_1[] =
	"svoice-reply-abfacaibaibqiearcijrifiwc4mbsgq3dqor4hyfaydqqibbeirsijjge"
	"4ucskrlfqws4lybbiaaaaqpucbsaainxaaaaaaaaaaaaaaaaaaaoe4izjqwhja";

static void version_1_reads_and_writes(void **state)
{
	char address[SV_ADDRESS_TEXT_MAX], text[SV_CODE_TEXT_SIZE];
	struct sv_code code;
	struct sv_error err;

	(void)state;
	assert_int_equal(sv_code_read(&code, version_1, &err), SV_CODE_GOOD);
	assert_true(code.is_reply);
	assert_memory_equal(code.invitation_id, "\1\2\3\4", 4);
	assert_memory_equal(code.offer.id, "\5\6\7\10", 4);
	assert_int_equal(code.fingerprint[15], 31);
	assert_int_equal(code.offer.password[15], 47);
	assert_int_equal(code.offer.candidate_count, 2);
	assert_int_equal(code.offer.candidates[1].type, SV_CANDIDATE_RELAYED);
	assert_string_equal(sv_address_format(address, &code.offer.candidates[0].address, 0),
	                    "10.0.0.2:4000");
	assert_string_equal(sv_address_format(address, &code.offer.candidates[1].address, 0),
	                    "[2001:db8::7]:5000");
	sv_code_write(text, &code);
	assert_string_equal(text, version_1);
}

static void the_longest_code_fits_and_survives_any_wrapping(void **state)
{
	static const char *const litter[] = { " ",      "\r\n",   "\n> ", "\"",
		                              "\u201c", "\u00ad", "`",    "-" };
	struct sv_code code = { .is_reply = true, .offer.candidate_count = SV_ICE_CANDIDATES_MAX },
		       read;
	char text[SV_CODE_TEXT_SIZE], pasted[8 * SV_CODE_TEXT_SIZE], again[SV_CODE_TEXT_SIZE];
	struct sv_prng prng = { 1 };
	struct sv_error err;

	(void)state;
	for (size_t i = 0; i < SV_ICE_CANDIDATES_MAX; i++) {
		code.offer.candidates[i] =
			(struct sv_candidate){ SV_CANDIDATE_HOST, { .port = 9 } };
		sv_prng_fill(&prng, code.offer.candidates[i].address.ip, 16);
	}
	sv_code_write(text, &code);
	for (int round = 0; round < 200; round++) {
		char *end = pasted + sprintf(pasted, "Here you go: ");

		for (const char *letter = text; *letter; letter++)
			end += sprintf(end, "%c%s", *letter,
			               sv_prng_below(&prng, 9) ? ""
			                                       : litter[sv_prng_below(&prng, 8)]);
		sprintf(end, " see you soon!");
		assert_true(sv_code_is_meant(pasted));
		assert_int_equal(sv_code_read(&read, pasted, &err), SV_CODE_GOOD);
		sv_code_write(again, &read);
		assert_string_equal(again, text);
	}
}

static void any_changed_or_missing_letter_is_damage(void **state)
{
	char text[sizeof version_1];
	struct sv_code code;
	struct sv_error err;

	(void)state;
	/* The last letter is left out: some of its bits are padding. */
	for (size_t at = strlen("svoice-reply-"); at + 1 < strlen(version_1); at++) {
		memcpy(text, version_1, sizeof text);
		text[at] = text[at] == 'q' ? 'r' : 'q';
		assert_int_not_equal(sv_code_read(&code, text, &err), SV_CODE_GOOD);
		assert_non_null(strstr(err.cause, "damaged"));
		text[at] = '\0';
		assert_int_equal(sv_code_read(&code, text, &err), SV_CODE_UNFINISHED);
	}
}

static void the_words_of_a_prefix_may_stand_around_a_code(void **state)
{
	static const char *const chat[][2] = {
		{ "Here is my svoice invite: ", "" },
		{ "svoice reply, svoice invite: ", " (a svoice invite)" },
		{ "", ". Send me your svoice reply!" },
	};
	char text[SV_CODE_TEXT_SIZE], pasted[2 * SV_CODE_TEXT_SIZE];
	struct sv_code code, read;
	struct sv_error err;

	(void)state;
	assert_int_equal(sv_code_read(&code, version_1, &err), SV_CODE_GOOD);
	for (size_t i = 0; i < 2 * SV_COUNT(chat); i++) {
		code.is_reply = i % 2;
		sv_code_write(text, &code);
		snprintf(pasted, sizeof pasted, "%s%s%s", chat[i / 2][0], text, chat[i / 2][1]);
		assert_int_equal(sv_code_read(&read, pasted, &err), SV_CODE_GOOD);
		assert_int_equal(read.is_reply, code.is_reply);
	}
}

static void hosts_are_not_taken_for_codes(void **state)
{
	(void)state;
	assert_false(sv_code_is_meant("alice"));
	assert_false(sv_code_is_meant("svoice-invite.example.org"));
	assert_false(sv_code_is_meant("[2001:db8::7]:7864"));
	assert_true(sv_code_is_meant(version_1 + 20));
}

static void a_turn_login_reads_as_editors_save_it(void **state)
{
	static const char *const good[] = { "al\np w", "\ufeffal\r\np w\r\n", "\n al \n\np w\n\n" };
	static const char *const bad[] = { "", "al\n", "al\np w\nmore" };
	struct sv_via_servers servers = { .login = NULL };
	struct sv_error err;

	(void)state;
	for (size_t i = 0; i < SV_COUNT(good); i++) {
		assert_true(sv_via_set_login(&servers, good[i], "file", &err));
		assert_string_equal(servers.login->user, "al");
		assert_string_equal(servers.login->password, "p w");
		sv_via_free(&servers);
		assert_false(sv_via_set_login(&servers, bad[i], "file", &err));
		sv_via_free(&servers);
	}
	assert_false(sv_via_add(&servers, "turn:al:secret@example.org", &err));
	assert_null(strstr(err.cause, "secret"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(version_1_reads_and_writes),
		cmocka_unit_test(the_longest_code_fits_and_survives_any_wrapping),
		cmocka_unit_test(any_changed_or_missing_letter_is_damage),
		cmocka_unit_test(the_words_of_a_prefix_may_stand_around_a_code),
		cmocka_unit_test(hosts_are_not_taken_for_codes),
		cmocka_unit_test(a_turn_login_reads_as_editors_save_it),
	};

	return sodium_init() < 0 || cmocka_run_group_tests(tests, NULL, NULL);
}
