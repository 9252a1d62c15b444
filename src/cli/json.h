/* Writes JSON to standard output, one top-level object a line. `key` is NULL inside an array. */
#pragma once

#include "base/base.h"

struct sv_json {
	bool needs_comma;
};

struct sv_json sv_json_begin(void);

/* Closes the object, ends the line and flushes it. */
void sv_json_end(struct sv_json *json);

void sv_json_string(struct sv_json *json, const char *key, const char *value); /* NULL: null */
void sv_json_integer(struct sv_json *json, const char *key, int64_t value);
void sv_json_number(struct sv_json *json, const char *key, double value); /* NaN: null */
void sv_json_bool(struct sv_json *json, const char *key, bool value);

/* Nests: `bracket` is '{' or '[' to open, '}' or ']' to close. */
void sv_json_open(struct sv_json *json, const char *key, char bracket);
void sv_json_close(struct sv_json *json, char bracket);
