#include <sodium.h>

#include "cli/pairing/pake.h"
#include "support/check.h"
#include "support/wycheproof.h"

#define CODE "4821-walrus-tulip-radio"

static struct sv_cpace_string string_at(struct hex_field *field, json_object *object,
                                        const char *name)
{
	read_hex_field(field, object, name);
	return (struct sv_cpace_string){ field->bytes, field->len };
}

static void cpace_matches_the_draft(void **state)
{
	static const char *const names[2][3] = { { "ya", "Ya", "ADa" }, { "yb", "Yb", "ADb" } };
	static struct hex_field password, context, session, scalars[2], associated[2], expected;
	json_object *file = json_object_from_file(vectors_path("cpace/cpace-ristretto255.json"));
	json_object *run = json_object_object_get(file, "G_Coffee25519");
	struct sv_cpace_string sid = string_at(&session, run, "sid");
	struct sv_cpace_message sent[2];
	uint8_t key[SV_CPACE_KEY_BYTES];

	(void)state;
	for (size_t i = 0; i < 2; i++) {
		read_hex_field(&scalars[i], run, names[i][0]);
		read_hex_field(&expected, run, names[i][1]);
		sent[i].associated = string_at(&associated[i], run, names[i][2]);
		assert_true(sv_cpace_share(sent[i].share, scalars[i].bytes,
		                           string_at(&password, run, "PRS"),
		                           string_at(&context, run, "CI"), sid));
		assert_memory_equal(sent[i].share, expected.bytes, SV_CPACE_SHARE_BYTES);
	}
	read_hex_field(&expected, run, "ISK_IR");
	for (size_t i = 0; i < 2; i++) {
		assert_true(sv_cpace_key(key, scalars[i].bytes, i == 0, &sent[0], &sent[1], sid));
		assert_memory_equal(key, expected.bytes, sizeof key);
	}
	for (size_t i = 0; i < 2; i++) {
		read_hex_field(&expected, json_object_object_get(file, "G_Coffee25519_points"),
		               i ? "Invalid Y2" : "Invalid Y1");
		memcpy(sent[1].share, expected.bytes, SV_CPACE_SHARE_BYTES);
		assert_false(sv_cpace_key(key, scalars[0].bytes, true, &sent[0], &sent[1], sid));
	}
	json_object_put(file);
}

static void a_code_is_read_as_people_pass_it_on(void **state)
{
	static const char *const cases[][2] = {
		{ CODE, CODE },
		{ "4821 Walrus  TULIP\u00a0radio\n", CODE },
		{ "4821\u2013walrus\u2013tulip\u2013radio. Mail me at al@example.org", CODE },
		{ "At 1230, run: svoice pair bob \u201c" CODE "@Example.org\u201d.",
		  CODE "@example.org" },
		{ CODE " @ example.org:443. See you", CODE "@example.org:443" },
		{ "(0021-walrus-tulip-radio@[2001:db8::7]:443)",
		  "0021-walrus-tulip-radio@[2001:db8::7]:443" },
	};
	char text[SV_PAIRING_CODE_SIZE];
	struct sv_pairing_code code;
	struct sv_error err;

	(void)state;
	for (size_t i = 0; i < SV_COUNT(cases); i++) {
		assert_true(sv_pairing_code_read(&code, cases[i][0], &err));
		sv_pairing_code_write(text, &code);
		assert_string_equal(text, cases[i][1]);
	}
}

static void every_slip_of_one_letter_is_caught(void **state)
{
	struct sv_pairing_code code;
	struct sv_error err;

	(void)state;
	for (size_t at = strlen("4821-"); at < strlen(CODE); at++)
		for (int letter = 'a'; letter <= 'z'; letter++) {
			char text[] = CODE;

			text[at] = (char)letter;
			assert_int_equal(sv_pairing_code_read(&code, text, &err),
			                 letter == CODE[at]);
		}
	assert_false(sv_pairing_code_read(&code, "In 2026: 4821-walrus-tulipp-radio", &err));
	assert_non_null(strstr(err.cause, "\"tulipp\"; is it \"tulip\"?"));
	assert_false(sv_pairing_code_read(&code, "4821-walrus-tulip@example.org", &err));
	assert_non_null(strstr(err.cause, "too few words"));
	assert_false(sv_pairing_code_read(&code, "482-walrus-tulip-radio", &err));
}

static struct sv_pake begin(const char *text, bool is_maker)
{
	struct sv_pairing_code code;
	struct sv_error err;
	struct sv_pake pake;

	assert_true(sv_pairing_code_read(&code, text, &err));
	sv_pake_init(&pake, &code, is_maker);
	return pake;
}

static bool pass(const struct sv_pake *from, struct sv_pake *to)
{
	return sv_pake_take(to, from->outgoing, sizeof from->outgoing);
}

static void the_same_words_give_one_key_whatever_is_repeated(void **state)
{
	struct sv_pake maker = begin(CODE, true), joiner = begin(CODE, false);
	struct sv_pake neighbour = begin("4822-walrus-tulip-radio", false);

	(void)state;
	assert_false(pass(&neighbour, &maker));
	assert_false(pass(&joiner, &joiner));
	for (int repeat = 0; repeat < 2; repeat++) {
		assert_true(pass(&joiner, &maker));
		assert_false(pass(&maker, &joiner));
		assert_int_equal(joiner.state, SV_PAKE_KEYED);
		assert_memory_equal(maker.key, joiner.key, sizeof maker.key);
	}
}

static void each_end_allows_one_guess(void **state)
{
	struct sv_pake maker = begin(CODE, true), joiner = begin(CODE, false);
	struct sv_pake guesser = begin("4821-walrus-radio-tulip", false);
	struct sv_pake impostor = begin("4821-walrus-radio-tulip", true),
		       second = begin(CODE, true);

	(void)state;
	assert_true(pass(&guesser, &maker));
	assert_false(pass(&joiner, &maker));
	assert_true(pass(&maker, &guesser));
	assert_memory_not_equal(maker.key, guesser.key, sizeof maker.key);
	assert_false(pass(&guesser, &maker));
	assert_int_equal(maker.state, SV_PAKE_WRONG);

	assert_true(pass(&joiner, &impostor));
	assert_true(pass(&joiner, &second));
	assert_true(pass(&impostor, &joiner));
	assert_false(pass(&second, &joiner));
	assert_int_equal(joiner.state, SV_PAKE_WRONG);
}

/* Pins version 1: never change it. */
static void a_stored_exchange_gives_its_key(void **state)
{
	struct sv_pake joiner = begin(CODE, false);
	uint8_t answer[SV_PAKE_DATAGRAM_BYTES], key[SV_PAKE_KEY_BYTES];

	(void)state;
	memset(joiner.session, 1, sizeof joiner.session);
	memset(joiner.scalar, 2, sizeof joiner.scalar);
	from_hex(joiner.joiner.share, SV_CPACE_SHARE_BYTES,
	         "da557c05d80943b872aa7a0ac27fbf6fd0400bf9513adaa87bc42490d2b1d814");
	from_hex(answer, sizeof answer,
	         "ff010212d501010101010101010101010101010101"
	         "425074f64f2973edc3307b011fc04ef4c766a4b273e8943400872a125ed04a43"
	         "7399cc564625999d4f126e2e86d68436");
	from_hex(key, sizeof key,
	         "c8ceb7fd3a37c85990482ba1a2696c1134ea48569a4698a8d101931daee5cd68");
	sv_pake_take(&joiner, answer, sizeof answer);
	assert_int_equal(joiner.state, SV_PAKE_KEYED);
	assert_memory_equal(joiner.key, key, sizeof key);

	/* A maker of today must agree with that joiner too. */
	struct sv_pake maker = begin(CODE, true);

	answer[2] = 1;
	memcpy(answer + 21, joiner.joiner.share, SV_CPACE_SHARE_BYTES);
	assert_true(sv_pake_take(&maker, answer, sizeof answer));
	joiner.state = SV_PAKE_WAITING;
	pass(&maker, &joiner);
	assert_int_equal(joiner.state, SV_PAKE_KEYED);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(cpace_matches_the_draft),
		cmocka_unit_test(a_code_is_read_as_people_pass_it_on),
		cmocka_unit_test(every_slip_of_one_letter_is_caught),
		cmocka_unit_test(the_same_words_give_one_key_whatever_is_repeated),
		cmocka_unit_test(each_end_allows_one_guess),
		cmocka_unit_test(a_stored_exchange_gives_its_key),
	};

	return sodium_init() < 0 || cmocka_run_group_tests(tests, NULL, NULL);
}
