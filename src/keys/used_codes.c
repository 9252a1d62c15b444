#include "keys/used_codes.h"

#include <sodium.h>
#include <stdio.h>
#include <string.h>

#include "base/atomic_file.h"

enum {
	KEPT = 100,
	DIGITS = 2 * SV_CODE_ID_BYTES
};

/* A line of hexadecimal digits each, the newest first. */
struct list {
	char lines[1 + KEPT][DIGITS + 1];
	size_t count; /* the first is the one that is asked about; the rest are the file's */
};

static void load(struct list *list, const char *path, const uint8_t id[static SV_CODE_ID_BYTES])
{
	sodium_bin2hex(list->lines[0], DIGITS + 1, id, SV_CODE_ID_BYTES);
	list->lines[0][DIGITS] = '\n';
	list->count = 1;
	FILE *file = fopen(path, "re");
	if (file) {
		list->count += fread(list->lines[1], DIGITS + 1, KEPT, file);
		fclose(file);
	}
}

bool sv_used_codes_has(const char *path, const uint8_t id[static SV_CODE_ID_BYTES])
{
	struct list list;

	load(&list, path, id);
	for (size_t i = 1; i < list.count; i++)
		if (memcmp(list.lines[i], list.lines[0], DIGITS) == 0)
			return true;
	return false;
}

bool sv_used_codes_add(const char *path, const uint8_t id[static SV_CODE_ID_BYTES])
{
	struct list list;
	struct sv_error ignored;

	load(&list, path, id);
	return sv_atomic_file_save(path, list.lines, SV_MIN(list.count, KEPT) * (DIGITS + 1), true,
	                           &ignored);
}
