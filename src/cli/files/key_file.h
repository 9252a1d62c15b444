/* The text of a key file of either kind, svoice's or PEM. It is read once, since it may be a pipe,
 * and into guarded memory, since it may be secret. */
#pragma once

#include "base/error.h"

#define SV_KEY_FILE_MAX 65536

struct sv_key_file {
	size_t len;
	bool is_regular; /* it can be opened again */
	bool is_exposed; /* others may read it */
	char text[SV_KEY_FILE_MAX + 2]; /* ends in a NUL */
};

/* NULL on failure. */
SV_MUST_USE struct sv_key_file *sv_key_file_read(const char *path, struct sv_error *err);
void sv_key_file_free(struct sv_key_file *file);
