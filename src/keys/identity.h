/* A user's secret keys, and the file that holds them. The file has the version 1 keys alone; those
 * of version 2 are derived from them, so every copy of it gives the same. */
#pragma once

#include <limits.h>

#include "keys/public_key.h"

#define SV_IDENTITY_PREFIX "svoice-secret1:"
#define SV_PROTECTED_IDENTITY_PREFIX "svoice-protected1:"
#define SV_IDENTITY_FILE_BYTES_MAX ((size_t)64 << 10)
#define SV_SIGNING_SECRET_BYTES 64

/* Lives in guarded memory. It never changes once made, so threads may share it. */
struct sv_identity {
	struct sv_public_key public_key; /* always with every key */
	uint8_t call_secret[SV_X25519_BYTES];
	uint8_t file_x25519_secret[SV_X25519_BYTES];
	uint8_t file_ntru_secret[SV_NTRU_SECRET_BYTES];

	uint8_t call_mlkem_secret[SV_MLKEM_SECRET_BYTES];
	struct sv_xwing_secret file_xwing_secret;
	uint8_t signing_secret[SV_SIGNING_SECRET_BYTES]; /* as crypto_sign() takes it */

	char path[PATH_MAX]; /* empty if it is in no file */
	bool is_new;         /* made just now */
};

enum sv_identity_mode {
	SV_IDENTITY_EXISTING, /* creates nothing; no file is an error with SV_EXIT_AUTH */
	SV_IDENTITY_CREATE,   /* makes the file, but not its folder, on first use */
};

/* Opens the identity in `path`, which must have no passphrase. If two programs create it at once,
 * both get the same. Returns NULL on failure. */
SV_MUST_USE struct sv_identity *sv_identity_open(const char *path, enum sv_identity_mode mode,
                                                 struct sv_error *err);

/* False also for a file that cannot be reached, or a link that leads nowhere. */
bool sv_identity_is_absent(const char *path);

/* Reads the text of an identity file, which `source` names in errors. NULL on failure. */
SV_MUST_USE struct sv_identity *sv_identity_parse(const char *text, const char *source,
                                                  struct sv_error *err);

/* That text, in guarded memory that sodium_free() releases. NULL if memory is short. */
SV_MUST_USE char *sv_identity_text(const struct sv_identity *identity);

/* A fresh identity that is in no file. NULL if memory is short. */
SV_MUST_USE struct sv_identity *sv_identity_generate(void);

/* Wipes it. Takes NULL. */
void sv_identity_free(struct sv_identity *identity);
