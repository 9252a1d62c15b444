#include "base/fields.h"

#include <string.h>

void sv_write_field(struct sv_writer *out, unsigned type, const void *value, size_t len)
{
	sv_write_uint(out, type, 1);
	sv_write_uint(out, len, 2);
	sv_write_bytes(out, value, len);
}

unsigned sv_read_field(struct sv_reader *in, struct sv_field *field)
{
	unsigned type = (unsigned)sv_read_uint(in, 1);

	field->len = (size_t)sv_read_uint(in, 2);
	field->value = sv_read_span(in, field->len);
	return type;
}

bool sv_fields_parse(struct sv_field *fields, size_t known, const uint8_t *bytes, size_t len)
{
	memset(fields, 0, known * sizeof *fields);
	for (struct sv_reader in = sv_reader_of(bytes, len); in.len > 0;) {
		struct sv_field field;
		unsigned tag = sv_read_field(&in, &field), type = tag % SV_FIELD_CRITICAL;

		if (in.failed || (type < known ? fields[type].value != NULL : tag != type))
			return false;
		if (type < known)
			fields[type] = field;
	}
	return true;
}

bool sv_field_copy(void *out, size_t len, const struct sv_field *field)
{
	if (!field->value || field->len != len)
		return false;
	memcpy(out, field->value, len);
	return true;
}
