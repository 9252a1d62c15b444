#include "net/ice.h"

#include <errno.h>
#include <sodium.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/priority.h"
#include "base/thread.h"
#include "net/datagram_pipe.h"
#include "net/libnice.h"
#include "net/sigpipe.h"

/* The first path that works may be a relay, so better ones get this long to overtake it. */
#define SETTLING_TIME SV_SECOND
#define CLOSING_TIME (500 * SV_MS)

enum {
	COMPONENT = 1,
	SEARCH_TICK_MS = 50,
};

/* Once the thread runs, only it touches libnice. */
struct agent {
	struct sv_ice ice;
	struct sv_datagram_pipe pipe;
	struct sv_wakeup news;
	struct sv_thread thread;
	_Atomic enum sv_ice_state state;
	atomic_bool knows_peer, is_closing;
	struct sv_offer peer_offer;
	atomic_int send_error; /* of the latest datagram that libnice was given */

	struct sv_libnice lib;
	GMainContext *context;
	NiceAgent *nice;
	guint stream;
	bool is_searching, is_closed;
	sv_time settled_at;
};

struct credentials {
	char fragment[2 * sizeof((struct sv_offer *)0)->id + 1];
	char password[2 * sizeof((struct sv_offer *)0)->password + 1];
};

static struct credentials credentials_of(const struct sv_offer *offer)
{
	struct credentials text;

	sodium_bin2hex(text.fragment, sizeof text.fragment, offer->id, sizeof offer->id);
	sodium_bin2hex(text.password, sizeof text.password, offer->password,
	               sizeof offer->password);
	return text;
}

static struct sv_address from_nice(const NiceAddress *address)
{
	struct sv_address ours;

	sv_address_from_socket(&ours, &address->s.addr);
	return ours;
}

static NiceAddress to_nice(const struct sv_address *address)
{
	struct sockaddr_storage name = { 0 };
	NiceAddress theirs;

	sv_address_to_socket(&name, address, sv_address_family(address));
	memcpy(&theirs.s, &name, sizeof theirs.s);
	return theirs;
}

static void announce(struct agent *agent, enum sv_ice_state state)
{
	agent->state = state;
	sv_wakeup_signal(&agent->news);
}

static void offer_all_of_type(struct sv_offer *offer, const GSList *gathered,
                              NiceCandidateType theirs, enum sv_candidate_type ours)
{
	for (; gathered && offer->candidate_count < SV_ICE_CANDIDATES_MAX;
	     gathered = gathered->next) {
		const NiceCandidate *candidate = gathered->data;

		if (candidate->type == theirs)
			offer->candidates[offer->candidate_count++] =
				(struct sv_candidate){ ours, from_nice(&candidate->addr) };
	}
}

static void on_gathered(NiceAgent *nice, guint stream, gpointer argument)
{
	struct agent *agent = argument;
	struct sv_offer *offer = &agent->ice.offer;

	if (agent->state != SV_ICE_GATHERING)
		return;
	GSList *gathered = agent->lib.nice_agent_get_local_candidates(nice, stream, COMPONENT);
	offer_all_of_type(offer, gathered, NICE_CANDIDATE_TYPE_HOST, SV_CANDIDATE_HOST);
	offer_all_of_type(offer, gathered, NICE_CANDIDATE_TYPE_RELAYED, SV_CANDIDATE_RELAYED);
	offer_all_of_type(offer, gathered, NICE_CANDIDATE_TYPE_SERVER_REFLEXIVE,
	                  SV_CANDIDATE_REFLEXIVE);
	for (const GSList *each = gathered; each; each = each->next)
		agent->lib.nice_candidate_free(each->data);
	agent->lib.g_slist_free(gathered);
	announce(agent, SV_ICE_OFFERING);
}

/* A code carries no priorities, so they are worked out as in RFC 8445, 5.1.2. */
static void add_remote_candidate(struct agent *agent, unsigned index)
{
	static const struct {
		NiceCandidateType type;
		unsigned preference;
	} kinds[] = {
		[SV_CANDIDATE_HOST] = { NICE_CANDIDATE_TYPE_HOST, 120 },
		[SV_CANDIDATE_REFLEXIVE] = { NICE_CANDIDATE_TYPE_SERVER_REFLEXIVE, 100 },
		[SV_CANDIDATE_RELAYED] = { NICE_CANDIDATE_TYPE_RELAYED, 10 },
	};
	const struct sv_candidate *ours = &agent->peer_offer.candidates[index];
	NiceCandidate *theirs = agent->lib.nice_candidate_new(kinds[ours->type].type);

	theirs->transport = NICE_CANDIDATE_TRANSPORT_UDP;
	theirs->addr = to_nice(&ours->address);
	theirs->stream_id = agent->stream;
	theirs->component_id = COMPONENT;
	theirs->priority = kinds[ours->type].preference << 24 |
	                   (SV_ICE_CANDIDATES_MAX - index) << 8 | (256 - COMPONENT);
	snprintf(theirs->foundation, sizeof theirs->foundation, "%u", index + 1);
	agent->lib.nice_agent_set_remote_candidates(agent->nice, agent->stream, COMPONENT,
	                                            &(GSList){ theirs, NULL });
	agent->lib.nice_candidate_free(theirs);
}

static void set_own_credentials(struct agent *agent)
{
	struct credentials own = credentials_of(&agent->ice.offer);

	agent->lib.nice_agent_set_local_credentials(agent->nice, agent->stream, own.fragment,
	                                            own.password);
}

static void start_checks(struct agent *agent)
{
	struct credentials peer = credentials_of(&agent->peer_offer);

	if (agent->is_searching) {
		agent->lib.nice_agent_restart_stream(agent->nice, agent->stream);
		set_own_credentials(agent);
	}
	agent->is_searching = true;
	agent->settled_at = SV_NEVER;
	agent->lib.nice_agent_set_remote_credentials(agent->nice, agent->stream, peer.fragment,
	                                             peer.password);
	for (unsigned i = 0; i < agent->peer_offer.candidate_count; i++)
		add_remote_candidate(agent, i);
}

static enum sv_path_kind route_between(const NiceCandidate *local, const NiceCandidate *remote)
{
	struct sv_address peer = from_nice(&remote->addr);

	if (local->type == NICE_CANDIDATE_TYPE_RELAYED ||
	    remote->type == NICE_CANDIDATE_TYPE_RELAYED)
		return SV_PATH_RELAYED;
	if (local->type != NICE_CANDIDATE_TYPE_HOST || remote->type != NICE_CANDIDATE_TYPE_HOST)
		return SV_PATH_PUNCHED;
	return sv_address_kind(&peer);
}

static gboolean on_search_tick(gpointer argument)
{
	struct agent *agent = argument;
	NiceCandidate *local, *remote;

	if (!agent->knows_peer || agent->is_closing)
		return G_SOURCE_CONTINUE;
	NiceComponentState state =
		agent->lib.nice_agent_get_component_state(agent->nice, agent->stream, COMPONENT);

	if (!agent->is_searching || state == NICE_COMPONENT_STATE_FAILED)
		start_checks(agent);
	if (!agent->lib.nice_agent_get_selected_pair(agent->nice, agent->stream, COMPONENT, &local,
	                                             &remote))
		return G_SOURCE_CONTINUE;
	sv_time now = sv_now();

	agent->settled_at = SV_MIN(agent->settled_at, now + SETTLING_TIME);
	agent->ice.route = route_between(local, remote);
	if (agent->ice.route == SV_PATH_RELAYED && now < agent->settled_at)
		return G_SOURCE_CONTINUE;
	agent->ice.peer = from_nice(&remote->addr);
	announce(agent, SV_ICE_CONNECTED);
	return G_SOURCE_REMOVE;
}

static void on_datagram(NiceAgent *nice, guint stream, guint component, guint len, gchar *bytes,
                        gpointer argument)
{
	const struct agent *agent = argument;

	(void)nice, (void)stream, (void)component;
	sv_datagram_pipe_put(agent->pipe.far, (const uint8_t *)bytes,
	                     SV_MIN(len, SV_DATAGRAM_MAX + 1), &(struct sv_path){ 0 });
}

static gboolean on_outgoing(gint fd, GIOCondition condition, gpointer argument)
{
	struct agent *agent = argument;
	struct sv_datagram datagram;

	(void)condition;
	while (sv_datagram_pipe_take(fd, &datagram)) {
		gint sent = agent->lib.nice_agent_send(agent->nice, agent->stream, COMPONENT,
		                                       (guint)datagram.len,
		                                       (const gchar *)datagram.bytes);

		agent->send_error = sent < 0 ? ENETUNREACH : 0;
	}
	return G_SOURCE_CONTINUE;
}

static void on_closed(GObject *nice, GAsyncResult *result, gpointer argument)
{
	(void)nice, (void)result;
	((struct agent *)argument)->is_closed = true;
}

static void *run(void *argument)
{
	struct agent *agent = argument;
	struct sv_cpu_budget budget = { .used = 0 };

	agent->lib.g_main_context_push_thread_default(agent->context);
	while (!agent->is_closing) {
		sv_priority_within_budget(&budget);
		agent->lib.g_main_context_iteration(agent->context, TRUE);
	}
	on_outgoing(agent->pipe.far, G_IO_IN, agent);
	/* Gives the relay's port back, so that it does not count against the user's quota. */
	agent->lib.nice_agent_close_async(agent->nice, on_closed, agent);
	for (sv_time limit = sv_now() + CLOSING_TIME; !agent->is_closed && sv_now() < limit;)
		if (!agent->lib.g_main_context_iteration(agent->context, FALSE))
			sv_sleep_until(sv_now() + SV_MS);
	agent->lib.g_main_context_pop_thread_default(agent->context);
	return NULL;
}

/* The datagram leaves on another thread, so a failure is reported one datagram late. */
static int ice_send(struct sv_transport *transport, const uint8_t *bytes, size_t len,
                    const struct sv_path *to)
{
	int error = sv_datagram_pipe_put(transport->fd, bytes, len, to);

	return error ? error : ((struct agent *)transport)->send_error;
}

static bool ice_receive(struct sv_transport *transport, struct sv_datagram *datagram)
{
	if (!sv_datagram_pipe_take(transport->fd, datagram))
		return false;
	const struct agent *agent = (struct agent *)transport;

	datagram->path = (struct sv_path){ .transport = SV_TRANSPORT_ICE, .kind = SV_PATH_RELAYED };
	if (agent->state == SV_ICE_CONNECTED) {
		datagram->path.remote = agent->ice.peer;
		datagram->path.kind = agent->ice.route;
	}
	return true;
}

void sv_ice_stop(struct sv_ice *ice)
{
	struct agent *agent = (struct agent *)ice;

	agent->is_closing = true;
	agent->lib.g_main_context_wakeup(agent->context);
}

static void ice_close(struct sv_transport *transport)
{
	struct agent *agent = (struct agent *)transport;

	sv_ice_stop(&agent->ice);
	sv_thread_join(&agent->thread);
	agent->lib.g_object_unref(agent->nice);
	agent->lib.g_main_context_unref(agent->context);
	sv_datagram_pipe_close(&agent->pipe);
	sv_wakeup_close(&agent->news);
	free(agent);
}

static void attach(struct agent *agent, GSource *source, GSourceFunc callback)
{
	agent->lib.g_source_set_callback(source, callback, agent, NULL);
	agent->lib.g_source_attach(source, agent->context);
	agent->lib.g_source_unref(source);
}

static void use_servers(struct agent *agent, const struct sv_via_servers *servers)
{
	const struct sv_address *stun = &servers->stun.address, *turn = &servers->turn.address;
	char ip[SV_ADDRESS_TEXT_MAX];

	if (servers->stun.name)
		agent->lib.g_object_set(agent->nice, "stun-server",
		                        sv_address_format(ip, stun, stun->port), "stun-server-port",
		                        (guint)stun->port, NULL);
	if (servers->turn.name)
		agent->lib.nice_agent_set_relay_info(
			agent->nice, agent->stream, COMPONENT,
			sv_address_format(ip, turn, turn->port), turn->port, servers->login->user,
			servers->login->password, NICE_RELAY_TYPE_TURN_UDP);
}

static bool gather(struct agent *agent, const struct sv_address *local, struct sv_error *err)
{
	struct sv_addresses own;
	struct sigaction saved;

	/* libnice pins each socket to its interface, which would take it round a VPN. */
	sv_address_list_routed(&own, local);
	for (size_t i = 0; i < own.count; i++) {
		NiceAddress address = to_nice(&own.at[i]);

		agent->lib.nice_agent_add_local_address(agent->nice, &address);
	}
	if (local->port)
		agent->lib.nice_agent_set_port_range(agent->nice, agent->stream, COMPONENT,
		                                     local->port, local->port);
	agent->lib.nice_agent_set_stream_tos(agent->nice, agent->stream, SV_TRAFFIC_CLASS);
	agent->lib.nice_agent_attach_recv(agent->nice, agent->stream, COMPONENT, agent->context,
	                                  on_datagram, agent);
	agent->lib.g_signal_connect_data(agent->nice, "candidate-gathering-done",
	                                 (GCallback)on_gathered, agent, NULL, 0);
	sv_sigpipe_save(&saved);
	bool is_gathering =
		own.count && agent->lib.nice_agent_gather_candidates(agent->nice, agent->stream);
	sv_sigpipe_restore(&saved);
	return is_gathering ||
	       sv_fail(err, SV_EXIT_NETWORK,
	               "check that this machine is on a network, and the port is free",
	               "cannot open a UDP socket on any address of this machine");
}

bool sv_ice_available(struct sv_error *err)
{
	struct sv_libnice lib;

	return sv_libnice_load(&lib, err);
}

struct sv_ice *sv_ice_open(const struct sv_via_servers *servers, const struct sv_address *local,
                           bool is_inviter, struct sv_error *err)
{
	struct agent *agent = calloc(1, sizeof *agent);
	if (!agent)
		return sv_fail_memory(err), NULL;
	if (!sv_libnice_load(&agent->lib, err)) {
		free(agent);
		return NULL;
	}
	agent->context = agent->lib.g_main_context_new();
	agent->nice = agent->lib.nice_agent_new(agent->context, NICE_COMPATIBILITY_RFC5245);
	/* NICE_DEBUG would have it log the TURN password, and to standard output. */
	agent->lib.nice_debug_disable(TRUE);
	/* The inviter is the last to learn the other's offer, so it alone can say when to begin. */
	agent->lib.g_object_set(agent->nice, "controlling-mode", (gboolean)is_inviter, "upnp",
	                        FALSE, "ice-tcp", FALSE, NULL);
	agent->stream = agent->lib.nice_agent_add_stream(agent->nice, 1);
	randombytes_buf(agent->ice.offer.id, sizeof agent->ice.offer.id);
	randombytes_buf(agent->ice.offer.password, sizeof agent->ice.offer.password);
	set_own_credentials(agent);
	use_servers(agent, servers);
	if (sv_datagram_pipe_open(&agent->pipe, err) && sv_wakeup_open(&agent->news, err) &&
	    gather(agent, local, err)) {
		agent->ice.transport =
			(struct sv_transport){ agent->pipe.near, ice_send, ice_receive, ice_close };
		agent->ice.news_fd = agent->news.fd;
		attach(agent, agent->lib.g_timeout_source_new(SEARCH_TICK_MS), on_search_tick);
		attach(agent, agent->lib.g_unix_fd_source_new(agent->pipe.far, G_IO_IN),
		       G_SOURCE_FUNC(on_outgoing));
		if (sv_thread_start(&agent->thread, "ice", run, agent, err))
			return &agent->ice;
	}
	ice_close(&agent->ice.transport);
	return NULL;
}

enum sv_ice_state sv_ice_state(struct sv_ice *ice)
{
	struct agent *agent = (struct agent *)ice;

	sv_wakeup_clear(&agent->news);
	return agent->state;
}

void sv_ice_connect(struct sv_ice *ice, const struct sv_offer *peer)
{
	struct agent *agent = (struct agent *)ice;

	agent->peer_offer = *peer;
	agent->knows_peer = true;
}
