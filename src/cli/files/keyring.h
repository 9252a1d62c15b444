/* The secrets that decrypt tries. Each is fetched when a file first needs it, and kept. */
#pragma once

#include "cli/files/batch.h"

/* Zero it to begin, and free it whatever happens. */
struct sv_keyring {
	struct sv_recipient_secret *keys;
	size_t key_count;
	struct sv_passphrase *passphrase;
	struct sv_error why_no_identity; /* kept, so that its passphrase is asked for once */
};

/* Loads every key that -i names. */
SV_MUST_USE bool sv_keyring_open(struct sv_keyring *keyring, const struct sv_args *args,
                                 struct sv_error *err);

/* Unlocks the header of `task`, which has been read, or says whom the file is for. */
SV_MUST_USE bool sv_keyring_unlock(struct sv_keyring *keyring, struct sv_batch *batch,
                                   struct sv_task *task, struct sv_error *err);

/* Tries only the secrets that it has already, so threads may share it. */
SV_MUST_USE enum sv_unlock sv_keyring_try(const struct sv_keyring *keyring, struct sv_task *task,
                                          struct sv_error *err);

/* Loads the default identity, unless there are keys already. */
SV_MUST_USE bool sv_keyring_need_identity(struct sv_keyring *keyring, struct sv_batch *batch,
                                          struct sv_error *err);

void sv_keyring_free(struct sv_keyring *keyring);
