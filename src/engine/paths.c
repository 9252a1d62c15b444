#include "engine/paths.h"

#include <stdio.h>
#include <stdlib.h>

#include "engine/paths/inviting.h"
#include "engine/paths/servers.h"
#include "net/lookup.h"
#include "net/punch.h"
#include "net/simulator.h"

#define LINGERING_TIME (2 * SV_SECOND)
#define LAN_PATIENCE (3 * SV_SECOND) /* when every other way has failed */
#define SETTLING_TIME (50 * SV_MS)   /* an address and its routes arrive one after another */
#define CHECK_INTERVAL (4 * SV_SECOND)

enum {
	SEARCHES_MAX = 32,
	INTERCEPTED_MAX = 16, /* in a row: a server's flood of them must not hold the thread */
};

_Static_assert(SV_PUNCH_MESSAGE_MAX <= SV_PATHS_CONTROL_MAX, "candidates fit one message");

enum stage {
	UNUSED,
	DIALLING,
	ANSWERED,
	LINGERING,
};

/* What is done for one connection. */
struct search {
	struct sv_paths *paths;
	enum stage stage;
	uint64_t id;
	sv_time since; /* this stage began */

	struct sv_server_route routes[SV_SERVERS_PER_PEER];
	size_t route_count;
	struct {
		unsigned failures;    /* the relay's, when the search began */
		unsigned connections; /* the relay's, when its path was last given out */
	} seen[SV_SERVERS_PER_PEER];

	char whom[SV_HOST_TEXT_SIZE];
	bool is_saved, uses_lan, is_lan_new, has_address, has_failed;
	struct sv_task *lookup;
	struct sv_error address_problem, server_problem; /* SV_EXIT_OK if there is none */
	sv_time check_at;

	enum sv_path_kind kind;
	bool may_punch;
	struct sv_punch punch;
};

struct sv_paths {
	struct sv_paths_callbacks callbacks;
	bool listens;
	struct sv_transports transports;
	struct sv_transport *link; /* those, or the simulator in front of them */
	struct sv_server_set servers;
	struct sv_inviting inviting;
	struct sv_addresses own;
	sv_time settled_at;
	struct search searches[SEARCHES_MAX];
};

static bool open_transports(struct sv_paths *paths, const struct sv_paths_config *config,
                            struct sv_error *err)
{
	struct sv_address local = { .port = 0 };

	if (!config->proxy && (config->local || config->listens) &&
	    !sv_address_for_listening(&local, config->local, err))
		return false;
	/* The port is the listener's, or else an invitation's. */
	struct sv_address own = local, invited = local;
	(config->listens ? &invited : &own)->port = 0;

	paths->link = &paths->transports.all;
	if (!sv_transports_open(&paths->transports, config->proxy ? NULL : &own, config->listens,
	                        err))
		return false;
	if (config->impairment)
		paths->link = sv_simulator_open(paths->link, config->impairment, err);
	sv_address_list_routed(&paths->own, &paths->transports.bound);
	return paths->link &&
	       sv_inviting_init(&paths->inviting, config, &invited, &paths->transports, err);
}

struct sv_paths *sv_paths_new(const struct sv_paths_config *config, struct sv_error *err)
{
	struct sv_paths *paths = calloc(1, sizeof *paths);

	if (!paths)
		return sv_fail_memory(err), NULL;
	paths->callbacks = config->callbacks;
	paths->listens = config->listens;
	paths->settled_at = SV_NEVER;
	if (sv_server_set_init(&paths->servers, config, &paths->transports, err) &&
	    open_transports(paths, config, err))
		return paths;
	sv_paths_free(paths);
	return NULL;
}

void sv_paths_free(struct sv_paths *paths)
{
	if (!paths)
		return;
	for (size_t i = 0; i < SEARCHES_MAX; i++)
		sv_task_free(paths->searches[i].lookup);
	sv_transport_close(paths->link);
	sv_inviting_free(&paths->inviting);
	sv_server_set_free(&paths->servers);
	sv_wipe(paths->searches, sizeof paths->searches);
	free(paths);
}

const struct sv_address *sv_paths_bound(const struct sv_paths *paths)
{
	return paths->transports.udp ? &paths->transports.bound : NULL;
}

int sv_paths_fd(const struct sv_paths *paths)
{
	return paths->link->fd;
}

int sv_paths_send(struct sv_paths *paths, const struct sv_path *to, const uint8_t *bytes,
                  size_t len)
{
	return paths->link->send(paths->link, bytes, len, to);
}

/* Takes a notice of mail or a STUN answer, and yields true; or else sees whether the datagram came
 * through a hole. */
static bool intercept(struct sv_paths *paths, struct sv_datagram *datagram)
{
	struct sv_path *path = &datagram->path;

	if (path->transport == SV_TRANSPORT_SERVER && datagram->len == 1 &&
	    datagram->bytes[0] == SV_MAIL_NOTICE && paths->callbacks.mail) {
		paths->callbacks.mail(paths->callbacks.context,
		                      &paths->transports.relays[path->remote.port]->server);
		return true;
	}
	for (size_t i = 0; i < SEARCHES_MAX && path->transport == SV_TRANSPORT_UDP; i++) {
		struct search *search = &paths->searches[i];

		if (search->stage != ANSWERED)
			continue;
		if (sv_punch_take_datagram(&search->punch, datagram->bytes, datagram->len))
			return true;
		if (path->kind == SV_PATH_IPV4 && sv_punch_is_hole(&search->punch, &path->remote))
			path->kind = SV_PATH_PUNCHED;
	}
	return false;
}

bool sv_paths_receive(struct sv_paths *paths, struct sv_datagram *datagram)
{
	for (int i = 0; i < INTERCEPTED_MAX && paths->link->receive(paths->link, datagram); i++)
		if (!intercept(paths, datagram))
			return true;
	return false;
}

static struct search *find_search(const struct sv_paths *paths, uint64_t id)
{
	for (size_t i = 0; i < SEARCHES_MAX; i++) {
		const struct search *search = &paths->searches[i];

		if (search->id == id && (search->stage == DIALLING || search->stage == ANSWERED))
			return (struct search *)search;
	}
	return NULL;
}

/* Takes the place of one that lingers if need be. NULL if all are in use. */
static struct search *new_search(struct sv_paths *paths, uint64_t id)
{
	struct search *search = NULL;

	for (size_t i = 0; i < SEARCHES_MAX && (!search || search->stage != UNUSED); i++)
		if (paths->searches[i].stage == UNUSED || paths->searches[i].stage == LINGERING)
			search = &paths->searches[i];
	if (search) {
		*search = (struct search){ .paths = paths, .id = id, .since = sv_now() };
		sv_punch_init(&search->punch);
	}
	return search;
}

/* Callbacks come only from a tick. */
static void tick_soon(const struct sv_paths *paths)
{
	sv_wakeup_signal(&paths->transports.wakeup);
}

static void resubscribe(struct sv_paths *paths)
{
	struct sv_server_route routes[SEARCHES_MAX * SV_SERVERS_PER_PEER];
	struct sv_route_list calls = { routes, 0 };

	for (size_t i = 0; i < SEARCHES_MAX; i++) {
		const struct search *search = &paths->searches[i];

		for (size_t k = 0; search->stage != UNUSED && k < search->route_count; k++)
			routes[calls.count++] = search->routes[k];
	}
	sv_server_set_subscribe(&paths->servers, &calls);
	sv_wipe(routes, calls.count * sizeof *routes);
	tick_soon(paths);
}

void sv_paths_set_peers(struct sv_paths *paths, const struct sv_peers *peers)
{
	if (!paths->listens)
		return;
	sv_server_set_listen(&paths->servers, peers);
	resubscribe(paths);
}

static const struct sv_relay_status *status_of(const struct search *search, size_t route)
{
	return &search->paths->servers.states[search->routes[route].relay->number].status;
}

static void add_routes(struct search *search, const struct sv_peer *peer, bool dials)
{
	(void)!sv_server_set_routes(&search->paths->servers, peer, dials, search->routes,
	                            &search->route_count, &search->server_problem);
	for (size_t i = 0; i < search->route_count; i++)
		search->seen[i].failures = status_of(search, i)->failures;
}

/* Someone who is known to be on this machine is not asked for on the network. */
static bool may_be_on_lan(const struct search *search, const struct sv_peer *peer,
                          const struct sv_host *host)
{
	struct sv_transports *transports = &search->paths->transports;

	for (size_t i = 0; i < search->route_count; i++)
		if (sv_host_is_loopback(&search->routes[i].relay->server.host))
			return false;
	return peer && peer->key.has_v2_keys && !(host && sv_host_is_loopback(host)) &&
	       transports->udp && sv_address_reach(&transports->bound) == SV_REACH_ANY;
}

static void advise_address(const struct search *search, struct sv_error *err)
{
	sv_error_advise(err,
	                "give one, and it will be kept: svoice call %s@HOST[:PORT]; or meet at a "
	                "server: svoice pair %s --server HOST",
	                search->whom, search->whom);
}

static bool explain_no_way(const struct search *search, struct sv_error *err)
{
	if (search->server_problem.status)
		return *err = search->server_problem, false;
	if (!search->paths->transports.udp)
		return sv_fail(
			err, SV_EXIT_USAGE, "call a saved peer who has a server: see svoice pair",
			"%s cannot be reached through a proxy, which carries no UDP", search->whom);
	sv_error_set(err, SV_EXIT_USAGE, "", "no address is saved for %s", search->whom);
	advise_address(search, err);
	return false;
}

bool sv_paths_find(struct sv_paths *paths, uint64_t id, const char *address,
                   const struct sv_peer *peer, struct sv_error *err)
{
	struct search *search = new_search(paths, id);
	const char *text = address ? address : peer && *peer->address ? peer->address : NULL;
	struct sv_host host;

	if (!search)
		return sv_fail(err, SV_EXIT_FAILURE, "end some first", "there are too many calls");
	if (text && !sv_host_parse(&host, text, SV_DEFAULT_PORT, err))
		return false;
	snprintf(search->whom, sizeof search->whom, "%s", peer ? peer->name : text ? text : "");
	search->is_saved = peer != NULL;
	if (peer)
		add_routes(search, peer, true);
	search->uses_lan = search->is_lan_new = may_be_on_lan(search, peer, text ? &host : NULL);
	search->has_address = text && paths->transports.udp;
	if (!search->has_address && !search->route_count && !search->uses_lan)
		return explain_no_way(search, err);
	if (search->has_address && !(search->lookup = sv_lookup_start(&host, err)))
		return false;
	if (search->lookup)
		sv_transports_watch_news(&paths->transports, sv_task_fd(search->lookup));
	search->stage = DIALLING;
	paths->transports.send_error = 0;
	resubscribe(paths);
	return true;
}

bool sv_paths_direct(const struct sv_paths *paths, const struct sv_address *remote,
                     struct sv_path *path)
{
	*path = (struct sv_path){ .remote = *remote, .kind = sv_address_kind(remote) };
	return paths->transports.udp && !sv_address_is_multicast(remote) &&
	       (sv_address_is_ipv4(remote) || !sv_address_is_ipv4(&paths->transports.bound));
}

static bool is_direct(enum sv_path_kind kind)
{
	return kind <= SV_PATH_PUNCHED;
}

/* An invitation's relay has had its search already. */
static bool wants_search(enum sv_path_kind kind)
{
	return kind == SV_PATH_HOST || kind == SV_PATH_SERVER;
}

void sv_paths_answered(struct sv_paths *paths, uint64_t id, const struct sv_peer *peer,
                       const struct sv_path *path)
{
	struct search *search = find_search(paths, id);

	if (!search && (search = new_search(paths, id)) && peer && paths->listens)
		add_routes(search, peer, false);
	if (!search)
		return;
	search->stage = ANSWERED;
	memset(search->seen, 0, sizeof search->seen);
	/* Our addresses are only for someone whom the user has saved, or who is in their group. */
	search->may_punch = peer || path->kind == SV_PATH_HOST;
	search->kind = SV_PATH_LOCAL;
	sv_paths_moved(paths, id, path);
	resubscribe(paths);
}

void sv_paths_moved(struct sv_paths *paths, uint64_t id, const struct sv_path *path)
{
	struct search *search = find_search(paths, id);

	if (!search || search->stage != ANSWERED)
		return;
	if (!wants_search(path->kind))
		sv_punch_stop(&search->punch);
	else if (search->may_punch && !wants_search(search->kind))
		sv_punch_start(&search->punch, sv_now());
	search->kind = path->kind;
	tick_soon(paths);
}

void sv_paths_control(struct sv_paths *paths, uint64_t id, const uint8_t *bytes, size_t len)
{
	struct search *search = find_search(paths, id);

	if (search && search->stage == ANSWERED && search->may_punch)
		sv_punch_take_message(&search->punch, bytes, len);
	tick_soon(paths);
}

void sv_paths_forget(struct sv_paths *paths, uint64_t id)
{
	struct search *search = find_search(paths, id);

	sv_inviting_forget(&paths->inviting, id, sv_now() + LINGERING_TIME);
	tick_soon(paths);
	if (!search)
		return;
	sv_task_free(search->lookup);
	search->lookup = NULL;
	search->stage = LINGERING;
	search->since = sv_now();
}

/* The failure of the route's server since the search began, or NULL. */
static const struct sv_error *problem_of(const struct search *search, size_t route)
{
	const struct sv_relay_status *status = status_of(search, route);

	return !status->is_connected && status->failures != search->seen[route].failures
	               ? &status->problem
	               : NULL;
}

static bool explain_servers(const struct search *search, struct sv_error *err)
{
	for (size_t i = search->route_count; i-- > 0;) {
		const struct sv_relay_status *status = status_of(search, i);
		const char *server = search->routes[i].relay->server.host.name;

		if (problem_of(search, i))
			*err = status->problem;
		else if (!status->is_connected)
			sv_error_set(err, SV_EXIT_NETWORK,
			             "check your network, and that it is running",
			             "cannot reach the server %s: it does not answer", server);
		else if (sv_topic_equal(&status->unheard, &search->routes[i].route.out.topic))
			sv_error_set(
				err, SV_EXIT_NETWORK,
				"they need to run svoice listen, and to have you saved with that "
				"server",
				"%s is not listening at %s", search->whom, server);
		else
			continue;
		return true;
	}
	return false;
}

static bool explain(const struct search *search, struct sv_error *err)
{
	int send_error = search->paths->transports.send_error;

	if (explain_servers(search, err))
		return true;
	if (search->server_problem.status || search->address_problem.status) {
		*err = search->server_problem.status ? search->server_problem
		                                     : search->address_problem;
		return true;
	}
	if (search->has_address && send_error > 0) {
		sv_error_set(err, SV_EXIT_NETWORK, "check the address, and this machine's network",
		             "%s does not answer (sending fails: %s)", search->whom,
		             strerror(send_error));
		return true;
	}
	if (search->has_address || search->route_count)
		return false;
	sv_error_set(err, SV_EXIT_NETWORK, "",
	             "%s is not listening on this network, and no address is saved", search->whom);
	advise_address(search, err);
	return true;
}

bool sv_paths_explain(const struct sv_paths *paths, uint64_t id, struct sv_error *err)
{
	const struct search *search = find_search(paths, id);

	return search && search->stage == DIALLING && explain(search, err);
}

const char *sv_paths_why_indirect(const struct sv_paths *paths, uint64_t id)
{
	const struct search *search = find_search(paths, id);

	if (!search || search->stage != ANSWERED || is_direct(search->kind))
		return NULL;
	return wants_search(search->kind) ? sv_punch_obstacle(&search->punch, sv_now())
	                                  : "the routers allow no direct path";
}

static void give_path(void *context, const struct sv_path *path)
{
	const struct search *search = context;
	const struct sv_paths_callbacks *callbacks = &search->paths->callbacks;

	if (search->stage != LINGERING)
		callbacks->found(callbacks->context, search->id, path);
}

/* Again after each new connection, since what was sent in between is lost. */
static void give_server_paths(struct search *search)
{
	for (size_t i = 0; i < search->route_count; i++) {
		const struct sv_relay_status *status = status_of(search, i);

		if (!status->is_connected || status->connections == search->seen[i].connections)
			continue;
		struct sv_path path =
			sv_relay_path(search->routes[i].relay, &search->routes[i].route);

		search->seen[i].connections = status->connections;
		search->check_at = 0;
		give_path(search, &path);
	}
}

static void give_addresses(struct search *search, struct sv_lookup lookup)
{
	sv_task_free(search->lookup);
	search->lookup = NULL;
	if (!lookup.is_found && !search->is_saved && lookup.problem.status == SV_EXIT_NETWORK &&
	    !strpbrk(search->whom, ".:"))
		sv_error_set(&search->address_problem, SV_EXIT_NETWORK,
		             "svoice peers lists the saved names; or use an IP address",
		             "\"%s\" is neither a saved peer nor a host that can be found",
		             search->whom);
	else if (!lookup.is_found)
		search->address_problem = lookup.problem;
	for (size_t i = 0; lookup.is_found && i < lookup.addresses.count; i++)
		give_path(search,
		          &(struct sv_path){ .remote = lookup.addresses.at[i],
		                             .kind = sv_address_kind(&lookup.addresses.at[i]) });
}

/* Whether it had an address or a server to try, and all of them have failed. */
static bool is_hopeless(const struct search *search)
{
	for (size_t i = 0; i < search->route_count; i++)
		if (!problem_of(search, i))
			return false;
	return search->has_address ? search->address_problem.status != SV_EXIT_OK
	                           : search->route_count > 0;
}

static sv_time tick_dial(struct search *search, sv_time now)
{
	const struct sv_paths_callbacks *callbacks = &search->paths->callbacks;
	const struct sv_lookup *lookup = search->lookup ? sv_task_wait(search->lookup, 0) : NULL;
	sv_time give_up_at = search->since + (search->uses_lan ? LAN_PATIENCE : 0);
	struct sv_path lan = sv_lan_path();
	struct sv_error why;

	if (search->is_lan_new && sv_lan_find_links(&search->paths->transports.lan))
		give_path(search, &lan);
	search->is_lan_new = false;
	if (lookup && search->stage == DIALLING)
		give_addresses(search, *lookup);
	if (now >= search->check_at) {
		search->check_at = now + CHECK_INTERVAL;
		for (size_t i = 0; i < search->route_count; i++)
			sv_relay_check(search->routes[i].relay, &search->routes[i].route);
	}
	if (search->stage != DIALLING || search->has_failed || !is_hopeless(search))
		return search->check_at;
	if (now < give_up_at)
		return give_up_at;
	search->has_failed = true;
	if (explain(search, &why))
		callbacks->failed(callbacks->context, search->id, &why);
	return search->check_at;
}

static bool find_stun_in(struct sv_address *stun, const struct sv_relay_status *status)
{
	for (size_t i = 0; i < status->addresses.count; i++) {
		*stun = status->addresses.at[i];
		stun->port = SV_STUN_PORT;
		if (sv_address_is_ipv4(stun) && sv_address_reach(stun) != SV_REACH_MACHINE)
			return true;
	}
	return false;
}

/* The peer's server, or for someone met in a group any that is in use. */
static bool find_stun(struct sv_address *stun, const struct search *search)
{
	const struct sv_server_state *states = search->paths->servers.states;

	for (size_t i = 0; i < search->route_count; i++)
		if (status_of(search, i)->is_connected && find_stun_in(stun, status_of(search, i)))
			return true;
	for (size_t i = 0; i < SV_RELAYS_MAX && search->paths->transports.relays[i]; i++)
		if (states[i].status.is_connected && find_stun_in(stun, &states[i].status))
			return true;
	return false;
}

static void ask_stun(void *context, const struct sv_path *stun, const uint8_t *bytes, size_t len)
{
	sv_paths_send(((struct search *)context)->paths, stun, bytes, len);
}

static void tell_peer(void *context, const uint8_t *message, size_t len)
{
	const struct search *search = context;
	const struct sv_paths_callbacks *callbacks = &search->paths->callbacks;

	callbacks->control(callbacks->context, search->id, message, len);
}

static sv_time tick_call(struct search *search, sv_time now)
{
	struct sv_paths *paths = search->paths;
	struct sv_address stun;
	struct sv_punch_io io = { .own = paths->transports.udp ? &paths->own : NULL,
		                  .stun = find_stun(&stun, search) ? &stun : NULL,
		                  .context = search,
		                  .ask = ask_stun,
		                  .tell = tell_peer,
		                  .probe = give_path };

	return sv_punch_tick(&search->punch, &io, now);
}

static sv_time tick_search(struct search *search, sv_time now)
{
	if (search->stage == DIALLING || search->stage == ANSWERED)
		give_server_paths(search);
	if (search->stage == DIALLING)
		return tick_dial(search, now);
	if (search->stage == ANSWERED)
		return tick_call(search, now);
	if (search->stage == LINGERING && now >= search->since + LINGERING_TIME) {
		search->stage = UNUSED;
		resubscribe(search->paths);
	}
	return search->stage == UNUSED ? SV_NEVER : search->since + LINGERING_TIME;
}

/* Most of what the system reports, such as a container starting, changes nothing for us. */
static void follow_network(struct sv_paths *paths, sv_time now)
{
	struct sv_addresses own;

	sv_address_list_routed(&own, &paths->transports.bound);
	if (own.count == paths->own.count &&
	    memcmp(own.at, paths->own.at, own.count * sizeof *own.at) == 0)
		return;
	paths->own = own;
	for (size_t i = 0; i < SV_RELAYS_MAX && paths->transports.relays[i]; i++)
		sv_relay_reroute(paths->transports.relays[i]);
	for (size_t i = 0; i < SEARCHES_MAX; i++) {
		struct search *search = &paths->searches[i];

		search->is_lan_new = search->uses_lan;
		if (search->stage == ANSWERED && search->may_punch && wants_search(search->kind))
			sv_punch_start(&search->punch, now);
	}
}

sv_time sv_paths_tick(struct sv_paths *paths, sv_time now)
{
	if (paths->transports.has_network_changed)
		paths->settled_at = SV_MIN(paths->settled_at, now + SETTLING_TIME);
	paths->transports.has_network_changed = false;
	if (now >= paths->settled_at) {
		paths->settled_at = SV_NEVER;
		follow_network(paths, now);
	}
	sv_server_set_tick(&paths->servers);
	sv_time due = sv_inviting_tick(&paths->inviting, now);

	for (size_t i = 0; i < SEARCHES_MAX; i++) {
		sv_time search_due = tick_search(&paths->searches[i], now);

		due = SV_MIN(due, search_due);
	}
	return SV_MIN(due, paths->settled_at);
}

bool sv_paths_invite(struct sv_paths *paths, uint64_t id, struct sv_error *err)
{
	return sv_inviting_start(&paths->inviting, id, NULL, true, err);
}

bool sv_paths_take_reply(struct sv_paths *paths, uint64_t id, const struct sv_code *reply,
                         struct sv_error *err)
{
	tick_soon(paths);
	return sv_inviting_take_reply(&paths->inviting, id, reply, err);
}

bool sv_paths_accept(struct sv_paths *paths, uint64_t id, const struct sv_code *invitation,
                     bool is_attended, struct sv_error *err)
{
	return sv_inviting_start(&paths->inviting, id, invitation, is_attended, err);
}
