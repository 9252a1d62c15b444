#include "file/passphrase_text.h"

#include <sodium.h>
#include <string.h>

#include "base/text.h"
#include "keys/text_file.h"

#define FILE_BYTES_MAX 4096
#define LINE_ENDS "\r\n"
#define UTF8_MARK "\xef\xbb\xbf"

static bool check_length(size_t len, const char *name, struct sv_error *err)
{
	if (len == 0)
		return sv_fail(err, SV_EXIT_FAILURE, "a passphrase has at least one character",
		               "%s is empty", name);
	return len <= SV_PASSPHRASE_MAX ||
	       sv_fail(err, SV_EXIT_FAILURE, "check that it is the passphrase",
	               "%s is too long for a passphrase: the limit is %d bytes", name,
	               SV_PASSPHRASE_MAX);
}

/* Text that is not UTF-8, or that would grow past the limit, stays as it is. */
static struct sv_passphrase *normalise(struct sv_passphrase *typed)
{
	struct sv_passphrase *composed = sv_passphrase_new("", 0);

	if (!composed) {
		sv_passphrase_free(typed);
		return NULL;
	}
	if (strlen(typed->text) != typed->len ||
	    !sv_text_nfc(composed->text, sizeof composed->text, typed->text) ||
	    strcmp(composed->text, typed->text) == 0) {
		sv_passphrase_free(composed);
		return typed;
	}
	composed->len = strlen(composed->text);
	composed->as_typed = typed;
	return composed;
}

struct sv_passphrase *sv_passphrase_accept(const char *text, size_t len, const char *name,
                                           struct sv_error *err)
{
	if (!check_length(len, name, err))
		return NULL;

	struct sv_passphrase *passphrase = sv_passphrase_new(text, len);
	if (passphrase)
		passphrase = normalise(passphrase);
	if (!passphrase)
		(void)sv_fail_memory(err);
	return passphrase;
}

static struct sv_passphrase *from_only_line(const char *text, const char *name,
                                            struct sv_error *err)
{
	if (strncmp(text, UTF8_MARK, strlen(UTF8_MARK)) == 0)
		text += strlen(UTF8_MARK);
	text += strspn(text, LINE_ENDS);

	size_t len = strcspn(text, LINE_ENDS);
	if (text[len + strspn(text + len, LINE_ENDS " \t")] == '\0')
		return sv_passphrase_accept(text, len, name, err);
	sv_error_set(err, SV_EXIT_FAILURE, "leave only the passphrase's line in it",
	             "%s has more than one line, so the passphrase is unclear", name);
	return NULL;
}

struct sv_passphrase *sv_passphrase_read(int fd, const char *name, struct sv_error *err)
{
	char *text = sv_text_file_read(fd, name, FILE_BYTES_MAX, err);
	struct sv_passphrase *passphrase = text ? from_only_line(text, name, err) : NULL;

	sodium_free(text);
	return passphrase;
}
