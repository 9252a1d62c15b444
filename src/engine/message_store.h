/* Messages on this machine, all of them encrypted, in two subfolders of one folder:
 *
 *     inbox/DATE-NAME-ID.wav.svx   a message that has arrived, which the user may remove
 *     inbox/.received/ID           that it has, for ever; empty until it has been listed
 *     outbox/PAIR-ID.svx           one that waits for its receipt
 *     outbox/PAIR-ID.delivered     that it has had it, until the user has been told
 *
 * Calls block. */
#pragma once

#include <limits.h>

#include "engine/message_index.h"
#include "file/details.h"
#include "keys/peers.h"

#define SV_MESSAGE_SECONDS_MAX 600
#define SV_MESSAGES_WAITING_MAX 16 /* for one peer */

/* One that has arrived and verified. */
struct sv_message {
	struct sv_message_id id;
	char path[PATH_MAX];
	struct sv_signer signer;
	int64_t date;
	double seconds;
};

struct sv_outgoing {
	struct sv_message_id id;
	uint8_t pair[8];
	int64_t date;
	bool is_delivered;
};

struct sv_outbox {
	struct sv_outgoing *messages; /* the oldest first */
	size_t count;
};

struct sv_message_store {
	const char *folder;
	const struct sv_identity *identity;
};

/* Makes the folders, and waits up to a minute for other processes, or until `cancel_fd` (or -1)
 * polls readable. Closing the result unlocks. -1 on failure. */
SV_MUST_USE int sv_message_store_lock(const struct sv_message_store *store, int cancel_fd,
                                      struct sv_error *err);

/* The whole file, from malloc. NULL on failure, or if it is too long for a message. */
SV_MUST_USE uint8_t *sv_message_load(const char *path, size_t *len, struct sv_error *err);

/* Checks that the bytes are a signed message for us, and fills in all but the path. */
SV_MUST_USE bool sv_message_verify(struct sv_message *message, const struct sv_message_store *store,
                                   const uint8_t *bytes, size_t len, const char *name,
                                   struct sv_error *err);

bool sv_inbox_has_received(const struct sv_message_store *store, const struct sv_message_id *id);

/* Syncs it to the disk, and fills in its path. */
SV_MUST_USE bool sv_inbox_add(const struct sv_message_store *store, struct sv_message *message,
                              const char *sender, const uint8_t *bytes, size_t len,
                              struct sv_error *err);

/* Notes that it has been listed, and returns whether it was new. */
bool sv_inbox_mark_listed(const struct sv_message_store *store, const struct sv_message_id *id);

/* Free `outbox->messages` whatever the result. */
SV_MUST_USE bool sv_outbox_list(struct sv_outbox *outbox, const struct sv_message_store *store,
                                struct sv_error *err);

/* Whether it is from the store's identity to `peer`. */
bool sv_outgoing_is_for(const struct sv_outgoing *message, const struct sv_message_store *store,
                        const struct sv_peer *peer);

void sv_outgoing_path(char path[static PATH_MAX], const struct sv_outgoing *message,
                      const struct sv_message_store *store);

/* Refuses if too many are waiting for `peer`, or the outbox cannot be written. */
SV_MUST_USE bool sv_outbox_check_room(const struct sv_message_store *store,
                                      const struct sv_peer *peer, struct sv_error *err);

/* Keeps a copy. What has been spoken must not be lost, so this needs neither room nor the lock. */
SV_MUST_USE bool sv_outbox_add(const struct sv_message_store *store, struct sv_outgoing *message,
                               const struct sv_peer *peer, const uint8_t *bytes, size_t len,
                               struct sv_error *err);

/* Drops the copy. */
void sv_outbox_mark_delivered(const struct sv_message_store *store, struct sv_outgoing *message);

/* Whether this or another process has marked it so. */
bool sv_outbox_is_delivered(const struct sv_message_store *store,
                            const struct sv_outgoing *message);

void sv_outbox_remove(const struct sv_message_store *store, const struct sv_outgoing *message);
