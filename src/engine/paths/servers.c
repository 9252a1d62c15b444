#include "engine/paths/servers.h"

#include <stdio.h>
#include <stdlib.h>

bool sv_server_set_init(struct sv_server_set *set, const struct sv_paths_config *config,
                        struct sv_transports *transports, struct sv_error *err)
{
	set->identity = config->identity;
	set->transports = transports;
	set->callbacks = config->callbacks;
	set->is_forbidden = config->server && strcmp(config->server, SV_SERVER_NONE) == 0;
	set->has_default = config->server && !set->is_forbidden;
	set->has_proxy = config->proxy != NULL;
	return (!set->has_default || sv_server_parse(&set->default_server, config->server, err)) &&
	       (!set->has_proxy || sv_proxy_parse(&set->proxy, config->proxy, err));
}

static void free_routes(const struct sv_route_list *list)
{
	if (list->at)
		sv_wipe(list->at, list->count * sizeof *list->at);
	free(list->at);
}

void sv_server_set_free(struct sv_server_set *set)
{
	free_routes(&set->listened);
}

/* Dialling and answering have topics of their own, so that someone who calls while another of their
 * programs listens is not sent the call twice. */
static bool make_route(struct sv_server_set *set, const struct sv_server *server,
                       const struct sv_peer *peer, bool dials, struct sv_server_route *made,
                       struct sv_error *err)
{
	const struct sv_identity *own = set->identity;
	struct sv_topic_key key;

	if (!sv_topic_key_init(&key, own->call_secret, own->public_key.call, peer->key.call,
	                       server))
		return sv_fail(err, SV_EXIT_AUTH, "remove the peer, and pair again",
		               "the saved key of %s is not a usable one", peer->name);
	made->route.out = sv_lane_derive(&key, SV_TOPIC_TO_PEER, dials ? "dial" : "answer");
	made->route.in = sv_lane_derive(&key, SV_TOPIC_FROM_PEER, dials ? "answer" : "dial");
	sv_wipe(&key, sizeof key);
	made->relay = sv_transports_relay(set->transports, server,
	                                  set->has_proxy ? &set->proxy : NULL, err);
	return made->relay != NULL;
}

bool sv_server_set_routes(struct sv_server_set *set, const struct sv_peer *peer, bool dials,
                          struct sv_server_route routes[static SV_SERVERS_PER_PEER], size_t *count,
                          struct sv_error *err)
{
	struct sv_server saved;

	*count = 0;
	if (set->has_default && !make_route(set, &set->default_server, peer, dials, routes, err))
		return false;
	*count = set->has_default;
	if (set->is_forbidden || !*peer->server)
		return true;
	if (!sv_server_parse(&saved, peer->server, err))
		return false;
	if (set->has_default && sv_server_equal(&saved, &set->default_server))
		return true;
	if (!make_route(set, &saved, peer, dials, &routes[*count], err))
		return false;
	++*count;
	return true;
}

void sv_server_set_listen(struct sv_server_set *set, const struct sv_peers *peers)
{
	struct sv_route_list list = {
		calloc(peers->count + 1, SV_SERVERS_PER_PEER * sizeof *list.at), 0
	};

	if (!list.at)
		return;
	for (size_t i = 0, count; i < peers->count; i++, list.count += count)
		if (!sv_server_set_routes(set, &peers->peers[i], false, list.at + list.count,
		                          &count, &set->problem))
			snprintf(set->unusable, sizeof set->unusable, "%s", peers->peers[i].server);
	free_routes(&set->listened);
	set->listened = list;
}

static size_t pick(struct sv_topic_pair *picked, const struct sv_route_list *list,
                   const struct sv_relay *relay)
{
	size_t count = 0;

	for (size_t i = 0; i < list->count; i++)
		if (list->at[i].relay == relay)
			picked[count++] = list->at[i].route;
	return count;
}

void sv_server_set_subscribe(struct sv_server_set *set, const struct sv_route_list *calls)
{
	struct sv_relay *relay;

	for (size_t i = 0; i < SV_RELAYS_MAX && (relay = set->transports->relays[i]); i++) {
		struct sv_topic_pair *routes =
			calloc(set->listened.count + calls->count + 1, sizeof *routes);

		if (!routes)
			continue;
		size_t listened = pick(routes, &set->listened, relay);
		size_t called = pick(routes + listened, calls, relay);

		set->states[i].is_listened = listened > 0;
		sv_relay_set_routes(relay, routes, listened + called, called > 0);
	}
}

/* A certificate that turns wrong is news even while the server is out of reach. */
static void tell(const struct sv_server_set *set, const struct sv_relay *relay,
                 struct sv_server_state *state)
{
	const struct sv_relay_status *status = &state->status;
	char name[SV_SERVER_TEXT_SIZE];

	if (!state->is_listened)
		state->told = SV_TOLD_NOTHING;
	else if (status->is_connected && state->told != SV_TOLD_REACHABLE) {
		state->told = SV_TOLD_REACHABLE;
		state->told_failures = status->failures;
		set->callbacks.server(set->callbacks.context,
		                      sv_server_format(name, &relay->server), NULL);
	} else if (!status->is_connected && status->failures != state->told_failures &&
	           (state->told != SV_TOLD_UNREACHABLE ||
	            state->told_status != status->problem.status)) {
		state->told = SV_TOLD_UNREACHABLE;
		state->told_status = status->problem.status;
		set->callbacks.server(set->callbacks.context,
		                      sv_server_format(name, &relay->server), &status->problem);
	}
}

void sv_server_set_tick(struct sv_server_set *set)
{
	struct sv_relay *relay;

	if (*set->unusable) {
		char name[sizeof set->unusable];

		memcpy(name, set->unusable, sizeof name);
		*set->unusable = '\0';
		set->callbacks.server(set->callbacks.context, name, &set->problem);
	}
	for (size_t i = 0; i < SV_RELAYS_MAX && (relay = set->transports->relays[i]); i++) {
		struct sv_server_state *state = &set->states[i];
		unsigned connections = state->status.connections;

		sv_relay_update(relay, &state->status);
		tell(set, relay, state);
		if (state->status.connections != connections && set->callbacks.mail)
			set->callbacks.mail(set->callbacks.context, &relay->server);
	}
}
