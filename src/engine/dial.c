#include "engine/dial.h"

#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "engine/endpoint.h"

#define DIAL_PATIENCE (20 * SV_SECOND)
/* An address that cannot be used is told of first, rather than a missing device. */
#define FIRST_PATH_PATIENCE SV_SECOND

/* ---- Targets ---- */

static bool take_key(struct sv_target *target, const char *text, const struct sv_peers *saved,
                     struct sv_error *err)
{
	if (!sv_public_key_parse(&target->peer.key, text, "the target", err))
		return false;
	const struct sv_peer *known = sv_peers_find_key(saved, &target->peer.key);

	if (known)
		target->peer = *known;
	return target->has_key = true;
}

/* With `must_be_saved` false, a name that is not found is taken for a host's. */
static bool take_name(struct sv_target *target, const char *name, bool must_be_saved,
                      const struct sv_peers *saved, struct sv_error *err)
{
	const struct sv_peer *peer = sv_peers_find_name(saved, name);
	const struct sv_peers_problem *problem = sv_peers_find_problem(saved, name);

	if (peer) {
		target->peer = *peer;
		/* Another of this person's names may hold the pin. */
		target->peer.key = sv_peers_find_key(saved, &peer->key)->key;
		return target->has_key = true;
	}
	if (strncasecmp(name, SV_PUBLIC_KEY_PREFIX, strlen(SV_PUBLIC_KEY_PREFIX)) == 0 &&
	    strlen(name) > SV_PEER_ADDRESS_SIZE)
		return take_key(target, name, saved, err);
	if (problem)
		return sv_fail(err, SV_EXIT_FAILURE, "mend that line, or remove the peer",
		               "cannot check the key of %s: line %zu of %s cannot be read", name,
		               problem->line, saved->path);
	return !must_be_saved ||
	       sv_fail(err, SV_EXIT_USAGE, "svoice peers lists them; or leave the name out",
	               "there is no saved peer named \"%.80s\"", name);
}

static bool take_invitation(struct sv_target *target, const char *code, struct sv_error *err)
{
	struct sv_fingerprint expected = sv_fingerprint_of(target->peer.key.call);

	target->is_invitation = true;
	if (sv_code_read(&target->invitation, code, err) != SV_CODE_GOOD)
		return false;
	if (target->invitation.is_reply)
		return sv_fail(err, SV_EXIT_USAGE,
		               "paste it into the svoice listen --invite that is waiting for it",
		               "that is a reply, not an invitation");
	if (target->has_key &&
	    memcmp(expected.bytes, target->invitation.fingerprint, sizeof expected.bytes) != 0)
		return sv_fail(
			err, SV_EXIT_AUTH, "someone else may have sent it; ask them by another way",
			"this invitation is NOT FROM %s: it has another key than the saved one",
			target->peer.name);
	return true;
}

static bool take_address(struct sv_target *target, const char *address, struct sv_error *err)
{
	target->is_address_given = true;
	return (size_t)snprintf(target->address, sizeof target->address, "%s", address) <
	               sizeof target->address ||
	       sv_fail(err, SV_EXIT_USAGE, "give HOST or HOST:PORT", "that address is too long");
}

bool sv_target_parse(struct sv_target *target, const char *text, const struct sv_peers *saved,
                     struct sv_error *err)
{
	const char *at = sv_peers_find_name(saved, text) ? NULL : strrchr(text, '@');
	const char *place = at ? at + 1 : text;
	char *name = strndup(text, at ? (size_t)(at - text) : strlen(text));

	memset(target, 0, sizeof *target);
	bool ok = name ? take_name(target, name, at != NULL, saved, err) : sv_fail_memory(err);

	free(name);
	if (!ok)
		return false;
	if (target->has_key && !at) {
		memcpy(target->address, target->peer.address, sizeof target->address);
		return true;
	}
	return sv_code_is_meant(place) ? take_invitation(target, place, err)
	                               : take_address(target, place, err);
}

/* ---- Dialling ---- */

static bool add_target(struct svoice *endpoint, const char *text, struct sv_error *err)
{
	char *copy = strdup(text);
	struct sv_call_peer *peer = copy ? sv_peer_new(endpoint, SV_PEER_RESOLVING) : NULL;

	if (!peer) {
		free(copy);
		return sv_fail_memory(err);
	}
	peer->target_text = copy;
	peer->ticket = sv_saved_peers_refresh(&endpoint->saved);
	return true;
}

void sv_dial_start_call(struct svoice *endpoint, const char *targets, size_t count)
{
	struct sv_error problem;
	bool ok = (!endpoint->call.id && !endpoint->invitation.id) ||
	          sv_fail(&problem, SV_EXIT_USAGE, "hang up first, or add them to it",
	                  "there is a call already");

	if (!ok || !add_target(endpoint, targets, &problem)) {
		sv_report_problem(endpoint, SVOICE_EVENT_ERROR, &problem);
		return;
	}
	sv_call_begin(endpoint, false);
	for (size_t i = 1; ok && i < count; i++)
		ok = add_target(endpoint, targets += strlen(targets) + 1, &problem);
	if (!ok || (count > 1 && !sv_group_host(endpoint, &problem)))
		sv_call_fail(endpoint, &problem);
}

void sv_dial_add(struct svoice *endpoint, const char *target)
{
	const struct sv_call *call = &endpoint->call;
	struct sv_error problem;

	if (call->state != SVOICE_TALKING || call->is_hanging_up)
		sv_error_set(&problem, SV_EXIT_USAGE, "add someone once the call is answered",
		             "there is no call to add to");
	else if (sv_call_peer_count(endpoint) >= SVOICE_PEERS_MAX)
		sv_error_set(&problem, SV_EXIT_USAGE, "remove someone first",
		             "the call is full: it has eight people");
	else if (sv_group_can_host(endpoint, &problem) && add_target(endpoint, target, &problem))
		return;
	sv_report_problem(endpoint, SVOICE_EVENT_ERROR, &problem);
}

/* Before anyone has been dialled, one bad target ends the call, so that a slip rings nobody. */
static void give_up(struct svoice *endpoint, struct sv_call_peer *peer, const struct sv_error *why)
{
	struct sv_ending ending = sv_ending_by_failure(why);

	if (endpoint->call.state == SVOICE_TALKING)
		sv_call_drop(endpoint, peer, &ending);
	else
		sv_call_fail(endpoint, why);
}

static bool resolve(struct svoice *endpoint, struct sv_call_peer *peer, struct sv_error *err)
{
	const struct sv_saved_peers *saved = &endpoint->saved;
	struct sv_target *target = &peer->target;
	bool is_group = sv_call_peer_count(endpoint) > 1;

	snprintf(peer->shown.label, sizeof peer->shown.label, "%.80s", peer->target_text);
	if (saved->problem.status != SV_EXIT_OK)
		return *err = saved->problem, false;
	if (!sv_target_parse(target, peer->target_text, &saved->list, err))
		return false;
	snprintf(peer->shown.label, sizeof peer->shown.label, "%s",
	         *target->peer.name      ? target->peer.name
	         : target->is_invitation ? "the inviter"
	                                 : target->address);
	if (target->is_invitation && is_group)
		return sv_fail(err, SV_EXIT_USAGE, "call the invitation alone, then add the others",
		               "an invitation is for a call of two");
	if (target->has_key && sv_peer_with_key(endpoint, target->peer.key.call))
		return sv_fail(err, SV_EXIT_USAGE, "", "%s is in the call already",
		               peer->shown.label);
	peer->stage = SV_PEER_RESOLVED;
	peer->due_at = target->is_invitation ? 0 : sv_now() + FIRST_PATH_PATIENCE;
	return target->is_invitation ||
	       sv_paths_find(endpoint->paths, sv_peer_search(endpoint, peer),
	                     target->is_address_given ? target->address : NULL,
	                     target->has_key ? &target->peer : NULL, err);
}

static bool dial(struct svoice *endpoint, struct sv_call_peer *peer,
                 const struct sv_fingerprint *fingerprint, struct sv_error *err)
{
	struct sv_dial dial = { .peer = peer->target.has_key ? &peer->target.peer.key : NULL,
		                .fingerprint = fingerprint,
		                .terms = sv_call_preferences(endpoint),
		                .patience = DIAL_PATIENCE };

	dial.terms.is_group = endpoint->call.group.is_group;
	peer->began_at = sv_now();
	peer->connection = sv_channel_dial(endpoint->channel, &dial, peer->began_at);
	if (peer->connection == SV_NO_CONNECTION)
		return sv_fail_memory(err);
	for (size_t i = 0; i < peer->found_count; i++)
		sv_channel_add_path(endpoint->channel, peer->connection, &peer->found[i],
		                    peer->began_at);
	peer->stage = SV_PEER_DIALLING;
	sv_report_peer(endpoint, SVOICE_EVENT_CALLING, &peer->shown);
	return true;
}

static bool start(struct svoice *endpoint, struct sv_call_peer *peer, struct sv_error *err)
{
	const struct sv_target *target = &peer->target;
	uint64_t search = sv_peer_search(endpoint, peer);

	if (target->is_invitation) {
		peer->stage = SV_PEER_MEETING;
		return sv_paths_accept(endpoint->paths, search, &target->invitation,
		                       !sv_settings_has(&endpoint->settings, SVOICE_UNATTENDED),
		                       err);
	}
	return (endpoint->call.state != SVOICE_TALKING || sv_group_host(endpoint, err)) &&
	       dial(endpoint, peer, NULL, err);
}

void sv_dial_found(struct svoice *endpoint, struct sv_call_peer *peer, const struct sv_path *path)
{
	if (peer->connection != SV_NO_CONNECTION) {
		sv_channel_add_path(endpoint->channel, peer->connection, path, sv_now());
	} else if (peer->found_count < SV_COUNT(peer->found)) {
		peer->found[peer->found_count++] = *path;
		peer->due_at = 0;
		endpoint->has_changed = true;
	}
}

void sv_dial_met(struct svoice *endpoint, struct sv_call_peer *peer, const struct sv_path *path,
                 const struct sv_fingerprint *inviter)
{
	struct sv_error failure;

	sv_peer_set_path(peer, path);
	sv_report_peer(endpoint, SVOICE_EVENT_PATH, &peer->shown);
	sv_dial_found(endpoint, peer, path);
	if (!dial(endpoint, peer, inviter, &failure))
		give_up(endpoint, peer, &failure);
}

void sv_dial_failed(struct svoice *endpoint, struct sv_call_peer *peer, const struct sv_error *why)
{
	const struct sv_target *target = &peer->target;
	struct sv_ending ending = { why->status == SV_EXIT_NETWORK ? SVOICE_UNREACHABLE
		                                                   : SVOICE_FAILED,
		                    SV_END_UNREACHABLE, *why };

	if (peer->has_key)
		return;
	if (why->status == SV_EXIT_NETWORK && !target->has_key && !target->is_invitation &&
	    !strpbrk(target->address, ".:"))
		sv_error_set(&ending.error, why->status,
		             "svoice peers lists the saved names; or use an IP address",
		             "\"%s\" is neither a saved peer nor a host that can be found",
		             target->address);
	sv_call_drop(endpoint, peer, &ending);
}

static struct sv_call_peer *next_ready(struct svoice *endpoint)
{
	bool has_devices = sv_media_voice(&endpoint->media) != NULL;

	for (struct sv_call_peer *peer = endpoint->peers; peer; peer = peer->next)
		if ((peer->stage == SV_PEER_RESOLVING &&
		     sv_saved_peers_is_served(&endpoint->saved, peer->ticket)) ||
		    (peer->stage == SV_PEER_RESOLVED && has_devices))
			return peer;
	return NULL;
}

sv_time sv_dial_tick(struct svoice *endpoint, sv_time now)
{
	struct sv_error failure;
	sv_time due = SV_NEVER;

	for (struct sv_call_peer *peer; (peer = next_ready(endpoint)); endpoint->has_changed = true)
		if (!(peer->stage == SV_PEER_RESOLVING ? resolve : start)(endpoint, peer, &failure))
			give_up(endpoint, peer, &failure);
	for (const struct sv_call_peer *peer = endpoint->peers; peer; peer = peer->next)
		if (peer->stage == SV_PEER_RESOLVED &&
		    endpoint->media.wanted_call != endpoint->call.id)
			due = SV_MIN(due, peer->due_at);
	if (due > now)
		return due;
	sv_media_want(&endpoint->media, endpoint->call.id);
	return now;
}
