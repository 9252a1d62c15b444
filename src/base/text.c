#include "base/text.h"

#include <stdlib.h>
#include <string.h>
#include <uninorm.h>
#include <unistr.h>

size_t sv_utf8_decode(const char *text, uint32_t *character)
{
	int len = u8_strmbtouc(character, (const uint8_t *)text);

	return len < 0 ? 0 : (size_t)SV_MAX(len, 1);
}

bool sv_character_is_plain(uint32_t character)
{
	static const uint32_t hidden[][2] = {
		{ 0, 0x1f },        { 0x7f, 0x9f },     { 0x61c, 0x61c },   { 0x200b, 0x200b },
		{ 0x200e, 0x200f }, { 0x2028, 0x202e }, { 0x2060, 0x2069 }, { 0xfeff, 0xfeff },
	};

	for (size_t i = 0; i < SV_COUNT(hidden); i++)
		if (character >= hidden[i][0] && character <= hidden[i][1])
			return false;
	return true;
}

size_t sv_blank_len(const char *text)
{
	uint32_t c = (uint8_t)*text;
	size_t len = c < 0x80 ? 1 : sv_utf8_decode(text, &c);
	bool is_blank = c == ' ' || c == '\t' || c == '\f' || c == 0x1a || c == 0xa0 ||
	                (c >= 0x2000 && c <= 0x200b) || c == 0x202f || c == 0x3000 || c == 0xfeff;

	return is_blank ? len : 0;
}

bool sv_text_nfc(char *out, size_t size, const char *text)
{
	const uint8_t *bytes = (const uint8_t *)text;
	size_t len = size - 1;

	if (u8_check(bytes, strlen(text)))
		return false;
	uint8_t *composed = u8_normalize(UNINORM_NFC, bytes, strlen(text), (uint8_t *)out, &len);

	if (composed == (uint8_t *)out) {
		out[len] = '\0';
		return true;
	}
	if (composed)
		sv_wipe(composed, len);
	free(composed);
	return false;
}

void sv_write_escaped(FILE *out, const char *text)
{
	while (*text) {
		uint32_t character;
		size_t len = sv_utf8_decode(text, &character);

		if (len && sv_character_is_plain(character))
			fwrite(text, 1, len, out);
		else
			fprintf(out, "\\x%02x", (uint8_t)*text), len = 1;
		text += len;
	}
}

void sv_write_json_string(FILE *out, const char *text)
{
	fputc('"', out);
	while (*text) {
		uint32_t character;
		size_t len = sv_utf8_decode(text, &character);

		if (!len)
			fputs("\\ufffd", out);
		else if (character == '"' || character == '\\')
			fprintf(out, "\\%c", *text);
		else if (!sv_character_is_plain(character))
			fprintf(out, "\\u%04x", (unsigned)character);
		else
			fwrite(text, 1, len, out);
		text += len ? len : 1;
	}
	fputc('"', out);
}

bool sv_parse_number(const char *text, double low, double high, double *number)
{
	char *end;

	if (text[strspn(text, "-0123456789.")] != '\0')
		return false;
	*number = strtod(text, &end);
	return end != text && *end == '\0' && *number >= low && *number <= high;
}

char *sv_trim(char *text)
{
	static const char blanks[] = " \t\r";
	size_t len = strlen(text);

	while (len && strchr(blanks, text[len - 1]))
		text[--len] = '\0';
	return text + strspn(text, blanks);
}

size_t sv_byte_order_mark_len(const char *text)
{
	static const char mark[] = "\xef\xbb\xbf";

	return strncmp(text, mark, strlen(mark)) == 0 ? strlen(mark) : 0;
}
