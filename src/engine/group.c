#include "engine/group.h"

#include <errno.h>
#include <sodium.h>
#include <stdio.h>

#include "engine/endpoint.h"

#define LINK_PATIENCE (20 * SV_SECOND)
#define RELINK_DELAY (2 * SV_SECOND)

/* Each link that a host has us dial is one guess at matching words. */
static const struct sv_rate link_rate = { SV_SECOND / 2, 20 };

static uint32_t number_of(const struct sv_call_peer *peer)
{
	return (uint32_t)peer->shown.id;
}

static struct sv_path path_through_host(uint32_t member)
{
	struct sv_path path = { .transport = SV_HOST_TRANSPORT, .kind = SV_PATH_HOST };

	memcpy(path.remote.ip, &member, sizeof member);
	return path;
}

static size_t talking_count(const struct svoice *endpoint)
{
	size_t count = 0;

	for (const struct sv_call_peer *peer = endpoint->peers; peer; peer = peer->next)
		count += peer->stage == SV_PEER_TALKING;
	return count;
}

bool sv_group_can_take(const struct sv_call_peer *peer)
{
	return peer->shown.protocol >= 2 && !(peer->terms.suite && peer->terms.suite->calls_only);
}

void sv_group_announce(struct svoice *endpoint)
{
	struct sv_group *group = &endpoint->call.group;

	if (!group->is_group || group->was_announced || !endpoint->call.was_announced)
		return;
	group->was_announced = true;
	sv_voice_play(sv_media_voice(&endpoint->media), SV_TONE_JOINED);
	sv_report_peer(endpoint, SVOICE_EVENT_GROUP, group->host ? &group->host->shown : NULL);
}

void sv_group_lose_host(struct svoice *endpoint)
{
	endpoint->call.group.host = NULL;
	endpoint->call.group.roster.count = 0;
}

void sv_group_end(struct svoice *endpoint)
{
	struct sv_group *group = &endpoint->call.group;

	group->is_group = group->is_hosting = group->was_announced = false;
	sv_group_lose_host(endpoint);
}

/* ---- The host ---- */

bool sv_group_can_host(const struct svoice *endpoint, struct sv_error *err)
{
	const struct sv_group *group = &endpoint->call.group;
	const struct sv_suite *suite = endpoint->settings.preferences.suite;

	if (sv_group_is_member(group))
		return sv_fail(
			err, SV_EXIT_USAGE, group->host ? "ask the host" : "call them all again",
			"only the host can add people%s", group->host ? "" : ", and it has left");
	for (const struct sv_call_peer *peer = endpoint->peers; peer; peer = peer->next) {
		if (peer->stage != SV_PEER_TALKING)
			continue;
		if (peer->shown.protocol < 2)
			return sv_fail(err, SV_EXIT_FAILURE, "they should install a newer one",
			               "the svoice of %s is too old for a group",
			               sv_peer_title(&peer->shown));
		suite = peer->terms.suite;
	}
	return !suite || !suite->calls_only ||
	       sv_fail(err, SV_EXIT_USAGE, "use the default cipher", "%s is too slow for a group",
	               suite->name);
}

static void start_hosting(struct svoice *endpoint)
{
	endpoint->call.group.is_group = endpoint->call.group.is_hosting = true;
	sv_group_take_change(endpoint);
	sv_group_announce(endpoint);
}

bool sv_group_host(struct svoice *endpoint, struct sv_error *err)
{
	if (!sv_group_can_host(endpoint, err))
		return false;
	start_hosting(endpoint);
	return true;
}

void sv_group_take_change(struct svoice *endpoint)
{
	for (struct sv_call_peer *peer = endpoint->peers; peer; peer = peer->next)
		peer->needs_roster = endpoint->call.group.is_hosting;
}

/* Those whom the host rings are told of each other; one who rings the host, only once answered. */
static bool is_enrolled(const struct sv_call_peer *peer)
{
	return peer->stage == SV_PEER_TALKING ||
	       (sv_peer_is_in_call(peer) && !peer->shown.is_incoming);
}

static struct sv_member describe(const struct sv_call_peer *peer)
{
	const struct sv_target *target = &peer->target;
	struct sv_member member = { .number = number_of(peer),
		                    .has_joined = peer->stage == SV_PEER_TALKING };

	if (peer->has_key || target->has_key)
		memcpy(member.call_key, peer->has_key ? peer->key.call : target->peer.key.call,
		       sizeof member.call_key);
	memcpy(member.name, peer->has_key ? peer->shown.name : target->peer.name,
	       sizeof member.name);
	return member;
}

static bool send_roster(struct svoice *endpoint, const struct sv_call_peer *to)
{
	struct sv_roster roster = { .count = 0 };
	uint8_t bytes[SV_ROSTER_BYTES_MAX];
	struct sv_writer out = sv_writer_of(bytes, sizeof bytes);

	memcpy(roster.token, to->token, sizeof roster.token);
	for (const struct sv_call_peer *peer = endpoint->peers; peer; peer = peer->next) {
		if (peer == to || !is_enrolled(peer) || roster.count == SV_ROSTER_MEMBERS_MAX)
			continue;
		struct sv_member *member = &roster.members[roster.count++];

		*member = describe(peer);
		if (member->has_joined && to->stage == SV_PEER_TALKING &&
		    peer->path.kind < SV_PATH_PUNCHED)
			member->address = peer->path.remote;
	}
	sv_roster_write(&out, &roster);
	return !out.failed && sv_channel_send_message(endpoint->channel, to->connection,
	                                              SV_MESSAGE_ROSTER, bytes, out.len);
}

static void send_rosters(struct svoice *endpoint)
{
	for (struct sv_call_peer *peer = endpoint->peers; peer; peer = peer->next)
		if (peer->needs_roster && peer->has_key && is_enrolled(peer))
			peer->needs_roster = !send_roster(endpoint, peer);
}

void sv_group_remove(struct svoice *endpoint, struct sv_call_peer *peer)
{
	struct sv_ending ending = { .reason = SVOICE_HUNG_UP, .told = SV_END_HUNG_UP };
	const struct sv_group *group = &endpoint->call.group;
	struct sv_error problem;

	if (!peer || !sv_peer_is_in_call(peer))
		return;
	if (sv_group_is_member(group) && endpoint->call.state == SVOICE_TALKING) {
		sv_error_set(&problem, SV_EXIT_USAGE, "turn their volume down, or hang up",
		             "only the host can remove people");
		sv_report_problem(endpoint, SVOICE_EVENT_ERROR, &problem);
		return;
	}
	if (group->is_hosting && peer->stage == SV_PEER_TALKING)
		ending.told = SV_END_REMOVED;
	sv_call_drop(endpoint, peer, &ending);
	send_rosters(endpoint); /* before any hang-up that follows */
}

/* ---- A member ---- */

struct route {
	struct sv_path path;
	uint8_t token[SV_FORWARD_TOKEN_BYTES];
};

_Static_assert(sizeof(struct route) == sizeof(struct sv_host_route), "it is copied in words");

static void set_route(struct sv_group *group)
{
	struct route route = { .path = group->host->path };
	unsigned words[SV_COUNT(group->routes[0].words)], next = group->route + 1;

	memcpy(route.token, group->roster.token, sizeof route.token);
	memcpy(words, &route, sizeof words);
	for (size_t i = 0; i < SV_COUNT(words); i++)
		group->routes[next % SV_COUNT(group->routes)].words[i] = words[i];
	group->route = next;
}

static struct route get_route(const struct sv_group *group)
{
	unsigned words[SV_COUNT(group->routes[0].words)], latest = group->route;
	struct route route;

	for (size_t i = 0; i < SV_COUNT(words); i++)
		words[i] = group->routes[latest % SV_COUNT(group->routes)].words[i];
	memcpy(&route, words, sizeof route);
	return route;
}

static void follow(struct svoice *endpoint, struct sv_call_peer *host)
{
	struct sv_group *group = &endpoint->call.group;

	group->is_group = true;
	group->is_hosting = false;
	group->host = host;
	sv_group_take_change(endpoint);
}

/* If both ends of a call add someone at once, the one with the lower key is the host. */
static bool may_host_us(const struct svoice *endpoint, const struct sv_call_peer *sender)
{
	const struct sv_group *group = &endpoint->call.group;
	const uint8_t *ours = endpoint->settings.identity->public_key.call;
	bool is_guest = sv_settings_has(&endpoint->settings, SVOICE_GROUP) &&
	                sender->shown.is_incoming && !sender->terms.is_group;

	if (is_guest ||
	    (endpoint->call.state == SVOICE_TALKING && sender->stage != SV_PEER_TALKING))
		return false;
	if (!group->is_group || sender == group->host)
		return sender == group->host || sv_call_peer_count(endpoint) == 1;
	return group->is_hosting && sender->stage == SV_PEER_TALKING &&
	       talking_count(endpoint) == 1 && memcmp(sender->key.call, ours, SV_X25519_BYTES) < 0;
}

static const struct sv_member *listed(const struct sv_roster *roster,
                                      const struct sv_call_peer *peer)
{
	for (size_t i = 0; i < roster->count; i++) {
		const struct sv_member *member = &roster->members[i];

		if (member->number == peer->member.number &&
		    (!peer->has_key || !memcmp(member->call_key, peer->key.call, SV_X25519_BYTES)))
			return member;
	}
	return NULL;
}

static struct sv_call_peer *with_number(const struct svoice *endpoint, uint32_t number)
{
	struct sv_call_peer *peer = endpoint->peers;

	while (peer && peer->member.number != number)
		peer = peer->next;
	return peer;
}

static bool is_welcome(const struct svoice *endpoint, const struct sv_call_peer *peer)
{
	return sv_answer_takes_member(endpoint->call.is_unattended,
	                              sv_saved_peers_answer_anyone(&endpoint->saved),
	                              sv_saved_peers_standing(&endpoint->saved, peer->key.call));
}

/* Of two members, the one with the lower key dials. */
static void enlist(struct svoice *endpoint, const struct sv_member *member, sv_time dial_at)
{
	const uint8_t *ours = endpoint->settings.identity->public_key.call;
	struct sv_call_peer *peer = member->number ? with_number(endpoint, member->number) : NULL;
	bool has_key = !sodium_is_zero(member->call_key, sizeof member->call_key);
	int order = memcmp(ours, member->call_key, sizeof member->call_key);

	if (!peer && (!member->number || !order || sv_peer_with_key(endpoint, member->call_key) ||
	              !(peer = sv_peer_new(endpoint, SV_PEER_LISTED))))
		return;
	bool has_just_joined = member->has_joined && !peer->member.has_joined;

	peer->member = *member;
	if (peer->stage != SV_PEER_LISTED)
		return;
	snprintf(peer->shown.label, sizeof peer->shown.label, "%s", member->name);
	peer->shown.path = SVOICE_PATH_HOST;
	peer->has_key = has_key;
	memcpy(peer->key.call, member->call_key, sizeof peer->key.call);
	if (has_key)
		(void)!sv_peer_identify(endpoint, peer);
	peer->shown.trust = SVOICE_TRUST_INTRODUCED; /* even a saved key is only the host's word */
	if (has_just_joined && has_key && order < 0)
		peer->due_at = dial_at;
}

static struct sv_call_peer *next_unlisted(const struct svoice *endpoint)
{
	const struct sv_group *group = &endpoint->call.group;

	for (struct sv_call_peer *peer = endpoint->peers; peer; peer = peer->next)
		if (sv_peer_is_in_call(peer) && peer != group->host &&
		    !listed(&group->roster, peer))
			return peer;
	return NULL;
}

void sv_group_take_roster(struct svoice *endpoint, struct sv_call_peer *sender)
{
	struct sv_group *group = &endpoint->call.group;
	struct sv_ending unlisted = { .reason = SVOICE_PEER_HUNG_UP, .told = SV_END_HUNG_UP };

	sender->has_roster = false;
	if (!may_host_us(endpoint, sender) || endpoint->call.is_hanging_up)
		return;
	follow(endpoint, sender);
	group->roster = sender->roster;
	set_route(group);
	for (struct sv_call_peer *peer; (peer = next_unlisted(endpoint));)
		sv_call_drop(endpoint, peer, &unlisted);
	for (size_t i = 0; i < group->roster.count; i++)
		enlist(endpoint, &group->roster.members[i], 0);
	sv_group_announce(endpoint);
	endpoint->report_at = 0;
}

static void dial_member(struct svoice *endpoint, struct sv_call_peer *peer, sv_time now)
{
	const struct sv_peer *saved = sv_peers_find_key(&endpoint->saved.list, &peer->key);
	struct sv_fingerprint fingerprint = sv_fingerprint_of(peer->key.call);
	struct sv_path path = path_through_host(peer->member.number);
	struct sv_dial dial = { .peer = saved ? &saved->key : NULL,
		                .fingerprint = &fingerprint,
		                .terms = sv_call_preferences(endpoint),
		                .patience = LINK_PATIENCE };

	peer->due_at = SV_NEVER;
	if (!is_welcome(endpoint, peer))
		return;
	dial.terms.suite = endpoint->call.terms.suite;
	dial.terms.is_group = true;
	if (sv_bucket_take(&endpoint->call.group.links, link_rate, now))
		peer->connection = sv_channel_dial(endpoint->channel, &dial, now);
	if (peer->connection == SV_NO_CONNECTION) {
		peer->due_at = now + RELINK_DELAY;
		return;
	}
	peer->stage = SV_PEER_DIALLING;
	peer->began_at = now;
	sv_channel_add_path(endpoint->channel, peer->connection, &path, now);
}

bool sv_group_take_link(struct svoice *endpoint, struct sv_call_peer *caller)
{
	struct sv_call_peer *peer = sv_peer_with_key(endpoint, caller->key.call);

	if (endpoint->call.state != SVOICE_TALKING || endpoint->call.is_hanging_up || !peer ||
	    peer->stage != SV_PEER_LISTED || !peer->member.has_joined)
		return false;
	caller->member = peer->member;
	memcpy(caller->shown.label, peer->shown.label, sizeof caller->shown.label);
	if (!is_welcome(endpoint, peer) || !sv_peer_identify(endpoint, caller) ||
	    !sv_group_can_take(caller)) {
		sv_peer_disconnect(endpoint, caller, SV_END_REJECTED);
		sv_peer_free(endpoint, caller);
		return true;
	}
	caller->shown.id = peer->shown.id;
	caller->stage = SV_PEER_RINGING;
	sv_peer_free(endpoint, peer);
	sv_call_disclose_recording(endpoint, caller);
	sv_channel_answer(endpoint->channel, caller->connection);
	return true;
}

/* ---- Either ---- */

void sv_group_take_answer(struct svoice *endpoint, struct sv_call_peer *peer)
{
	const struct sv_group *group = &endpoint->call.group;
	struct sv_path direct;

	/* Both ends try the address at which the host hears the other, which opens most NATs. */
	if (peer->member.address.port &&
	    sv_paths_direct(endpoint->paths, &peer->member.address, &direct))
		sv_channel_add_path(endpoint->channel, peer->connection, &direct, sv_now());
	if (!group->is_group && peer->terms.is_group && !peer->shown.is_incoming)
		follow(endpoint, peer); /* it is a room */
	else if (group->is_hosting || (!group->is_group && talking_count(endpoint) > 1))
		start_hosting(endpoint);
}

void sv_group_take_move(struct svoice *endpoint, const struct sv_call_peer *peer)
{
	if (peer == endpoint->call.group.host)
		set_route(&endpoint->call.group);
}

void sv_group_take_departure(struct svoice *endpoint, const struct sv_call_peer *peer,
                             enum sv_end_reason reason)
{
	const struct sv_member *member = listed(&endpoint->call.group.roster, peer);
	bool is_lost = reason == SV_END_TIMED_OUT || reason == SV_END_NOT_HEARD ||
	               reason == SV_END_UNREACHABLE;

	/* One who has not hung up is still in the host's call, and so stays listed. */
	if (member && reason != SV_END_HUNG_UP && reason != SV_END_PEER_HUNG_UP)
		enlist(endpoint, member, is_lost ? sv_now() + RELINK_DELAY : SV_NEVER);
	sv_group_take_change(endpoint);
}

bool sv_group_has_lost(const struct svoice *endpoint, const struct sv_call_peer *peer)
{
	return !endpoint->call.group.host && peer->member.number &&
	       (peer->stage != SV_PEER_TALKING || peer->path.kind == SV_PATH_HOST);
}

sv_time sv_group_tick(struct svoice *endpoint, sv_time now)
{
	struct sv_group *group = &endpoint->call.group;
	bool can_link = endpoint->call.state == SVOICE_TALKING && !endpoint->call.is_hanging_up;
	sv_time due = SV_NEVER;

	if (!group->is_group || endpoint->call.is_hanging_up)
		return SV_NEVER;
	for (struct sv_call_peer *peer = endpoint->peers; peer;) {
		if (sv_group_has_lost(endpoint, peer)) {
			sv_call_drop_for(endpoint, peer, SV_END_HUNG_UP);
			peer = endpoint->peers;
			continue;
		}
		if (peer->stage == SV_PEER_LISTED && can_link && now >= peer->due_at)
			dial_member(endpoint, peer, now);
		if (peer->stage == SV_PEER_LISTED && can_link)
			due = SV_MIN(due, peer->due_at);
		peer = peer->next;
	}
	send_rosters(endpoint);
	if (sv_group_is_member(group) && !group->host && sv_call_peer_count(endpoint) == 1) {
		sv_group_end(endpoint); /* a call of two again, to which either may add */
		for (struct sv_call_peer *peer = endpoint->peers; peer; peer = peer->next)
			peer->member = (struct sv_member){ .number = 0 };
	}
	return due;
}

/* ---- Forwarding ---- */

static int send_wrapped(struct svoice *endpoint, const struct sv_path *path,
                        const struct sv_wrapper *wrapper)
{
	uint8_t bytes[SV_DATAGRAM_MAX];
	struct sv_writer out = sv_writer_of(bytes, sizeof bytes);

	sv_wrapper_write(&out, wrapper);
	return out.failed ? EMSGSIZE : sv_paths_send(endpoint->paths, path, bytes, out.len);
}

int sv_group_send(struct svoice *endpoint, const struct sv_path *to, const uint8_t *bytes,
                  size_t len)
{
	struct route route = get_route(&endpoint->call.group);
	struct sv_wrapper wrapper = { .type = SV_WRAPPER_TO_HOST, .datagram = bytes, .len = len };

	memcpy(&wrapper.member, to->remote.ip, sizeof wrapper.member);
	memcpy(wrapper.token, route.token, sizeof wrapper.token);
	return send_wrapped(endpoint, &route.path, &wrapper);
}

static bool forward(struct svoice *endpoint, struct sv_wrapper wrapper)
{
	const struct sv_call_peer *from = NULL, *to = NULL;

	for (const struct sv_call_peer *peer = endpoint->peers; peer; peer = peer->next) {
		if (peer->stage != SV_PEER_TALKING)
			continue;
		if (sodium_memcmp(peer->token, wrapper.token, sizeof wrapper.token) == 0)
			from = peer;
		else if (number_of(peer) == wrapper.member)
			to = peer;
	}
	if (!from || !to)
		return from != NULL; /* one who has just left */
	wrapper.type = SV_WRAPPER_FROM_HOST;
	wrapper.member = number_of(from);
	memcpy(wrapper.token, to->token, sizeof wrapper.token);
	send_wrapped(endpoint, &to->path, &wrapper);
	return true;
}

static bool unwrap(struct svoice *endpoint, const struct sv_wrapper *wrapper)
{
	const struct sv_group *group = &endpoint->call.group;
	struct sv_path path = path_through_host(wrapper->member);

	if (!group->host ||
	    sodium_memcmp(group->roster.token, wrapper->token, sizeof wrapper->token) != 0)
		return false;
	sv_channel_receive(endpoint->channel, wrapper->datagram, wrapper->len, &path,
	                   endpoint->received_at);
	return true;
}

bool sv_group_receive(struct svoice *endpoint, const uint8_t *bytes, size_t len)
{
	struct sv_wrapper wrapper;

	if (!sv_wrapper_read(&wrapper, bytes, len))
		return false;
	bool is_taken = wrapper.type == SV_WRAPPER_FROM_HOST
	                        ? unwrap(endpoint, &wrapper)
	                        : endpoint->call.group.is_hosting && forward(endpoint, wrapper);

	endpoint->stray_wrappers += !is_taken;
	return true;
}
