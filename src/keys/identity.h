/* This user's secret keys, and the file that holds them. */
#pragma once

#include <limits.h>

#include "keys/public_key.h"

#define SV_IDENTITY_PREFIX "svoice-secret1:"

/* Lives in guarded memory. It never changes once made, so threads may share it. */
struct sv_identity {
	struct sv_public_key public_key; /* always with file keys */
	uint8_t call_secret[SV_X25519_BYTES];
	uint8_t file_x25519_secret[SV_X25519_BYTES];
	uint8_t file_ntru_secret[SV_NTRU_SECRET_BYTES];

	char path[PATH_MAX]; /* empty if it is in no file */
	bool is_new;         /* made just now */
	char warning[1024];  /* for the user if not empty: others can read it, or it is not saved */
};

enum sv_identity_mode {
	SV_IDENTITY_EXISTING, /* creates nothing; no file is an error with SV_EXIT_AUTH */
	SV_IDENTITY_CREATE,   /* makes the file, and the default folder, on first use */
	/* The same, but where the default file cannot be made, gives an identity that lasts for
	 * this run, with a warning. For calls only: a file encrypted to it would be lost. */
	SV_IDENTITY_CREATE_OR_TEMPORARY,
};

/* Opens the identity in `path` (from -i), or the default one if that is NULL. If two programs
 * create it at once, both get the same. Returns NULL on failure. */
SV_MUST_USE struct sv_identity *sv_identity_open(const char *path, enum sv_identity_mode mode,
                                                 struct sv_error *err);

/* Reads the text of an identity file, which `source` names in errors. NULL on failure. */
SV_MUST_USE struct sv_identity *sv_identity_parse(const char *text, const char *source,
                                                  struct sv_error *err);

/* A fresh identity that is in no file. NULL if memory is short. */
SV_MUST_USE struct sv_identity *sv_identity_generate(void);

/* Wipes it. Takes NULL. */
void sv_identity_free(struct sv_identity *identity);
