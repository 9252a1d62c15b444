#include <stdio.h>
#include <string.h>

#include "cli/config.h"
#include "support/check.h"

static struct sv_config config;
static struct sv_error err;

static bool parse(const char *text)
{
	static char copy[1024];

	snprintf(copy, sizeof copy, "%s", text);
	return sv_config_parse(&config, copy, "config", &err);
}

static void a_setting_reads_however_it_is_written(void **state)
{
	static const char *const ways[] = {
		"device = hw:CARD=USB,DEV=0",
		"device=hw:CARD=USB,DEV=0\r\n",
		"\ufeffdevice = hw:CARD=USB,DEV=0\n",
		"device\u00a0=\u00a0hw:CARD=USB,DEV=0\u00a0\n",
		"# mine\r\r\tDevice\thw:CARD=USB,DEV=0  \r",
		"--device 'hw:CARD=USB,DEV=0' # the headset\n",
		"device = old\ndevice = \"hw:CARD=USB,DEV=0\"",
	};

	(void)state;
	for (size_t i = 0; i < SV_COUNT(ways); i++) {
		assert_true(parse(ways[i]));
		assert_string_equal(sv_args_device(&config.defaults, "capture"),
		                    "hw:CARD=USB,DEV=0");
	}
}

static void flags_are_yes_or_no_and_servers_add_up(void **state)
{
	(void)state;
	assert_true(parse("denoise = No\nno-save\nno-echo-cancel = yes\nvia stun:a\nvia turn:b"));
	assert_false(sv_args_has(&config.defaults, "denoise"));
	assert_true(sv_args_has(&config.defaults, "no-save"));
	assert_true(sv_args_has(&config.defaults, "no-echo-cancel"));
	assert_string_equal(sv_args_nth(&config.defaults, "via", 1), "turn:b");
}

static void the_last_word_on_a_flag_holds(void **state)
{
	(void)state;
	assert_true(parse("no-save\ndenoise = no\nno-save = yes\nno-save = no\ndenoise"));
	assert_false(sv_args_has(&config.defaults, "no-save"));
	assert_true(sv_args_has(&config.defaults, "denoise"));
}

static void a_bad_line_is_named(void **state)
{
	static const char *const bad[] = { "\n\ndevise = x",
		                           "\n#\ndevice =", "\r\n\r\ndenoise = maybe",
		                           "\n\nauto-answer = anyone" };

	(void)state;
	for (size_t i = 0; i < SV_COUNT(bad); i++) {
		assert_false(parse(bad[i]));
		assert_non_null(strstr(err.cause, "config, line 3: "));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_setting_reads_however_it_is_written),
		cmocka_unit_test(flags_are_yes_or_no_and_servers_add_up),
		cmocka_unit_test(the_last_word_on_a_flag_holds),
		cmocka_unit_test(a_bad_line_is_named),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
