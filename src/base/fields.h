/* Tagged fields, the form of every key list and protocol payload: a type byte, a 16-bit big-endian
 * length, then the value. A reader skips types it does not know, unless their top bit is set. */
#pragma once

#include "base/buffer.h"

#define SV_FIELD_HEADER 3
#define SV_FIELD_CRITICAL 0x80

struct sv_field {
	const uint8_t *value; /* NULL if the field is absent */
	size_t len;
};

/* Finds the fields of types 0 to `known` - 1; `fields` is indexed by type and points into `bytes`.
 * Fails on a cut field, a known type given twice, or an unknown critical one. */
SV_MUST_USE bool sv_fields_parse(struct sv_field *fields, size_t known, const uint8_t *bytes,
                                 size_t len);

/* Copies the value if it is there and exactly `len` bytes long. */
SV_MUST_USE bool sv_field_copy(void *out, size_t len, const struct sv_field *field);

/* A NULL `value` means zeroes. */
void sv_write_field(struct sv_writer *out, unsigned type, const void *value, size_t len);

/* Reads the next field, and gives its type byte. At a cut one, `in` fails. */
unsigned sv_read_field(struct sv_reader *in, struct sv_field *field);
