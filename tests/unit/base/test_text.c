#include <stdlib.h>

#include "base/text.h"
#include "support/check.h"

static void assert_written(void (*write)(FILE *, const char *), const char *text,
                           const char *wanted)
{
	char *got;
	size_t len;
	FILE *out = open_memstream(&got, &len);

	write(out, text);
	fclose(out);
	assert_string_equal(got, wanted);
	free(got);
}

static void text_cannot_steer_a_terminal(void **state)
{
	(void)state;
	assert_written(sv_write_escaped, "Zo\u00eb \u6771\u4eac.wav", "Zo\u00eb \u6771\u4eac.wav");
	assert_written(sv_write_escaped, "\033[2J\r\n", "\\x1b[2J\\x0d\\x0a");
	assert_written(sv_write_escaped, "\xc2\x9b", "\\xc2\\x9b");
	assert_written(sv_write_escaped, "\xc0\xaf\xe2\x82", "\\xc0\\xaf\\xe2\\x82");
}

static void any_bytes_make_a_json_string(void **state)
{
	(void)state;
	assert_written(sv_write_json_string, "a\"b\\\033", "\"a\\\"b\\\\\\u001b\"");
	assert_written(sv_write_json_string, "\xff", "\"\\ufffd\"");
}

static void a_number_is_all_of_the_text_and_in_range(void **state)
{
	static const char *const bad[] = { "", "5x", "nan", "inf", "11", "-1" };
	double number;

	(void)state;
	assert_true(sv_parse_number("2.5", 0, 10, &number) && number == 2.5);
	for (size_t i = 0; i < SV_COUNT(bad); i++)
		assert_false(sv_parse_number(bad[i], 0, 10, &number));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(text_cannot_steer_a_terminal),
		cmocka_unit_test(any_bytes_make_a_json_string),
		cmocka_unit_test(a_number_is_all_of_the_text_and_in_range),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
