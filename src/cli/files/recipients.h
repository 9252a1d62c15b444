/* Whom encrypt's options say that the files are for. */
#pragma once

#include "cli/files/batch.h"

extern const struct sv_option sv_recipients_options[]; /* -r, --self */

/* Zero it to begin, and free it whatever happens. */
struct sv_recipients {
	struct sv_recipient *recipients;
	size_t count;
	struct sv_identity *identity; /* the user's, if there is one */
	struct sv_passphrase *passphrase;
	bool is_complete;
};

/* Loads the keys that are named, and guards the user's own. Asks nothing and creates nothing. */
SV_MUST_USE bool sv_recipients_gather(struct sv_recipients *audience, struct sv_batch *batch,
                                      struct sv_error *err);

/* Does the rest, once there is a file to write: asks for the passphrase or makes the user's key,
 * and says what the user should know. Later calls do nothing. */
SV_MUST_USE bool sv_recipients_complete(struct sv_recipients *audience, struct sv_batch *batch,
                                        struct sv_error *err);

void sv_recipients_free(struct sv_recipients *audience);
