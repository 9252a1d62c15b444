#include "keys/armour.h"

#include <ctype.h>
#include <sodium.h>
#include <string.h>

#include "base/text.h"
#include "crypto/secret.h"
#include "crypto/sha256/sha256.h"

#define VARIANT sodium_base64_VARIANT_ORIGINAL_NO_PADDING
#define DIGITS_MAX (SV_ARMOUR_SIZE("", SV_ARMOUR_LIST_MAX) - 1)

/* A key that is wrapped at 40 columns needs fewer. */
#define PIECES_MAX 300

static void checksum(uint8_t check[static SV_ARMOUR_CHECK_BYTES], const char *prefix,
                     const struct sv_key_list *list)
{
	uint8_t digest[SV_SHA256_LEN];
	struct sv_sha256 hash;

	sv_sha256_init(&hash);
	sv_sha256_update(&hash, prefix, strlen(prefix));
	sv_sha256_update(&hash, list->bytes, list->len);
	sv_sha256_final(&hash, digest);
	memcpy(check, digest, SV_ARMOUR_CHECK_BYTES);
}

void sv_armour_write(char *text, const char *prefix, struct sv_key_list *list)
{
	size_t len = list->len + SV_ARMOUR_CHECK_BYTES;

	checksum(list->bytes + list->len, prefix, list);
	sodium_bin2base64(stpcpy(text, prefix), sodium_base64_encoded_len(len, VARIANT),
	                  list->bytes, len, VARIANT);
}

static unsigned within(unsigned c, unsigned low, unsigned high)
{
	return (((low - 1 - c) & (c - high - 1)) >> 31) ^ sv_opaque_zero();
}

static bool is_digit(uint8_t c)
{
	return within(c, 'A', 'Z') + within(c, 'a', 'z') + within(c, '/', '9') +
	       within(c, '+', '+');
}

static bool decode(struct sv_key_list *list, const char *prefix, const char *digits, size_t count)
{
	uint8_t check[SV_ARMOUR_CHECK_BYTES];

	if (sodium_base642bin(list->bytes, sizeof list->bytes, digits, count, NULL, &list->len,
	                      NULL, VARIANT) != 0 ||
	    list->len < sizeof check)
		return false;
	list->len -= sizeof check;
	checksum(check, prefix, list);
	return sodium_memcmp(check, list->bytes + list->len, sizeof check) == 0;
}

static size_t soft_break_len(const char *text)
{
	if (*text != '=')
		return 0;
	return text[1] == '\n' ? 2 : text[1] == '\r' && text[2] == '\n' ? 3 : 0;
}

const char *sv_armour_skip_prefix(const char *text, const char *prefix)
{
	if ((*text | 0x20) != *prefix)
		return NULL;
	for (; *prefix; prefix++, text++) {
		text += soft_break_len(text);
		if (tolower((uint8_t)*text) != *prefix)
			return NULL;
	}
	return text;
}

static size_t filler_len(const char *text)
{
	if (!*text || is_digit((uint8_t)*text))
		return 0;
	if (*text == '=' && isxdigit((uint8_t)text[1]) && isxdigit((uint8_t)text[2]))
		return 3;
	return strchr("\r\n>=", *text) ? 1 : sv_blank_len(text);
}

/* Only the checksum can tell the last piece of a wrapped key from the words that follow it. */
const char *sv_armour_read(struct sv_key_list *list, const char *prefix, const char *text)
{
	char digits[DIGITS_MAX];
	size_t count = 0;
	bool whole = false;

	for (int piece = 0; piece < PIECES_MAX && !whole; piece++) {
		size_t before = count;

		while (filler_len(text))
			text += filler_len(text);
		while (count < sizeof digits && is_digit((uint8_t)*text))
			digits[count++] = *text++;
		if (count == before)
			break;
		whole = decode(list, prefix, digits, count);
	}
	sv_wipe(digits, count);
	return whole ? text : NULL;
}
