/* Datagrams through one server. A thread of its own keeps a connection for as long as there is a
 * route, reconnecting for ever, so nothing here blocks. */
#pragma once

#include "base/thread.h"
#include "net/server.h"
#include "net/transport.h"

/* A pair of topics is a path. Wipe it. */
struct sv_topic_pair {
	struct sv_lane in, out;
};

struct sv_relay_status {
	bool is_connected;
	unsigned connections, failures; /* so far */
	struct sv_error problem;        /* the latest failure */
	struct sv_addresses addresses;  /* the server's, as last known; none through a proxy */
	struct sv_topic unheard;        /* see sv_relay_check() */
};

/* The transport's paths are those of sv_relay_path(). Only what the peer sent arrives,
 * and notices of mail. Closing it lets what was sent leave. */
struct sv_relay {
	struct sv_transport transport;
	struct sv_server server;
	uint32_t number;
};

/* `number` marks its paths. `proxy` may be NULL. Signals `news`, which must outlive it, when its
 * status changes. NULL on failure. */
SV_MUST_USE struct sv_relay *sv_relay_new(const struct sv_server *server,
                                          const struct sv_host *proxy, uint32_t number,
                                          const struct sv_wakeup *news, struct sv_error *err);

/* Replaces the routes with these, from malloc(), which it takes over. `is_urgent`: someone is
 * waiting, so it does not back off far. */
void sv_relay_set_routes(struct sv_relay *handle, struct sv_topic_pair *routes, size_t count,
                         bool is_urgent);

struct sv_path sv_relay_path(const struct sv_relay *relay, const struct sv_topic_pair *route);

/* Asks whether anyone listens to the route. If not, its `out` topic becomes the status's
 * `unheard`. */
void sv_relay_check(struct sv_relay *relay, const struct sv_topic_pair *route);

/* The network has changed: reconnects at once, unless the connection is still good. */
void sv_relay_reroute(struct sv_relay *relay);

/* Brings a copy of the status up to date, and says whether that changed it. For one reader. */
bool sv_relay_update(struct sv_relay *handle, struct sv_relay_status *status);
