#include "base/fields.h"

#include <string.h>

#include "base/bytes.h"

bool sv_fields_parse(struct sv_field *fields, size_t known, const uint8_t *bytes, size_t len)
{
	memset(fields, 0, known * sizeof *fields);
	while (len > 0) {
		if (len < SV_FIELD_HEADER)
			return false;
		size_t type = bytes[0] % SV_FIELD_CRITICAL;
		struct sv_field field = { bytes + SV_FIELD_HEADER, sv_load_be16(bytes + 1) };

		if (field.len > len - SV_FIELD_HEADER)
			return false;
		if (type < known ? fields[type].value != NULL : bytes[0] >= SV_FIELD_CRITICAL)
			return false;
		if (type < known)
			fields[type] = field;
		bytes += SV_FIELD_HEADER + field.len;
		len -= SV_FIELD_HEADER + field.len;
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

uint8_t *sv_field_put(uint8_t *out, unsigned type, const void *value, size_t len)
{
	out[0] = (uint8_t)type;
	sv_store_be16(out + 1, (uint16_t)len);
	if (value)
		memcpy(out + SV_FIELD_HEADER, value, len);
	else
		memset(out + SV_FIELD_HEADER, 0, len);
	return out + SV_FIELD_HEADER + len;
}
