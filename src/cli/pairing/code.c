#include "cli/pairing/code.h"

#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "base/text.h"

#define DIGITS "0123456789"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define NOT_SPENT "nothing was sent, so the code is still good: check it, and try again"

enum {
	NAMEPLATE_DIGITS = 4,
	TELLING_LETTERS = 4, /* no two words start with the same */
	SHOWN_LETTERS_MAX = 40,
};

void sv_pairing_code_write(char text[static SV_PAIRING_CODE_SIZE],
                           const struct sv_pairing_code *code)
{
	char host[SV_HOST_TEXT_SIZE];

	snprintf(text, SV_PAIRING_CODE_SIZE, "%04u-%s-%s-%s%s%s", code->nameplate % SV_NAMEPLATES,
	         sv_word_list[code->words[0]], sv_word_list[code->words[1]],
	         sv_word_list[code->words[2]], code->has_server ? "@" : "",
	         code->has_server ? sv_host_format(host, &code->server.host, SV_SERVER_PORT) : "");
}

static bool read_word(uint8_t *place, const char **text, struct sv_error *err)
{
	const char *word = *text + strcspn(*text, LETTERS DIGITS "@"), *alike = NULL;
	size_t len = strspn(word, LETTERS DIGITS);

	*text = word + len;
	if (!len)
		return sv_fail(err, SV_EXIT_USAGE, NOT_SPENT,
		               "the code has too few words: it needs %d", SV_PAIRING_WORDS);
	for (size_t i = 0; i < SV_COUNT(sv_word_list); i++) {
		if (strlen(sv_word_list[i]) == len && strncasecmp(sv_word_list[i], word, len) == 0)
			return *place = (uint8_t)i, true;
		if (strncasecmp(sv_word_list[i], word, TELLING_LETTERS) == 0)
			alike = sv_word_list[i];
	}
	return sv_fail(err, SV_EXIT_USAGE, NOT_SPENT, "no code has the word \"%.*s\"%s%s%s",
	               (int)SV_MIN(len, SHOWN_LETTERS_MAX), word, alike ? "; is it \"" : "",
	               alike ? alike : "", alike ? "\"?" : "");
}

static const char *skip_blanks(const char *text)
{
	for (size_t len; (len = sv_blank_len(text)) || (len = strspn(text, "\r\n"));)
		text += len;
	return text;
}

static bool read_server(struct sv_pairing_code *code, const char *text, struct sv_error *err)
{
	char name[2 * SV_SERVER_TEXT_SIZE];

	text = skip_blanks(text);
	code->has_server = *text == '@';
	if (!code->has_server)
		return true;
	text = skip_blanks(text + 1);
	size_t len = SV_MIN(strspn(text, LETTERS DIGITS ".-_:%[]/"), sizeof name - 1);

	while (len && strchr(".:-", text[len - 1])) /* the sentence's, not the name's */
		len--;
	snprintf(name, sizeof name, "%.*s", (int)len, text);
	return sv_server_parse(&code->server, name, err);
}

/* Other numbers may stand in the text, so the one with the most words after it is the code. */
bool sv_pairing_code_read(struct sv_pairing_code *code, const char *text, struct sv_error *err)
{
	int most_words = -1;

	*code = (struct sv_pairing_code){ .has_server = false };
	sv_error_set(err, SV_EXIT_USAGE,
	             "a code is four digits and three words; the other person gets it from "
	             "svoice pair NAME",
	             "there is no pairing code in that");
	for (size_t digits; *(text += strcspn(text, DIGITS)); text += digits) {
		digits = strspn(text, DIGITS);
		const char *rest = text + digits;
		struct sv_error problem, later;
		int words = 0;

		if (digits != NAMEPLATE_DIGITS)
			continue;
		for (int i = 0; i < SV_PAIRING_WORDS; i++)
			words += read_word(&code->words[i], &rest, words == i ? &problem : &later);
		if (words == SV_PAIRING_WORDS) {
			code->nameplate = (unsigned)strtoul(text, NULL, 10);
			return read_server(code, rest, err);
		}
		if (words > most_words) {
			most_words = words;
			*err = problem;
		}
	}
	return false;
}
