#include "check.h"

#include <limits.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

size_t from_hex(uint8_t *bytes, size_t capacity, const char *hex)
{
	size_t len = 0;

	assert_int_equal(sodium_hex2bin(bytes, capacity, hex, strlen(hex), " ", &len, NULL), 0);
	return len;
}

const char *vectors_path(const char *name)
{
	static char path[PATH_MAX];
	const char *folder = getenv("SVOICE_VECTORS");

	if (!folder || !*folder) {
		print_message("no public vectors: configure with -Dvectors=FOLDER\n");
		skip();
	}
	snprintf(path, sizeof path, "%s/%s", folder, name);
	return path;
}
