/* The passphrase in a file, as editors save one: what the user would type, and no more. */
#pragma once

#include "file/recipient.h"

/* Reads all of `fd`. A byte order mark and the empty lines around the passphrase are dropped, with
 * any kind of line end; blanks on its line are kept. A file that could mean two things is refused.
 * NULL on failure. */
SV_MUST_USE struct sv_passphrase *sv_passphrase_read(int fd, const char *name,
                                                     struct sv_error *err);

/* Composes its accents (NFC), and refuses an empty or overlong one. `name` says where it came from.
 * NULL on failure. */
SV_MUST_USE struct sv_passphrase *sv_passphrase_accept(const char *text, size_t len,
                                                       const char *name, struct sv_error *err);
