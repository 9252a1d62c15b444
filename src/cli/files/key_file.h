/* The text of a key file of either kind, svoice's or PEM. It is read once, since it may be a pipe,
 * and into guarded memory, since it may be secret. */
#pragma once

#include "base/error.h"

struct sv_key_file {
	const char *name;
	char *text;
	size_t len;
	bool is_pem;
	bool is_exposed; /* others may read it */
};

/* Keeps `path`, which may be "-". After a success, free the file. */
SV_MUST_USE bool sv_key_file_read(struct sv_key_file *file, const char *path, struct sv_error *err);
void sv_key_file_free(struct sv_key_file *file);
