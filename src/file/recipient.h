/* A recipient's entry in the header: the file key, wrapped so that one secret unwraps it. */
#pragma once

#include <pthread.h>

#include "crypto/rsa/rsa.h"
#include "file/format.h"
#include "keys/identity.h"

/* These numbers are stored, as the types of entries: never change one. */
enum sv_recipient_type {
	SV_RECIPIENT_HYBRID = 1, /* a svoice key */
	SV_RECIPIENT_RSA = 2,
	SV_RECIPIENT_PASSPHRASE = 3,
};

#define SV_ENTRY_XWING 4 /* in place of type 1 for a svoice key of version 2 */

#define SV_PASSPHRASE_MAX 1024
#define SV_ARGON2_RECIPE 24 /* the salt, the memory and the passes, as stored */

/* Remembers its latest Argon2 result, so that a folder of files costs one stretching. Threads
 * may share it. */
struct sv_passphrase {
	char text[SV_PASSPHRASE_MAX + 1];
	size_t len;
	uint32_t memory_kib, passes; /* for new files */

	/* What 1.0, which did not normalise, made of the same text, if that differs. Owned. */
	struct sv_passphrase *as_typed;

	pthread_mutex_t lock;
	bool is_stretched;
	uint8_t recipe[SV_ARGON2_RECIPE];
	uint8_t stretched[SV_FILE_KEY];
};

/* In guarded memory, with the default costs. `len` is at most SV_PASSPHRASE_MAX. NULL if memory is
 * short. */
SV_MUST_USE struct sv_passphrase *sv_passphrase_new(const char *text, size_t len);
void sv_passphrase_free(struct sv_passphrase *passphrase); /* takes NULL */

/* The recipe for new files: the latest salt, or else a fresh one, and the costs. */
void sv_passphrase_recipe(struct sv_passphrase *passphrase,
                          uint8_t recipe[static SV_ARGON2_RECIPE]);

/* Refuses a recipe, from the file `name`, that asks for too much. */
SV_MUST_USE bool sv_passphrase_stretch(struct sv_passphrase *passphrase,
                                       const uint8_t recipe[static SV_ARGON2_RECIPE],
                                       uint8_t stretched[static SV_FILE_KEY], const char *name,
                                       struct sv_error *err);

struct sv_recipient {
	enum sv_recipient_type type;
	union {
		struct sv_public_key hybrid; /* with file keys */
		struct sv_rsa_public rsa;
		struct sv_passphrase *passphrase;
	};
};

/* What opens a recipient's entry. */
struct sv_recipient_secret {
	enum sv_recipient_type type;
	union {
		const struct sv_identity *identity;
		struct sv_rsa_private *rsa;
		struct sv_passphrase *passphrase;
	};
};

struct sv_entry {
	unsigned type; /* perhaps one from a later release */
	const uint8_t *body;
	size_t len;
};

enum sv_unlock {
	SV_UNLOCKED,
	SV_UNLOCK_NO_MATCH, /* the secret is not the one; no error is set */
	SV_UNLOCK_FAILED,
};

unsigned sv_recipient_entry_type(const struct sv_recipient *recipient);
bool sv_entry_is_for(const struct sv_entry *entry, enum sv_recipient_type type);

/* Fills in `err` for a recipient's key that no honest program makes, and yields false. */
bool sv_recipient_fail_unusable(struct sv_error *err);

SV_MUST_USE bool sv_recipient_wrap(const struct sv_recipient *recipient,
                                   const uint8_t file_key[static SV_FILE_KEY],
                                   uint8_t body[static SV_FILE_ENTRY_MAX], size_t *len,
                                   struct sv_error *err);

/* Refuses, without doing the work, an entry that asks for too much. `name` is the file's. */
SV_MUST_USE bool sv_entry_check(const struct sv_entry *entry, const char *name,
                                struct sv_error *err);

/* `entry` has been checked. */
SV_MUST_USE enum sv_unlock sv_entry_unwrap(const struct sv_entry *entry,
                                           const struct sv_recipient_secret *secret,
                                           uint8_t file_key[static SV_FILE_KEY],
                                           struct sv_error *err);
