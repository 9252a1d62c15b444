/* Reads Project Wycheproof's vector files, and NIST's, which have the same shape. */
#pragma once

#include <json-c/json.h>

#include "base/base.h"

struct hex_field {
	uint8_t bytes[8192];
	size_t len;
};

void read_hex_field(struct hex_field *field, json_object *object, const char *name);

/* Calls `check` on every case in a file of the vectors folder, and returns how many it took on:
 * it returns false for a case whose sizes svoice does not have. */
size_t for_each_wycheproof_case(const char *file, bool (*check)(json_object *test, bool valid));
