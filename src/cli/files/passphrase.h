/* Getting a passphrase from the user: typed, or from a file or descriptor. */
#pragma once

#include "cli/files/batch.h"

extern const struct sv_option sv_passphrase_options[]; /* -p, --passphrase-file, -fd */

/* Whether the options name a file or descriptor to read it from. */
bool sv_passphrase_is_supplied(const struct sv_args *args);

/* Supplied, or to be typed. */
bool sv_passphrase_is_wanted(const struct sv_args *args);

/* Reads the supplied one, or else asks: twice, if it is for new files. NULL on failure. */
SV_MUST_USE struct sv_passphrase *sv_passphrase_obtain(const struct sv_batch *batch,
                                                       struct sv_error *err);

/* What in it the user may not see, and would not type again, as a sentence; or NULL. */
const char *sv_passphrase_oddity(const struct sv_passphrase *passphrase);
