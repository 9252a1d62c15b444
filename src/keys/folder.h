/* The folder of this user's keys, peers and settings: $XDG_CONFIG_HOME/svoice, by default in
 * ~/.config. */
#pragma once

#include <limits.h>

#include "base/error.h"

/* The path of the file `name` in it. Creates nothing. Fails if the user has no home. */
SV_MUST_USE bool sv_folder_path(char path[static PATH_MAX], const char *name, struct sv_error *err);

/* Makes the folders that lead to the file `path`, for their owner alone. */
SV_MUST_USE bool sv_folder_make(const char *path, struct sv_error *err);
