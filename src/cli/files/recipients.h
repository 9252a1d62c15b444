/* Whom encrypt's options say that the files are for, and who signs them. */
#pragma once

#include "cli/files/batch.h"

extern const struct sv_option sv_recipients_options[]; /* -r, --self, --sign */

/* Zero it to begin, and free it whatever happens. */
struct sv_recipients {
	struct sv_recipient *list;
	size_t count;
	struct sv_identity *identity;     /* the user's, if there is one */
	const struct sv_identity *author; /* the same, with --sign */
	struct sv_passphrase *passphrase;
	bool is_for_passphrase, is_complete;
};

/* `word` is a saved name, a key's text, or a key file. */
SV_MUST_USE bool sv_recipient_find(struct sv_recipient *recipient, const char *word,
                                   const struct sv_peers *peers, struct sv_error *err);

/* Loads the keys that are named. Asks nothing and creates nothing. */
SV_MUST_USE bool sv_recipients_gather(struct sv_recipients *recipients, struct sv_batch *batch,
                                      struct sv_error *err);

/* Does the rest, once there is a file to write: asks for the passphrase, opens or makes the
 * user's key, and says what the user should know. Later calls do nothing. */
SV_MUST_USE bool sv_recipients_complete(struct sv_recipients *recipients, struct sv_batch *batch,
                                        struct sv_error *err);

void sv_recipients_free(struct sv_recipients *recipients);
