/* Voice messages between this machine and its peers' servers. An exchange fetches what is offered,
 * gives receipts, reads receipts, and uploads what a server lacks, so running it again mends
 * whatever was interrupted or lost. It blocks, on a thread that blocks or ignores SIGPIPE. */
#pragma once

#include "engine/message_store.h"
#include "net/server.h"

struct sv_mailbox {
	struct sv_message_store store;
	const char *server; /* used beside each peer's own; "none" forbids any; or NULL */
	const char *proxy;  /* or NULL */
	int cancel_fd;      /* ends the exchange when it polls readable; or -1 */
	const struct sv_server *only_server; /* or NULL for all */
	bool only_sends; /* leaves what is offered, and waits a little for a listener's receipt */
	bool tells_of_servers; /* those that fail are problems too, but for the last */

	/* Any may be NULL. */
	void *context;
	void (*received)(void *context, const struct sv_peer *from,
	                 const struct sv_message *message);
	void (*delivered)(void *context, const struct sv_peer *to,
	                  const struct sv_outgoing *message);
	void (*problem)(void *context, const struct sv_error *problem); /* the exchange goes on */

	/* Set by the exchange. */
	size_t servers_reached, servers_failed;
};

/* Whether there is any server at which to meet `peer`. */
bool sv_mailbox_has_server(const struct sv_mailbox *mailbox, const struct sv_peer *peer);

/* Goes on past a server that fails, and then fails as the last of them did. */
SV_MUST_USE bool sv_mailbox_exchange(struct sv_mailbox *mailbox, const struct sv_peer *peers,
                                     size_t count, struct sv_error *err);
