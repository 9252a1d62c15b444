/* An endpoint's transports behind one: a path says which of them carries it. */
#pragma once

#include <stdatomic.h>

#include "base/thread.h"
#include "net/lan.h"
#include "net/relay.h"

#define SV_RELAYS_MAX 64

struct sv_transports {
	struct sv_transport all; /* its descriptor also polls readable at any news */
	struct sv_wakeup wakeup; /* for anything that has news */

	struct sv_transport *udp; /* NULL behind a proxy */
	struct sv_address bound;
	struct sv_transport *multicast; /* a listener's */
	struct sv_lan lan;
	struct sv_relay *_Atomic relays[SV_RELAYS_MAX]; /* once made, each stays */
	struct sv_transport *_Atomic ice;
	atomic_uint ice_senders;

	int watch_fd;
	bool has_network_changed; /* set by receiving; the owner clears it */
	atomic_int send_error; /* of UDP; negative once something has left. The owner clears it */
};

/* `local` is NULL behind a proxy. Close it as any transport, whatever the result. */
SV_MUST_USE bool sv_transports_open(struct sv_transports *transports,
                                    const struct sv_address *local, bool listens,
                                    struct sv_error *err);

/* The relay for that server, made if need be. NULL on failure. */
SV_MUST_USE struct sv_relay *sv_transports_relay(struct sv_transports *transports,
                                                 const struct sv_server *server,
                                                 const struct sv_host *proxy, struct sv_error *err);

/* Has the descriptor of `all` poll readable each time that `fd` is signalled, until that is closed.
 */
void sv_transports_watch_news(struct sv_transports *transports, int fd);

/* Takes over `ice`, which may be NULL, and closes the one before. */
void sv_transports_set_ice(struct sv_transports *transports, struct sv_transport *ice);
