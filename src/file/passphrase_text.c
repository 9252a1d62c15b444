#include "file/passphrase_text.h"

#include <string.h>

static bool is_line_end(char byte)
{
	return byte == '\n' || byte == '\r';
}

static bool starts_with(const char *text, size_t len, const char *start)
{
	return len >= strlen(start) && memcmp(text, start, strlen(start)) == 0;
}

bool sv_passphrase_check_length(size_t len, const char *name, struct sv_error *err)
{
	if (len == 0)
		return sv_fail(err, SV_EXIT_FAILURE, "a passphrase has at least one character",
		               "%s is empty", name);
	return len <= SV_PASSPHRASE_MAX ||
	       sv_fail(err, SV_EXIT_FAILURE, "check that it is the passphrase",
	               "%s is too long for a passphrase: the limit is %d bytes", name,
	               SV_PASSPHRASE_MAX);
}

bool sv_passphrase_from_file(char *text, size_t *len, const char *name, struct sv_error *err)
{
	static const char utf8_mark[] = "\xef\xbb\xbf";
	size_t start = starts_with(text, *len, utf8_mark) ? sizeof utf8_mark - 1 : 0, end = *len;

	if (*len > SV_PASSPHRASE_FILE_MAX)
		return sv_passphrase_check_length(*len, name, err);
	if (starts_with(text, *len, "\xff\xfe") || starts_with(text, *len, "\xfe\xff") ||
	    memchr(text, '\0', *len))
		return sv_fail(err, SV_EXIT_FAILURE, "save the passphrase as one line of UTF-8 text",
		               "%s is UTF-16 or binary, not a passphrase as one would type it", name);
	while (start < end && is_line_end(text[start]))
		start++;
	while (start < end && is_line_end(text[end - 1]))
		end--;
	*len = end - start;
	memmove(text, text + start, *len);
	if (memchr(text, '\n', *len) || memchr(text, '\r', *len))
		return sv_fail(err, SV_EXIT_FAILURE, "leave only the passphrase's line in it",
		               "%s has more than one line, so the passphrase is unclear", name);
	return sv_passphrase_check_length(*len, name, err);
}
