/* Which topics on which servers an endpoint wants: a listener's for each saved peer, and a call's.
 */
#pragma once

#include "engine/paths.h"
#include "engine/paths/transports.h"

/* The peer's own, and the default one. */
#define SV_SERVERS_PER_PEER 2

/* A way to one peer through one server. */
struct sv_server_route {
	struct sv_relay *relay;
	struct sv_topic_pair route;
};

struct sv_route_list {
	struct sv_server_route *at;
	size_t count;
};

struct sv_server_set {
	const struct sv_identity *identity;
	struct sv_transports *transports;
	struct sv_paths_callbacks callbacks;
	bool is_forbidden, has_default, has_proxy;
	struct sv_server default_server;
	struct sv_host proxy;

	struct sv_route_list listened;
	char unusable[SV_PEER_SERVER_SIZE]; /* a listener's server with a `problem`, to be reported
	                                     */
	struct sv_error problem;
	struct sv_server_state {
		struct sv_relay_status status;
		bool is_listened;
		enum {
			SV_TOLD_NOTHING,
			SV_TOLD_REACHABLE,
			SV_TOLD_UNREACHABLE
		} told;
		enum sv_exit told_status;
		unsigned told_failures;
	} states[SV_RELAYS_MAX]; /* by the relay's number */
};

/* On a zeroed `set`. */
SV_MUST_USE bool sv_server_set_init(struct sv_server_set *set, const struct sv_paths_config *config,
                                    struct sv_transports *transports, struct sv_error *err);
void sv_server_set_free(struct sv_server_set *set);

/* The routes that the end which dials, or the other, has to `peer`. Contacts nobody. A failure may
 * still leave some. */
SV_MUST_USE bool sv_server_set_routes(struct sv_server_set *set, const struct sv_peer *peer,
                                      bool dials,
                                      struct sv_server_route routes[static SV_SERVERS_PER_PEER],
                                      size_t *count, struct sv_error *err);

/* These are listened for from the next sv_server_set_subscribe(). */
void sv_server_set_listen(struct sv_server_set *set, const struct sv_peers *peers);

/* Subscribes to the listener's routes and to those of `calls`, and to no others. */
void sv_server_set_subscribe(struct sv_server_set *set, const struct sv_route_list *calls);

/* Brings `states` up to date, and tells a listener what has changed. */
void sv_server_set_tick(struct sv_server_set *set);
