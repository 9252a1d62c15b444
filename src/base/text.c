#include "base/text.h"

#include <stdlib.h>
#include <string.h>

size_t sv_utf8_decode(const char *text, uint32_t *character)
{
	static const uint32_t least[] = { 0, 0, 0x80, 0x800, 0x10000 };
	const uint8_t *bytes = (const uint8_t *)text;
	size_t len = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;

	*character = bytes[0];
	if (bytes[0] < 0x80)
		return 1;
	if (bytes[0] < 0xc0 || bytes[0] > 0xf4)
		return 0;
	*character &= 0x7fu >> len;
	for (size_t i = 1; i < len; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		*character = *character << 6 | (bytes[i] & 0x3fu);
	}
	bool is_surrogate = *character >= 0xd800 && *character <= 0xdfff;
	return *character < least[len] || *character > 0x10ffff || is_surrogate ? 0 : len;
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
