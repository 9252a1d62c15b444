/* The passphrase in a file, as editors save one: what the user would type, and no more. */
#pragma once

#include "file/recipient.h"

#define SV_PASSPHRASE_FILE_MAX 4096

/* Turns the `*len` bytes of a file into the passphrase, in place. A byte-order mark and empty
 * lines around it are dropped, with any kind of line end; blanks on its line are kept. A file that
 * could mean two things is refused. `name` is the file's. */
SV_MUST_USE bool sv_passphrase_from_file(char *text, size_t *len, const char *name,
                                         struct sv_error *err);

SV_MUST_USE bool sv_passphrase_check_length(size_t len, const char *name, struct sv_error *err);
