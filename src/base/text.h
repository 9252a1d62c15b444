/* Text from peers, files and users, made safe to show. */
#pragma once

#include <stdio.h>

#include "base/base.h"

/* Decodes the UTF-8 character that starts `text` and returns its length in bytes, or 0 if it is
 * malformed. `text` ends in a NUL, which is never read past. */
size_t sv_utf8_decode(const char *text, uint32_t *character);

/* False for controls and for characters that reorder or hide the text around them. */
bool sv_character_is_plain(uint32_t character);

/* The length in bytes of the blank that starts `text`, or 0. Blanks are spaces of any width, tabs,
 * and the unseen characters that come along when text is pasted or files are joined. */
size_t sv_blank_len(const char *text);

/* Composes `text` to Unicode's form NFC, which is at most three times as long. False if it is not
 * UTF-8 or does not fit. It leaves no copy on the heap, so it serves for passphrases. */
SV_MUST_USE bool sv_text_nfc(char *out, size_t size, const char *text);

/* Writes `text` with everything that is not plain, valid UTF-8 as \xNN. */
void sv_write_escaped(FILE *out, const char *text);

/* Writes `text` as a quoted JSON string; a malformed byte becomes U+FFFD. */
void sv_write_json_string(FILE *out, const char *text);

/* Cuts spaces, tabs and carriage returns off the end, and steps past those at the start. */
char *sv_trim(char *text);

/* The length of the UTF-8 byte order mark that starts `text`, or 0. */
size_t sv_byte_order_mark_len(const char *text);

/* Reads all of `text` as a decimal number in [low, high]. */
SV_MUST_USE bool sv_parse_number(const char *text, double low, double high, double *number);
