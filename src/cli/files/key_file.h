/* A key file of any kind: svoice's or PEM, plain or under a passphrase. It is read once, since it
 * may be a pipe, and into guarded memory, since it may be secret. */
#pragma once

#include "cli/args.h"

struct sv_key_file {
	const char *name;
	char *text;
	size_t len;
	bool is_pem;
	bool is_protected; /* a protected identity or an encrypted file, until it is unlocked */
	bool is_exposed;   /* others may read it, and it has no passphrase */
};

/* Keeps `path`, which may be "-". After a success, free the file. */
SV_MUST_USE bool sv_key_file_read(struct sv_key_file *file, const char *path, struct sv_error *err);
void sv_key_file_free(struct sv_key_file *file);

/* If it is protected, gets the passphrase as `args` say and replaces the text with what is inside.
 */
SV_MUST_USE bool sv_key_file_unlock(struct sv_key_file *file, const struct sv_args *args,
                                    struct sv_error *err);

/* Gets a new passphrase, and replaces an identity's text with its protected form: an encrypted
 * file, armoured so that it is still text and can be told from other encrypted files. */
SV_MUST_USE bool sv_key_file_protect(struct sv_key_file *file, const struct sv_args *args,
                                     struct sv_error *err);
