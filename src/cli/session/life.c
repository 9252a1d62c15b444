#include "cli/session/life.h"

#include "cli/folder.h"
#include "cli/print.h"
#include "cli/session/announce.h"
#include "cli/session/controls.h"
#include "cli/session/ending.h"

/* Lets the codec's last samples, and the packets that protect them, leave before the hang-up. */
#define INPUT_TAIL (100 * SV_MS)

void sv_life_apply_mute(struct sv_session *session)
{
	if (session->voice)
		sv_voice_mute(session->voice,
		              session->call.is_muted || session->call.is_hanging_up);
}

void sv_life_hang_up(struct sv_session *session)
{
	session->call.is_hanging_up = true;
	sv_life_apply_mute(session);
	session->hang_up_at = SV_NEVER;
	sv_line_hang_up(session->line, session->call.number);
}

/* A listener that serves call after call outlives the failure of one. */
static void take_failure(struct sv_session *session, const struct sv_error *failure)
{
	if (session->plan.listens && !session->should_quit)
		sv_announce_problem(failure);
	else if (session->failure.status == SV_EXIT_OK)
		session->failure = *failure;
}

static void abandon_call(struct sv_session *session, const struct sv_error *failure)
{
	session->should_quit |= session->plan.serves_once;
	take_failure(session, failure);
	sv_life_hang_up(session);
}

static bool answers_by_itself(const char *names, const struct sv_peers *peers,
                              const struct sv_public_key *caller)
{
	char name[SV_LISTED_NAME_SIZE];

	if (!names || strcmp(names, SV_ANYONE) == 0)
		return names != NULL;
	while (*names) {
		const struct sv_peer *peer = sv_party_next_listed(peers, &names, name);

		if (peer && sv_public_key_same_person(&peer->key, caller))
			return true;
	}
	return false;
}

/* The list is read at every ring, so that a listener that runs for months sees it change. */
static void identify(struct sv_session *session, const struct sv_line_event *event)
{
	const struct sv_plan *plan = &session->plan;
	struct sv_peers peers;
	struct sv_error problem;

	if (!sv_folder_load_peers(&peers, &problem))
		sv_announce_problem(&problem);
	session->call.party =
		sv_party_identify(&peers, &event->peer, &event->what.path.remote, plan->dialled);
	session->is_auto_answered = answers_by_itself(plan->auto_answer, &peers, &event->peer);
	sv_peers_free(&peers);
}

static void on_ringing(struct sv_session *session, const struct sv_line_event *event)
{
	struct sv_call_state *call = &session->call;
	struct sv_error failure;

	session->give_up_at = SV_NEVER;
	*call = (struct sv_call_state){
		.stage = SV_CALL_STAGE_RINGING,
		.number = event->call,
		.is_incoming = session->plan.listens,
		.began_at = session->plan.listens ? event->at : call->began_at,
		.is_muted = call->is_muted,
		.is_hanging_up = call->is_hanging_up,
	};
	identify(session, event);
	sv_announce_ringing(call, call->is_incoming && !session->is_auto_answered);
	if (!(session->voice || sv_session_open_voice(session, &failure))) {
		sv_session_close_voice(session);
		abandon_call(session, &failure);
	} else if (session->should_quit) {
		sv_life_hang_up(session);
	} else if (session->is_auto_answered) {
		sv_line_answer(session->line, call->number);
	} else {
		sv_voice_play(session->voice, call->is_incoming ? SV_TONE_RING : SV_TONE_RINGBACK);
	}
}

static void on_answered(struct sv_session *session, const struct sv_line_event *event)
{
	const struct sv_plan *plan = &session->plan;
	struct sv_call_state *call = &session->call;
	struct sv_error failure;

	if (!session->voice) { /* the answer crossed our hang-up */
		sv_sender_free(event->what.sender);
		return;
	}
	call->stage = SV_CALL_STAGE_TALKING;
	call->connected_at = event->at;
	call->party.key = event->peer;
	call->terms = event->what.terms;
	call->is_hearing = call->is_heard = true;
	memcpy(call->words, event->words, sizeof call->words);
	if (session->settings.duration != SV_NEVER)
		session->hang_up_at = event->at + session->settings.duration;
	sv_life_apply_mute(session);
	sv_voice_play(session->voice, session->is_auto_answered ? SV_TONE_OPENED : SV_TONE_NONE);
	session->stream = sv_line_connect(session->line, session->voice, &event->what, &failure);
	if (!session->stream)
		abandon_call(session, &failure);
	sv_announce_connected(call, &session->settings.preferences);
	if (plan->should_save_address && session->settings.saves &&
	    !sv_folder_save_peer(&(struct sv_peer_change){ .name = plan->saved_name,
	                                                   .key = &call->party.key,
	                                                   .address = plan->dialled },
	                         &failure))
		sv_announce_problem(&failure);
}

static void update_figures(struct sv_session *session)
{
	struct sv_channel_stats *now = &session->call.network, *before = &session->counted_before;

	session->call.voice = sv_voice_status(session->voice);
	*now = sv_line_stats(session->line);
	session->call.round_trip = sv_line_round_trip(session->line);
	if (session->stream)
		session->call.stream = sv_line_stream_status(session->line, session->voice);
	now->voice_packets -= before->voice_packets;
	now->malformed -= before->malformed;
	now->stray -= before->stray;
	now->forged -= before->forged;
	now->replayed -= before->replayed;
	now->throttled -= before->throttled;
}

static void judge_ending(struct sv_session *session, const struct sv_event *ended)
{
	const struct sv_call_state *call = &session->call;
	const char *name = call->party.trust == SV_TRUST_VERIFIED ? call->party.name : NULL;
	struct sv_ending_context context = {
		.whom = call->is_incoming ? (name ? name : "the caller") : session->plan.whom,
		.saved_name = session->plan.saved_name,
		.preferences = &session->settings.preferences,
		.send_error = sv_line_send_error(session->line),
	};
	bool is_missed = call->is_incoming && call->stage == SV_CALL_STAGE_RINGING &&
	                 ended->reason != SV_END_HUNG_UP;
	struct sv_error failure;

	/* --once waits for a call that its user took or declined, not for a stranger's ring. */
	session->should_quit |= !call->is_incoming || session->plan.is_invited ||
	                        (session->plan.serves_once && !is_missed);
	if (is_missed)
		sv_say("Missed call.");
	else if (!sv_ending_explain(ended, &context, &failure))
		take_failure(session, &failure);
	else
		sv_say(ended->reason == SV_END_HUNG_UP ? "You hung up." : "The other end hung up.");
}

static void on_ended(struct sv_session *session, const struct sv_line_event *event)
{
	struct sv_call_state *call = &session->call;
	struct sv_json json;

	if (sv_announce_event(&json, "ended")) {
		sv_json_string(&json, "reason", sv_ending_name(event->what.reason));
		sv_json_end(&json);
	}
	judge_ending(session, &event->what);
	if (call->stage == SV_CALL_STAGE_TALKING) {
		call->ended_at = event->at;
		update_figures(session);
		session->counted_before = sv_line_stats(session->line);
		sv_voice_finish(session->voice);
		/* The last packet may have left only now. */
		if (session->stream)
			call->stream.packets =
				sv_line_stream_status(session->line, session->voice).packets;
		sv_announce_summary(call);
		/* Or one who is answered without asking could undo a mute by calling again. */
		call->is_muted = session->settings.starts_muted ||
		                 (call->is_muted && session->plan.auto_answer);
	}
	sv_session_close_voice(session);
	if (call->stage == SV_CALL_STAGE_TALKING)
		sv_media_rewind(&session->media);
	call->stage = SV_CALL_STAGE_IDLE;
	call->is_hanging_up = false;
	session->hang_up_at = SV_NEVER;
}

static void on_turned_away(struct sv_session *session, const struct sv_event *event)
{
	struct sv_ending_context context = { "the caller",
		                             .preferences = &session->settings.preferences };

	sv_announce_turned_away(event);
	if (session->plan.is_invited && session->call.stage == SV_CALL_STAGE_IDLE)
		session->should_quit = !sv_ending_explain(event, &context, &session->failure);
}

void sv_life_take_event(struct sv_session *session, const struct sv_line_event *event)
{
	struct sv_call_state *call = &session->call;

	switch (event->what.kind) {
	case SV_EVENT_RINGING:
		on_ringing(session, event);
		break;
	case SV_EVENT_ANSWERED:
		on_answered(session, event);
		break;
	case SV_EVENT_ENDED:
		on_ended(session, event);
		break;
	case SV_EVENT_MOVED:
		call->party.address = event->what.path.remote;
		sv_announce_moved(call);
		break;
	case SV_EVENT_FLOW:
		call->is_hearing = event->what.hearing;
		call->is_heard = event->what.heard;
		sv_announce_flow(call);
		break;
	case SV_EVENT_TURNED_AWAY:
		on_turned_away(session, &event->what);
		break;
	default:
		break;
	}
	/* No event withdraws the question: the rest of the name would then act as keys. */
	if (session->is_naming)
		sv_controls_ask_name(session);
}

static void tend_voice(struct sv_session *session, sv_time now)
{
	const struct sv_voice_config *devices = &session->settings.voice;
	struct sv_voice_news news = sv_voice_maintain(session->voice);
	struct sv_error failure;

	sv_announce_device("microphone", devices->capture, news.microphone);
	sv_announce_device("speaker", devices->playback, news.speaker);
	if (session->call.stage != SV_CALL_STAGE_TALKING)
		return;
	update_figures(session);
	switch (sv_media_tend(&session->media, &failure)) {
	case SV_MEDIA_INPUT_OVER:
		session->hang_up_at =
			SV_MIN(session->hang_up_at,
		               now + sv_voice_tick(&session->call.terms.format) + INPUT_TAIL);
		break;
	case SV_MEDIA_INPUT_FAILED:
		abandon_call(session, &failure);
		break;
	case SV_MEDIA_NO_NEWS:
		break;
	}
}

void sv_life_tend(struct sv_session *session)
{
	sv_time now = sv_now();

	if (session->voice)
		tend_voice(session, now);
	if (now >= session->hang_up_at)
		sv_life_hang_up(session);
	if (now >= session->give_up_at) {
		session->should_quit = true;
		sv_error_set(&session->failure, SV_EXIT_NETWORK,
		             "start again with a new invitation",
		             "a path was found, but the invited caller did not ring");
	}
}
