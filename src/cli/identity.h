/* The one way in which a command opens the user's identity: that of -i, or the default one. */
#pragma once

#include "cli/args.h"
#include "keys/identity.h"

/* --passphrase-file and --passphrase-fd, for a command that does not take them for files too. */
extern const struct sv_option sv_unlock_options[];

enum sv_identity_need {
	SV_NEED_EXISTING, /* creates nothing; no file is an error with SV_EXIT_AUTH */
	SV_NEED_SAVED,    /* makes the file, and the default folder, on first use */
	/* The same, but where the default file cannot be made, gives an identity that lasts for
	 * this run, with a warning. For calls only: a file encrypted to it would be lost. */
	SV_NEED_ANY,
};

/* Fails if it is the default one and the user has no home. */
SV_MUST_USE bool sv_cli_identity_path(char path[static PATH_MAX], const struct sv_args *args,
                                      struct sv_error *err);

/* Asks for the passphrase of a protected identity, or reads it as `args` say, so call it once,
 * before any device opens or the terminal changes mode. Warns if others can read the file; telling
 * of a new one is left to the caller. NULL on failure. */
SV_MUST_USE struct sv_identity *sv_cli_identity(const struct sv_args *args,
                                                enum sv_identity_need need, struct sv_error *err);

/* Opens it, or makes it if it is to be protected, and writes its file again: under a new
 * passphrase, or under none. NULL on failure, which leaves the file as it was. */
SV_MUST_USE struct sv_identity *sv_cli_identity_protect(const struct sv_args *args, bool protects,
                                                        struct sv_error *err);
