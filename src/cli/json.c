#include "cli/json.h"

#include <inttypes.h>
#include <math.h>

#include "base/text.h"
#include "cli/spool.h"

static void start_value(struct sv_json *json, const char *key)
{
	if (json->needs_comma)
		fputc(',', sv_data_stream());
	json->needs_comma = true;
	if (key) {
		sv_write_json_string(sv_data_stream(), key);
		fputc(':', sv_data_stream());
	}
}

struct sv_json sv_json_begin(void)
{
	fputc('{', sv_data_stream());
	return (struct sv_json){ .needs_comma = false };
}

void sv_json_end(struct sv_json *json)
{
	sv_json_close(json, '}');
	fputc('\n', sv_data_stream());
	fflush(sv_data_stream());
}

void sv_json_string(struct sv_json *json, const char *key, const char *value)
{
	start_value(json, key);
	if (value)
		sv_write_json_string(sv_data_stream(), value);
	else
		fputs("null", sv_data_stream());
}

void sv_json_integer(struct sv_json *json, const char *key, int64_t value)
{
	start_value(json, key);
	fprintf(sv_data_stream(), "%" PRId64, value);
}

void sv_json_number(struct sv_json *json, const char *key, double value)
{
	start_value(json, key);
	if (isfinite(value))
		fprintf(sv_data_stream(), "%.12g", round(value * 1e4) / 1e4);
	else
		fputs("null", sv_data_stream());
}

void sv_json_bool(struct sv_json *json, const char *key, bool value)
{
	start_value(json, key);
	fputs(value ? "true" : "false", sv_data_stream());
}

void sv_json_open(struct sv_json *json, const char *key, char bracket)
{
	start_value(json, key);
	fputc(bracket, sv_data_stream());
	json->needs_comma = false;
}

void sv_json_close(struct sv_json *json, char bracket)
{
	fputc(bracket, sv_data_stream());
	json->needs_comma = true;
}
