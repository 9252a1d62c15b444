#include "engine/incoming.h"

#include <stdio.h>

#include "engine/endpoint.h"

#define SCREENING_PATIENCE (8 * SV_SECOND)
#define INVITED_PATIENCE (20 * SV_SECOND)

/* ---- An invitation ---- */

bool sv_incoming_invite(struct svoice *endpoint, struct sv_error *err)
{
	endpoint->invitation =
		(struct sv_invitation){ ++endpoint->last_id, .give_up_at = SV_NEVER };
	return sv_paths_invite(endpoint->paths, endpoint->invitation.id, err);
}

void sv_incoming_take_reply(struct svoice *endpoint, const char *code)
{
	const struct sv_invitation *invitation = &endpoint->invitation;
	struct sv_error problem;
	struct sv_code reply;

	if (!invitation->id || invitation->has_met)
		sv_error_set(&problem, SV_EXIT_USAGE, "make a new one with svoice listen --invite",
		             invitation->has_met
		                     ? "the invitation has been used: it is good for one call"
		                     : "there is no open invitation to reply to");
	else if (sv_code_read(&reply, code, &problem) == SV_CODE_GOOD &&
	         sv_paths_take_reply(endpoint->paths, invitation->id, &reply, &problem)) {
		sv_report_peer(endpoint, SVOICE_EVENT_REPLY_TAKEN, NULL);
		return;
	}
	sv_report_problem(endpoint, SVOICE_EVENT_ERROR, &problem);
}

void sv_incoming_met(struct svoice *endpoint, const struct sv_path *path,
                     const struct sv_fingerprint *caller)
{
	struct sv_call_peer awaited = { .shown = sv_report_unknown_peer() };

	endpoint->invitation.has_met = endpoint->takes_calls = true;
	endpoint->invitation.caller = *caller;
	endpoint->invitation.give_up_at = sv_now() + INVITED_PATIENCE;
	sv_endpoint_update_listening(endpoint);
	sv_peer_set_path(&awaited, path);
	sv_report_peer(endpoint, SVOICE_EVENT_PATH, &awaited.shown);
}

void sv_incoming_end_invitation(struct svoice *endpoint, const struct sv_error *why)
{
	struct svoice_peer nobody = sv_report_unknown_peer();
	struct sv_ending ending = { .reason = SVOICE_HUNG_UP };

	if (!endpoint->invitation.id)
		return;
	if (why)
		ending = sv_ending_by_failure(why);
	sv_paths_forget(endpoint->paths, endpoint->invitation.id);
	endpoint->invitation.id = 0;
	endpoint->takes_calls = false;
	sv_endpoint_update_listening(endpoint);
	sv_report_ending(endpoint, SVOICE_EVENT_ENDED, &nobody, &ending);
}

/* ---- Refusing ---- */

static void report_refusal(struct svoice *endpoint, const struct svoice_peer *caller,
                           const struct sv_event *event)
{
	struct sv_ending ending = sv_ending_of_refusal(event);
	struct sv_error failure;

	sv_report_ending(endpoint, SVOICE_EVENT_TURNED_AWAY, caller, &ending);
	sv_error_set(&failure, ending.error.status, ending.error.remedy,
	             "the caller was turned away: %s",
	             event->reason == SV_END_WRONG_KEY ? "it has another key than the code names"
	                                               : ending.error.cause);
	if (endpoint->invitation.has_met)
		sv_incoming_end_invitation(endpoint, &failure);
}

/* The channel has refused it, so its key is only a claim, and it is not called verified. */
static void on_turned_away(struct svoice *endpoint, const struct sv_event *event)
{
	const struct sv_peers *list = &endpoint->saved.list;
	struct sv_call_peer caller = { .shown = sv_report_unknown_peer() };
	static const struct sv_fingerprint none;

	sv_peer_set_path(&caller, &event->path);
	caller.shown.is_incoming = true;
	if (!sv_fingerprint_equal(&event->fingerprint, &none))
		sv_fingerprint_text(caller.shown.fingerprint, &event->fingerprint);
	for (size_t i = 0; i < list->count && *caller.shown.fingerprint; i++) {
		struct sv_fingerprint saved = sv_fingerprint_of(list->peers[i].key.call);

		if (sv_fingerprint_equal(&saved, &event->fingerprint))
			snprintf(caller.shown.label, sizeof caller.shown.label, "%s",
			         list->peers[i].name);
	}
	report_refusal(endpoint, &caller.shown, event);
}

static void dismiss(struct svoice *endpoint, struct sv_call_peer *caller, enum sv_end_reason told)
{
	sv_peer_disconnect(endpoint, caller, told);
	sv_peer_free(endpoint, caller);
}

static void refuse(struct svoice *endpoint, struct sv_call_peer *caller, enum sv_end_reason reason)
{
	struct svoice_peer shown = caller->shown;
	struct sv_event refusal = { .reason = reason,
		                    .protocol = shown.protocol,
		                    .suite = caller->terms.suite };

	/* Of the reasons that protocol 1 can give, only this one advises a newer svoice. */
	dismiss(endpoint, caller, reason == SV_END_OTHER_VERSION ? SV_END_REFUSED_TERMS : reason);
	report_refusal(endpoint, &shown, &refusal);
}

/* ---- Screening ---- */

static void on_incoming(struct svoice *endpoint, const struct sv_event *event)
{
	struct sv_call_peer *caller = sv_peer_new(endpoint, SV_PEER_SCREENING);

	if (!caller) {
		sv_channel_hang_up(endpoint->channel, event->connection, SV_END_NO_MEMORY);
		return;
	}
	caller->connection = event->connection;
	caller->shown.is_incoming = true;
	caller->ticket = sv_saved_peers_refresh(&endpoint->saved);
	caller->due_at = caller->began_at + SCREENING_PATIENCE;
	sv_peer_take_proof(caller, event);
}

void sv_incoming_take_event(struct svoice *endpoint, const struct sv_event *event)
{
	(event->kind == SV_EVENT_INCOMING ? on_incoming : on_turned_away)(endpoint, event);
}

static enum sv_occupancy occupancy(const struct svoice *endpoint)
{
	const struct sv_call *call = &endpoint->call;

	if (!endpoint->takes_calls)
		return SV_LINE_CLOSED;
	if (!call->id || call->is_hanging_up)
		return SV_LINE_FREE;
	return call->state == SVOICE_TALKING ? SV_LINE_TALKING
	       : call->is_incoming           ? SV_LINE_RINGING
	                                     : SV_LINE_DIALLING;
}

static struct sv_call_peer *ringing_stranger(const struct svoice *endpoint)
{
	struct sv_call_peer *peer = endpoint->peers;

	while (peer && !(peer->shown.needs_answer &&
	                 sv_saved_peers_standing(&endpoint->saved, peer->key.call) == SV_STRANGER))
		peer = peer->next;
	return peer;
}

static struct sv_callee describe_callee(struct svoice *endpoint, const struct sv_call_peer *caller,
                                        sv_time now)
{
	struct sv_callee callee = {
		/* Pasting a reply is consent. */
		.answers_anyone =
			sv_saved_peers_answer_anyone(&endpoint->saved) ||
			(endpoint->role == SV_ROLE_INVITER && !endpoint->saved.auto_answer),
		.is_room = sv_settings_has(&endpoint->settings, SVOICE_GROUP) &&
		           !sv_group_is_member(&endpoint->call.group),
		.occupancy = occupancy(endpoint),
		.has_ringing_stranger = ringing_stranger(endpoint) != NULL,
		.silent_for = SV_NEVER,
		.can_group = true,
		.same_key_silent_for = -1,
	};

	for (const struct sv_call_peer *peer = endpoint->peers; peer; peer = peer->next) {
		if (!sv_peer_is_in_call(peer))
			continue;
		callee.peer_count++;
		if (!peer->has_key || peer->connection == SV_NO_CONNECTION)
			continue;
		sv_time heard = sv_channel_info(endpoint->channel, peer->connection).last_heard;
		sv_time silence = SV_MAX(now - heard, 0);
		enum sv_standing standing =
			sv_saved_peers_standing(&endpoint->saved, peer->key.call);

		callee.standing = SV_MAX(callee.standing, standing);
		callee.silent_for = SV_MIN(callee.silent_for, silence);
		callee.can_group &= sv_group_can_take(peer);
		if (sv_public_key_same_person(&peer->key, &caller->key))
			callee.same_key_silent_for = silence;
	}
	return callee;
}

static struct sv_caller describe_caller(const struct svoice *endpoint,
                                        const struct sv_call_peer *caller)
{
	struct sv_fingerprint fingerprint = sv_fingerprint_of(caller->key.call);

	return (struct sv_caller){
		.standing = sv_saved_peers_standing(&endpoint->saved, caller->key.call),
		.is_expected = endpoint->role != SV_ROLE_INVITER ||
		               sv_fingerprint_equal(&fingerprint, &endpoint->invitation.caller),
		.can_group = sv_group_can_take(caller),
		.brings_group = caller->terms.is_group,
	};
}

static void admit_to_new_call(struct svoice *endpoint, struct sv_call_peer *caller,
                              const struct sv_callee *callee)
{
	if (endpoint->call.id)
		sv_call_abandon(endpoint, callee->occupancy == SV_LINE_FREE      ? SV_END_HUNG_UP
		                          : callee->occupancy == SV_LINE_RINGING ? SV_END_BUSY
		                                                                 : SV_END_REPLACED);
	if (!endpoint->takes_calls) { /* that was its one call */
		refuse(endpoint, caller, SV_END_BUSY);
		return;
	}
	sv_call_begin(endpoint, true);
	sv_media_want(&endpoint->media, endpoint->call.id);
	caller->stage = SV_PEER_ADMITTED;
	caller->search = endpoint->invitation.id;
	caller->target.is_invitation = endpoint->invitation.id != 0;
	endpoint->invitation.id = 0;
	if (caller->has_roster)
		sv_group_take_roster(endpoint, caller);
}

static void admit_to_room(struct svoice *endpoint, struct sv_call_peer *caller)
{
	struct sv_call_peer *before_restart = sv_peer_with_key(endpoint, caller->key.call);
	const struct sv_call *call = &endpoint->call;

	if (call->state == SVOICE_TALKING && call->terms.music == SV_MUSIC_AGREED &&
	    caller->terms.music != SV_MUSIC_AGREED) {
		refuse(endpoint, caller, SV_END_REFUSED_TERMS);
		return;
	}
	if (!before_restart && sv_call_peer_count(endpoint) == SVOICE_PEERS_MAX)
		sv_call_drop_for(endpoint, ringing_stranger(endpoint), SV_END_FULL);
	caller->stage = SV_PEER_ADMITTED;
	if (before_restart)
		sv_call_drop_for(endpoint, before_restart, SV_END_REPLACED);
}

static void screen(struct svoice *endpoint, struct sv_call_peer *caller, sv_time now)
{
	struct sv_callee callee = describe_callee(endpoint, caller, now);
	struct sv_caller facts = describe_caller(endpoint, caller);
	enum sv_admission admission = sv_answer_admit(&callee, &facts);

	caller->is_answered_unasked = sv_answer_is_automatic(&callee, &facts);
	if (!sv_peer_identify(endpoint, caller)) {
		caller->shown.trust = SVOICE_TRUST_NEW;
		snprintf(caller->shown.label, sizeof caller->shown.label, "%s", caller->shown.name);
		caller->shown.name[0] = '\0';
		refuse(endpoint, caller, SV_END_WRONG_KEY);
	} else if (admission == SV_ADMIT_NEW_CALL) {
		admit_to_new_call(endpoint, caller, &callee);
	} else if (admission == SV_ADMIT_TO_ROOM) {
		admit_to_room(endpoint, caller);
	} else if (admission == SV_REFUSE_CANNOT_GROUP) {
		refuse(endpoint, caller,
		       caller->shown.protocol == 1 ? SV_END_OTHER_VERSION : SV_END_REFUSED_SUITE);
	} else {
		refuse(endpoint, caller,
		       admission == SV_REFUSE_FULL         ? SV_END_FULL
		       : admission == SV_REFUSE_UNEXPECTED ? SV_END_WRONG_KEY
		                                           : SV_END_BUSY);
	}
}

static void ring(struct svoice *endpoint, struct sv_call_peer *caller)
{
	sv_call_disclose_recording(endpoint, caller);
	caller->shown.needs_answer = !caller->is_answered_unasked;
	sv_call_ring(endpoint, caller);
	(caller->is_answered_unasked ? sv_channel_answer : sv_channel_ring)(endpoint->channel,
	                                                                    caller->connection);
}

void sv_incoming_answer(struct svoice *endpoint, struct sv_call_peer *peer)
{
	if (!peer || !peer->shown.needs_answer)
		return;
	peer->shown.needs_answer = false;
	sv_channel_answer(endpoint->channel, peer->connection);
}

/* Returns whether it did anything, which may have changed the list of peers. */
static bool advance(struct svoice *endpoint, struct sv_call_peer *peer, sv_time now)
{
	bool is_screening = peer->stage == SV_PEER_SCREENING;
	bool awaits_roster =
		peer->path.kind != SV_PATH_HOST && peer->terms.is_group && !peer->has_roster;

	if (peer->stage == SV_PEER_ADMITTED && sv_media_voice(&endpoint->media))
		ring(endpoint, peer);
	else if (is_screening && now >= peer->due_at)
		dismiss(endpoint, peer, SV_END_REJECTED);
	else if (!is_screening || awaits_roster ||
	         !sv_saved_peers_is_served(&endpoint->saved, peer->ticket))
		return false;
	else if (peer->path.kind == SV_PATH_HOST)
		return sv_group_take_link(endpoint, peer);
	else
		screen(endpoint, peer, now);
	return true;
}

sv_time sv_incoming_tick(struct svoice *endpoint, sv_time now)
{
	const struct sv_invitation *invitation = &endpoint->invitation;
	struct sv_error failure;
	sv_time due = SV_NEVER;

	for (struct sv_call_peer *peer = endpoint->peers; peer;)
		peer = advance(endpoint, peer, now) ? endpoint->peers : peer->next;
	for (const struct sv_call_peer *peer = endpoint->peers; peer; peer = peer->next)
		if (peer->stage == SV_PEER_SCREENING)
			due = SV_MIN(due, peer->due_at);
	if (invitation->id && now >= invitation->give_up_at) {
		sv_error_set(&failure, SV_EXIT_NETWORK, "start again with a new invitation",
		             "a path was found, but the invited caller did not ring");
		sv_incoming_end_invitation(endpoint, &failure);
	}
	return invitation->id ? SV_MIN(due, invitation->give_up_at) : due;
}
