/* encrypt and decrypt for a batch whose one operand is a folder. Each reports the failures of files
 * itself, goes on past them, and fails with the highest status. */
#pragma once

#include "cli/files/recipients.h"
#include "cli/files/signers.h"

/* `recipients` have been gathered. */
SV_MUST_USE bool sv_folder_encrypt(struct sv_batch *batch, struct sv_recipients *recipients,
                                   const struct sv_file_kind *kind, struct sv_error *err);

SV_MUST_USE bool sv_folder_decrypt(struct sv_batch *batch, struct sv_keyring *keyring,
                                   struct sv_signers *signers, struct sv_error *err);
