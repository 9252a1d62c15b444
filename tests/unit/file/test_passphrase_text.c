#include <sodium.h>
#include <string.h>
#include <unistd.h>

#include "file/passphrase_text.h"
#include "support/check.h"
#include "support/sealed.h"

#define READ(literal) read_text(literal, sizeof(literal) - 1)

/* The passphrase, or else the error's cause. */
static const char *read_text(const char *bytes, size_t len)
{
	static struct sv_error err;
	static char text[SV_PASSPHRASE_MAX + 1];
	int fd = memory_file(bytes, len);
	struct sv_passphrase *passphrase = sv_passphrase_read(fd, "it", &err);

	close(fd);
	if (!passphrase)
		return err.cause;
	memcpy(text, passphrase->text, sizeof text);
	sv_passphrase_free(passphrase);
	return text;
}

static void what_editors_add_is_not_part_of_it(void **state)
{
	(void)state;
	assert_string_equal(READ("pass é"), "pass é");
	assert_string_equal(READ("pass é\n"), "pass é");
	assert_string_equal(READ("pass é\r\n"), "pass é");
	assert_string_equal(READ("\npass é\r\r\n \n\n"), "pass é");
	assert_string_equal(READ("\xef\xbb\xbfpass é\r"), "pass é");
	assert_string_equal(READ("\xff\xfep\0\xe9\0\r\0\n\0"), "pé");
	assert_string_equal(READ(" blanks count\t\n"), " blanks count\t");
}

static void an_unclear_file_is_refused(void **state)
{
	static char many[5000];

	(void)state;
	memset(many, 'x', sizeof many);
	assert_string_equal(READ(""), "it is empty");
	assert_string_equal(READ("\r\n"), "it is empty");
	assert_non_null(strstr(READ("# mine\nsecret\n"), "more than one line"));
	assert_non_null(strstr(READ("sec\0ret"), "not text"));
	assert_int_equal(strlen(read_text(many, SV_PASSPHRASE_MAX)), SV_PASSPHRASE_MAX);
	assert_non_null(strstr(read_text(many, SV_PASSPHRASE_MAX + 1), "too long"));
	assert_non_null(strstr(read_text(many, sizeof many), "too large"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(what_editors_add_is_not_part_of_it),
		cmocka_unit_test(an_unclear_file_is_refused),
	};

	return sodium_init() < 0 || cmocka_run_group_tests(tests, NULL, NULL);
}
