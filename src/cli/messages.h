/* What send, inbox and an unanswered call share: the user's mailbox, and how messages are shown. */
#pragma once

#include "cli/config.h"
#include "cli/json.h"
#include "engine/mailbox.h"

extern const struct sv_option sv_mailbox_options[]; /* --server, --proxy */

struct sv_messages {
	const struct sv_args *args;
	bool is_json;
	struct sv_config config;
	struct sv_peers peers;
	char folder[PATH_MAX];
	struct sv_mailbox mailbox; /* its store needs an identity, and problems become warnings */
};

/* Reads the settings and the peer list. Close it whatever the result. */
SV_MUST_USE bool sv_messages_open(struct sv_messages *messages, const struct sv_args *args,
                                  struct sv_error *err);
void sv_messages_close(struct sv_messages *messages);

/* The device for `side`, "capture" or "playback", that a call would use. */
const char *sv_messages_device(const struct sv_messages *messages, const char *side);

/* The saved peer `name`, if a message can be left for them now; else NULL. */
SV_MUST_USE const struct sv_peer *sv_messages_addressee(const struct sv_messages *messages,
                                                        const char *name, struct sv_error *err);

/* Reads `path`, or if that is NULL records: for `seconds`, or with 0 until Enter. Sends the message
 * and says how far it got. */
SV_MUST_USE bool sv_messages_send(struct sv_messages *messages, const struct sv_peer *peer,
                                  const char *path, double seconds, struct sv_error *err);

/* After a call to `name` that went unanswered, at a terminal: asks whether to leave a message, if
 * one can be left, and does so. Reports any failure itself. */
void sv_messages_offer(const struct sv_args *args, const struct sv_identity *identity,
                       const char *name);

/* Begins the event, with the keys of a party. `peer` is NULL for a signer who is no longer saved.
 */
struct sv_json sv_messages_begin_json(const char *event, const struct sv_peer *peer,
                                      const char *fingerprint);

void sv_messages_print_sent(const struct sv_peer *peer, const struct sv_outgoing *message,
                            const struct sv_message_store *store);
