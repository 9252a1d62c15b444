/* Keys as text: a prefix, then in base64 a list of fields and a checksum. The values of the digits
 * steer no branch or index, so secret keys may pass through. */
#pragma once

#include "base/base.h"

#define SV_ARMOUR_LIST_MAX 8192 /* room for types of key that are yet to come */
#define SV_ARMOUR_CHECK_BYTES 4

/* The size of the text for a list of `len` bytes, with its NUL. `prefix` is a literal. */
#define SV_ARMOUR_SIZE(prefix, len) (sizeof(prefix) + (((len) + SV_ARMOUR_CHECK_BYTES) * 4 + 2) / 3)

struct sv_key_list {
	size_t len;
	uint8_t bytes[SV_ARMOUR_LIST_MAX + SV_ARMOUR_CHECK_BYTES];
};

/* `text` holds SV_ARMOUR_SIZE(). Uses the spare bytes at the end of `list`. */
void sv_armour_write(char *text, const char *prefix, struct sv_key_list *list);

/* If `text` starts with `prefix`, in any case and perhaps across a line break of quoted-printable
 * mail, gives what follows it; else NULL. */
const char *sv_armour_skip_prefix(const char *text, const char *prefix);

/* Reads the key whose digits `text` starts with, stepping over the blanks, line ends, quote marks
 * and escapes that a mail program may have put in. Returns its end, or NULL if it is damaged. */
SV_MUST_USE const char *sv_armour_read(struct sv_key_list *list, const char *prefix,
                                       const char *text);
