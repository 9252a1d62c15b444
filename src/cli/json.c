#include "cli/json.h"

#include <inttypes.h>
#include <math.h>

#include "base/text.h"

static void start_value(struct sv_json *json, const char *key)
{
	if (json->needs_comma)
		putchar(',');
	json->needs_comma = true;
	if (key) {
		sv_write_json_string(stdout, key);
		putchar(':');
	}
}

struct sv_json sv_json_begin(void)
{
	putchar('{');
	return (struct sv_json){ .needs_comma = false };
}

void sv_json_end(struct sv_json *json)
{
	sv_json_close(json, '}');
	putchar('\n');
	fflush(stdout);
}

void sv_json_string(struct sv_json *json, const char *key, const char *value)
{
	start_value(json, key);
	if (value)
		sv_write_json_string(stdout, value);
	else
		fputs("null", stdout);
}

void sv_json_integer(struct sv_json *json, const char *key, int64_t value)
{
	start_value(json, key);
	printf("%" PRId64, value);
}

void sv_json_number(struct sv_json *json, const char *key, double value)
{
	start_value(json, key);
	if (isfinite(value))
		printf("%.12g", round(value * 1e4) / 1e4);
	else
		fputs("null", stdout);
}

void sv_json_bool(struct sv_json *json, const char *key, bool value)
{
	start_value(json, key);
	fputs(value ? "true" : "false", stdout);
}

void sv_json_open(struct sv_json *json, const char *key, char bracket)
{
	start_value(json, key);
	putchar(bracket);
	json->needs_comma = false;
}

void sv_json_close(struct sv_json *json, char bracket)
{
	putchar(bracket);
	json->needs_comma = true;
}
