/* Getting a passphrase from the user: typed, or from a file or descriptor. */
#pragma once

#include <sys/stat.h>

#include "cli/args.h"
#include "file/recipient.h"

extern const struct sv_option sv_passphrase_options[]; /* -p, --passphrase-file, -fd */

/* Whether the options name a file or descriptor to read it from. */
bool sv_passphrase_is_supplied(const struct sv_args *args);

/* Supplied, or to be typed. */
bool sv_passphrase_is_wanted(const struct sv_args *args);

/* Whether one that is supplied may be meant to unlock the identity, since that is protected. */
bool sv_passphrase_is_for_identity(const struct sv_args *args);

/* Of the file or descriptor that supplies it. Ask before any file is opened, which could take the
 * number of a descriptor that was never passed. */
SV_MUST_USE bool sv_passphrase_source_status(const struct sv_args *args, struct stat *status,
                                             struct sv_error *err);

/* A copy of the supplied one, which is read only once; or else asks, twice if it `is_new`. Warns of
 * a weak new one. NULL on failure. */
SV_MUST_USE struct sv_passphrase *sv_passphrase_get(const struct sv_args *args,
                                                    const char *question, bool is_new,
                                                    struct sv_error *err);

/* Wipes the supplied one, once the command needs no more copies. */
void sv_passphrase_forget(void);

/* What in it the user may not see, and would not type again, as a sentence; or NULL. */
const char *sv_passphrase_oddity(const struct sv_passphrase *passphrase);
