/* Whom decrypt's --from allows to have signed, and what a signer is called. */
#pragma once

#include "cli/files/keyring.h"
#include "keys/peers.h"

/* Zero it to begin, and free it whatever happens. */
struct sv_signers {
	struct sv_public_key *allowed;
	size_t allowed_count;
	bool allows_self;
	struct sv_peers peers;
	bool has_peers;
};

SV_MUST_USE bool sv_signers_open(struct sv_signers *signers, const struct sv_args *args,
                                 struct sv_error *err);

/* Refuses an unlocked file that does not claim a signer whom --from names. Whether the claim is
 * true shows only once the whole file has verified. */
SV_MUST_USE bool sv_signers_check(struct sv_signers *signers, struct sv_keyring *keyring,
                                  struct sv_batch *batch, const struct sv_task *task,
                                  struct sv_error *err);

/* Fills in the task's signer, if its signature has been found to hold. */
void sv_signers_name(struct sv_signers *signers, const struct sv_keyring *keyring,
                     struct sv_task *task);

void sv_signers_free(struct sv_signers *signers);
