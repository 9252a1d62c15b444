/* The sound devices that ALSA knows of. */
#pragma once

#include "base/error.h"

struct sv_catalogue_entry {
	char *name;
	char *description; /* one line; may be empty */
	bool captures, plays;
};

struct sv_catalogue {
	struct sv_catalogue_entry *entries;
	size_t count;
};

/* Opens no device. `default` comes first and `none` last, always. Converters, surround layouts
 * and the like are left out unless `wants_all`. Free `catalogue` whatever the result. */
SV_MUST_USE bool sv_catalogue_read(struct sv_catalogue *catalogue, bool wants_all,
                                   struct sv_error *err);
void sv_catalogue_free(struct sv_catalogue *catalogue);
