#include "engine/call.h"

#include <stdio.h>

#include "engine/endpoint.h"

/* Lets the codec's last samples, and the packets that protect them, leave before the hang-up. */
#define INPUT_TAIL (150 * SV_MS)
#define HANG_UP_PATIENCE (400 * SV_MS) /* for the packets that carry it */
#define SUMMARY_PATIENCE (2 * SV_SECOND)

void sv_call_begin(struct svoice *endpoint, bool is_incoming)
{
	struct sv_call *call = &endpoint->call;

	call->id = ++endpoint->last_id;
	call->state = is_incoming ? SVOICE_RINGING : SVOICE_DIALLING;
	call->is_incoming = is_incoming;
	call->since = sv_now();
	call->hang_up_at = SV_NEVER;
	endpoint->has_changed = true;
}

size_t sv_call_peer_count(const struct svoice *endpoint)
{
	size_t count = 0;

	for (const struct sv_call_peer *peer = endpoint->peers; peer; peer = peer->next)
		count += sv_peer_is_in_call(peer);
	return count;
}

struct sv_terms sv_call_preferences(const struct svoice *endpoint)
{
	const struct sv_call *call = &endpoint->call;
	struct sv_terms terms = endpoint->settings.preferences;
	bool can_grow = call->group.is_group || sv_settings_has(&endpoint->settings, SVOICE_GROUP);

	if (can_grow && call->state == SVOICE_TALKING && call->terms.music != SV_MUSIC_AGREED)
		terms.music_format = (struct sv_voice_format){ .frame_bytes = 0 };
	return terms;
}

void sv_call_apply_mute(struct svoice *endpoint)
{
	struct sv_voice *voice = sv_media_voice(&endpoint->media);

	if (voice)
		sv_voice_mute(voice, endpoint->is_muted || endpoint->call.is_hanging_up);
}

static void play(struct svoice *endpoint, enum sv_tone tone)
{
	struct sv_voice *voice = sv_media_voice(&endpoint->media);

	if (voice)
		sv_voice_play(voice, tone);
}

void sv_call_ring(struct svoice *endpoint, struct sv_call_peer *peer)
{
	struct sv_call *call = &endpoint->call;

	peer->stage = SV_PEER_RINGING;
	if (call->state != SVOICE_TALKING) {
		call->state = SVOICE_RINGING;
		if (!peer->is_answered_unasked)
			play(endpoint, peer->shown.is_incoming ? SV_TONE_RING : SV_TONE_RINGBACK);
	}
	sv_report_peer(endpoint, SVOICE_EVENT_RINGING, &peer->shown);
}

void sv_call_disclose_recording(struct svoice *endpoint, const struct sv_call_peer *peer)
{
	struct sv_error warning;

	if (!endpoint->settings.config.record_folder ||
	    sv_channel_send_message(endpoint->channel, peer->connection, SV_MESSAGE_RECORDING, "",
	                            0))
		return;
	sv_error_set(&warning, SV_EXIT_FAILURE, "tell them yourself",
	             "%s cannot be told that the call is recorded: their svoice is too old",
	             sv_peer_title(&peer->shown));
	sv_report_problem(endpoint, SVOICE_EVENT_WARNING, &warning);
}

/* ---- The answer ---- */

static const char *why_no_music(enum sv_music music, bool is_incoming)
{
	if (music == SV_MUSIC_SUITE)
		return "this cipher is too slow for music";
	if (music == SV_MUSIC_PROTOCOL_1)
		return "the other end's svoice is too old for music";
	return (music == SV_MUSIC_CALLER_ONLY) == is_incoming
	               ? "the other end asked for music, but this one did not"
	               : "the other end did not ask for music";
}

static void report_terms(struct svoice *endpoint, const struct sv_call_peer *peer)
{
	const struct sv_terms *terms = &peer->terms, *ours = &endpoint->settings.preferences;
	const struct sv_voice_format *asked =
		terms->music == SV_MUSIC_AGREED ? &ours->music_format : &ours->format;

	if (terms->music == SV_MUSIC_AGREED)
		sv_report_notice(endpoint,
		                 "Music: stereo, with no echo cancelling. Wear headphones.");
	else if (terms->music != SV_MUSIC_NOT_ASKED)
		sv_report_notice(endpoint, "This is a voice call: %s.",
		                 why_no_music(terms->music, peer->shown.is_incoming));
	if (terms->format.frame_bytes < asked->frame_bytes)
		sv_report_notice(endpoint, "The lower rate is the other end's choice.");
}

static void announce(struct svoice *endpoint, struct sv_call_peer *peer)
{
	struct sv_call *call = &endpoint->call;
	bool is_first = !call->was_announced;

	call->was_announced = true;
	if (!is_first)
		play(endpoint, SV_TONE_JOINED);
	sv_report_peer(endpoint, is_first ? SVOICE_EVENT_CONNECTED : SVOICE_EVENT_JOINED,
	               &peer->shown);
	if (!peer->target.is_invitation)
		sv_report_peer(endpoint, SVOICE_EVENT_PATH, &peer->shown);
	if (is_first)
		report_terms(endpoint, peer);
	if (peer->shown.is_recording)
		sv_report_peer(endpoint, SVOICE_EVENT_RECORDING, &peer->shown);
}

/* Only now, so that "connected" is never said with a microphone that does not open. */
static void on_started(struct svoice *endpoint)
{
	struct sv_call *call = &endpoint->call;

	if (endpoint->settings.duration != SV_NEVER)
		call->hang_up_at = sv_now() + endpoint->settings.duration;
	for (struct sv_call_peer *peer = endpoint->peers; peer; peer = peer->next)
		if (peer->stage == SV_PEER_TALKING)
			announce(endpoint, peer);
	sv_group_announce(endpoint);
}

static void start_talking(struct svoice *endpoint, const struct sv_call_peer *peer)
{
	struct sv_call *call = &endpoint->call;
	const struct svoice_peer *shown = &peer->shown;

	call->state = SVOICE_TALKING;
	call->since = sv_now();
	call->terms = peer->terms;
	call->is_unattended = shown->is_incoming ? peer->is_answered_unasked
	                                         : endpoint->settings.config.auto_answer != NULL;
	sv_call_apply_mute(endpoint);
	play(endpoint, peer->is_answered_unasked ? SV_TONE_OPENED : SV_TONE_NONE);
	sv_media_start(&endpoint->media, &peer->terms.format,
	               call->group.is_group ? "group"
	               : *shown->name       ? shown->name
	                                    : shown->fingerprint);
	sv_endpoint_update_listening(endpoint);
}

/* A saved peer without an address gets the one that was dialled, and likewise a server. */
static void remember_way(struct svoice *endpoint, const struct sv_call_peer *peer)
{
	const struct sv_target *target = &peer->target;
	const struct sv_peer *saved =
		*target->peer.name ? &target->peer
				   : sv_peers_find_key(&endpoint->saved.list, &peer->key);
	const char *server = endpoint->settings.config.server;
	struct sv_error problem;

	if (!saved || peer->member.number || sv_settings_has(&endpoint->settings, SVOICE_NO_SAVE))
		return;
	struct sv_save save = { .key = saved->key, .mode = SV_SAVE_KEEP_KEYS };

	memcpy(save.name, saved->name, sizeof save.name);
	if (*target->peer.name && !*saved->address)
		memcpy(save.address, target->address, sizeof save.address);
	if (server && strcmp(server, "none") != 0 && !*saved->server)
		save.server = server;
	if ((*save.address || save.server) && !sv_saved_peers_save(&endpoint->saved, &save) &&
	    !sv_fail_memory(&problem))
		sv_report_problem(endpoint, SVOICE_EVENT_ERROR, &problem);
}

static bool fits_call(const struct sv_call *call, const struct sv_terms *terms)
{
	return call->state != SVOICE_TALKING ||
	       (terms->music == SV_MUSIC_AGREED) == (call->terms.music == SV_MUSIC_AGREED);
}

static void on_answered(struct svoice *endpoint, struct sv_call_peer *peer,
                        const struct sv_event *event)
{
	struct sv_call *call = &endpoint->call;
	struct sv_error failure;

	sv_peer_take_proof(peer, event);
	bool is_authentic = sv_peer_identify(endpoint, peer);

	if (!is_authentic || !fits_call(call, &event->terms)) {
		sv_sender_free(event->sender);
		sv_call_drop_for(endpoint, peer,
		                 is_authentic ? SV_END_REFUSED_TERMS : SV_END_WRONG_KEY);
		return;
	}
	if (!sv_peer_start_stream(endpoint, peer, event->sender, &failure)) {
		struct sv_ending ending = sv_ending_by_failure(&failure);

		sv_call_drop(endpoint, peer, &ending);
		return;
	}
	peer->stage = SV_PEER_TALKING;
	peer->shown.needs_answer = false;
	snprintf(peer->shown.words, sizeof peer->shown.words, "%s", event->words);
	sv_paths_answered(endpoint->paths, sv_peer_search(endpoint, peer),
	                  sv_peers_find_key(&endpoint->saved.list, &peer->key), &peer->path);
	remember_way(endpoint, peer);
	sv_group_take_answer(endpoint, peer);
	if (call->state != SVOICE_TALKING)
		start_talking(endpoint, peer);
	else if (call->was_announced)
		announce(endpoint, peer);
}

/* ---- The end ---- */

static void report_summary(struct svoice *endpoint, const char *recording)
{
	struct sv_summary *summary = &endpoint->summary;
	struct svoice_event event = { .kind = SVOICE_EVENT_SUMMARY,
		                      .peer = &summary->peer,
		                      .text = recording };

	if (!summary->call)
		return;
	summary->call = 0;
	summary->copy.stats.call = endpoint->call.id;
	summary->copy.stats.state = endpoint->call.state;
	summary->copy.stats.is_muted = endpoint->is_muted;
	summary->copy.stats.peer_count = 0;
	sv_events_put(&endpoint->events, &event, &summary->copy);
	endpoint->report_at = 0;
}

static void prepare_summary(struct svoice *endpoint)
{
	const struct sv_call *call = &endpoint->call;
	struct sv_summary *summary = &endpoint->summary;

	report_summary(endpoint, NULL);
	sv_report_stats(endpoint, &summary->copy);
	summary->call = call->id;
	summary->due_at = sv_now() + SUMMARY_PATIENCE;
	summary->peer = call->departed;
	summary->last_packets_sent = call->last_packets_sent;
	endpoint->counted_before = sv_channel_stats(endpoint->channel);
	endpoint->stray_wrappers = 0;
}

static void end(struct svoice *endpoint, const struct svoice_peer *last,
                const struct sv_ending *ending)
{
	const struct sv_settings *settings = &endpoint->settings;
	struct sv_call *call = &endpoint->call;
	bool was_taken = call->state == SVOICE_TALKING || ending->reason == SVOICE_HUNG_UP ||
	                 ending->reason == SVOICE_FAILED;

	call->is_hanging_up = true;
	sv_call_apply_mute(endpoint);
	if (call->was_announced)
		prepare_summary(endpoint);
	/* Where the next call needs no answer here, calling again must not undo a mute. */
	if (call->state == SVOICE_TALKING)
		endpoint->is_muted = sv_settings_has(settings, SVOICE_MUTED) ||
		                     (endpoint->is_muted &&
		                      (settings->config.auto_answer || !call->is_incoming));
	if (endpoint->role == SV_ROLE_INVITER ||
	    (call->is_incoming && was_taken && sv_settings_has(settings, SVOICE_ONCE)))
		endpoint->takes_calls = false;
	sv_group_end(endpoint);
	memset(call, 0, offsetof(struct sv_call, group));
	sv_media_want(&endpoint->media, 0);
	sv_endpoint_update_listening(endpoint);
	sv_report_ending(endpoint, SVOICE_EVENT_ENDED, last, ending);
}

static void count_departure(struct sv_call *call, const struct svoice_peer *peer)
{
	struct svoice_peer sum = *peer;
	const struct svoice_peer *earlier = &call->departed;

	sum.packets_sent += earlier->packets_sent;
	sum.packets_unsent += earlier->packets_unsent;
	sum.packets_received += earlier->packets_received;
	sum.packets_lost += earlier->packets_lost;
	sum.packets_late += earlier->packets_late;
	sum.frames_decoded += earlier->frames_decoded;
	sum.frames_recovered += earlier->frames_recovered;
	sum.frames_concealed += earlier->frames_concealed;
	call->departed = sum;
	call->last_packets_sent = peer->packets_sent;
}

/* Gives what is to be shown of it. */
static struct svoice_peer release(struct svoice *endpoint, struct sv_call_peer *peer,
                                  enum sv_end_reason told)
{
	if (peer->stage == SV_PEER_ADMITTED) /* a missed call is still a call */
		sv_call_ring(endpoint, peer);
	sv_peer_measure(endpoint, peer);
	struct svoice_peer shown = peer->shown;

	if (peer->stage == SV_PEER_TALKING)
		count_departure(&endpoint->call, &shown);
	sv_peer_disconnect(endpoint, peer, told);
	struct sv_call_peer departed = *peer;

	if (peer == endpoint->call.group.host)
		sv_group_lose_host(endpoint);
	sv_peer_free(endpoint, peer);
	sv_group_take_departure(endpoint, &departed, told);
	return shown;
}

static struct sv_call_peer *first_peer(const struct svoice *endpoint)
{
	struct sv_call_peer *peer = endpoint->peers;

	while (peer && !sv_peer_is_in_call(peer))
		peer = peer->next;
	return peer;
}

static void end_with_all(struct svoice *endpoint, const struct svoice_peer *last,
                         const struct sv_ending *ending, enum sv_end_reason told)
{
	sv_group_lose_host(endpoint);
	for (struct sv_call_peer *peer; (peer = first_peer(endpoint));)
		release(endpoint, peer, told);
	end(endpoint, last, ending);
}

/* Members who are only listed, or reached only through a host who has gone, keep no call alive.
 * Nor may an unanswered caller keep the microphone open. */
static bool is_anyone_left(const struct svoice *endpoint)
{
	bool is_talking = endpoint->call.state == SVOICE_TALKING;

	for (const struct sv_call_peer *peer = endpoint->peers; peer; peer = peer->next)
		if (sv_peer_is_in_call(peer) && !sv_group_has_lost(endpoint, peer) &&
		    !(is_talking && peer->shown.needs_answer))
			return true;
	return false;
}

void sv_call_drop(struct svoice *endpoint, struct sv_call_peer *peer,
                  const struct sv_ending *ending)
{
	bool is_removal = ending->reason == SVOICE_REMOVED && peer == endpoint->call.group.host;
	bool is_news = peer->stage == SV_PEER_TALKING || !peer->member.number;
	struct svoice_peer shown = release(endpoint, peer, ending->told);

	if (is_removal || !is_anyone_left(endpoint)) {
		end_with_all(endpoint, &shown, ending, SV_END_HUNG_UP);
	} else if (is_news && !endpoint->call.is_hanging_up) {
		if (shown.state == SVOICE_TALKING)
			play(endpoint, SV_TONE_LEFT);
		sv_report_ending(endpoint, SVOICE_EVENT_LEFT, &shown, ending);
	}
}

void sv_call_drop_for(struct svoice *endpoint, struct sv_call_peer *peer, enum sv_end_reason reason)
{
	struct sv_event event = { .reason = reason,
		                  .protocol = peer->shown.protocol,
		                  .fingerprint = sv_fingerprint_of(peer->key.call) };
	struct sv_ending ending = sv_ending_of(endpoint, peer, &event);

	sv_call_drop(endpoint, peer, &ending);
}

static void end_now(struct svoice *endpoint, const struct sv_ending *ending)
{
	struct svoice_peer first = release(endpoint, first_peer(endpoint), ending->told);

	end_with_all(endpoint, &first, ending, ending->told);
}

void sv_call_fail(struct svoice *endpoint, const struct sv_error *failure)
{
	struct sv_ending ending = sv_ending_by_failure(failure);

	end_now(endpoint, &ending);
}

void sv_call_abandon(struct svoice *endpoint, enum sv_end_reason reason)
{
	struct sv_ending ending = sv_ending_of(endpoint, first_peer(endpoint),
	                                       &(struct sv_event){ .reason = reason });

	end_now(endpoint, &ending);
}

void sv_call_hang_up(struct svoice *endpoint)
{
	struct sv_call *call = &endpoint->call;

	if (!call->id || call->is_hanging_up)
		return;
	if (!call->was_announced) { /* no packets flow that could carry it */
		sv_call_abandon(endpoint, SV_END_HUNG_UP);
		return;
	}
	call->is_hanging_up = true;
	call->hang_up_at = sv_now() + HANG_UP_PATIENCE + 3 * sv_voice_tick(&call->terms.format);
	sv_call_apply_mute(endpoint);
	for (struct sv_call_peer *peer = endpoint->peers, *next; peer && call->id; peer = next) {
		next = peer->next;
		if (peer->stage == SV_PEER_TALKING)
			sv_channel_hang_up(endpoint->channel, peer->connection, SV_END_HUNG_UP);
		else if (sv_peer_is_in_call(peer))
			sv_call_drop_for(endpoint, peer, SV_END_HUNG_UP);
	}
}

/* ---- Events ---- */

static void on_connected(struct svoice *endpoint, struct sv_call_peer *peer,
                         const struct sv_event *event)
{
	const struct sv_call_peer *twin = sv_peer_with_key(endpoint, event->peer->call);

	sv_peer_take_proof(peer, event);
	if (!sv_peer_identify(endpoint, peer)) {
		sv_call_drop_for(endpoint, peer, SV_END_WRONG_KEY);
	} else if (twin && twin != peer) {
		struct sv_ending ending = { .reason = SVOICE_FAILED, .told = SV_END_HUNG_UP };

		sv_error_set(&ending.error, SV_EXIT_USAGE, "", "%s is in the call already",
		             sv_peer_title(&peer->shown));
		sv_call_drop(endpoint, peer, &ending);
	} else {
		sv_call_disclose_recording(endpoint, peer);
		sv_group_take_change(endpoint);
	}
}

static void on_moved(struct svoice *endpoint, struct sv_call_peer *peer, const struct sv_path *path)
{
	bool is_same_kind = path->kind == peer->path.kind;

	sv_peer_set_path(peer, path);
	sv_paths_moved(endpoint->paths, peer->search, path);
	sv_group_take_move(endpoint, peer);
	if (peer->stage == SV_PEER_TALKING && endpoint->call.was_announced)
		sv_report_peer(endpoint, is_same_kind ? SVOICE_EVENT_MOVED : SVOICE_EVENT_PATH,
		               &peer->shown);
}

static void warn_of_reply(struct svoice *endpoint, const struct sv_call_peer *peer,
                          const struct sv_event *event)
{
	struct sv_ending so_far = sv_ending_of(endpoint, peer, event);

	sv_error_advise(&so_far.error,
	                "anyone could have sent that reply, so svoice goes on trying");
	sv_report_problem(endpoint, SVOICE_EVENT_WARNING, &so_far.error);
}

static void on_ended(struct svoice *endpoint, struct sv_call_peer *peer,
                     const struct sv_event *event)
{
	struct sv_event ended = *event;

	/* Ours and the peer's may cross, and in a group the last to end would speak for all. */
	if (endpoint->call.is_hanging_up)
		ended.reason = SV_END_HUNG_UP;
	struct sv_ending ending = sv_ending_of(endpoint, peer, &ended);

	sv_call_drop(endpoint, peer, &ending);
}

void sv_call_take_event(struct svoice *endpoint, struct sv_call_peer *peer,
                        const struct sv_event *event)
{
	if (event->kind == SV_EVENT_CONNECTED) {
		on_connected(endpoint, peer, event);
	} else if (event->kind == SV_EVENT_RINGING && !peer->member.number) {
		sv_call_ring(endpoint, peer);
	} else if (event->kind == SV_EVENT_ANSWERED) {
		if (peer->stage == SV_PEER_DIALLING && !peer->member.number)
			sv_call_ring(endpoint, peer);
		on_answered(endpoint, peer, event);
	} else if (event->kind == SV_EVENT_MOVED) {
		on_moved(endpoint, peer, &event->path);
	} else if (event->kind == SV_EVENT_FLOW) {
		peer->shown.is_hearing = event->hearing;
		peer->shown.is_heard = event->heard;
		sv_report_peer(endpoint, SVOICE_EVENT_FLOW, &peer->shown);
	} else if (event->kind == SV_EVENT_NOTICE) {
		warn_of_reply(endpoint, peer, event);
	} else if (event->kind == SV_EVENT_ENDED) {
		on_ended(endpoint, peer, event);
	}
}

static void on_closed(struct svoice *endpoint, const struct sv_media_news *news)
{
	struct sv_summary *summary = &endpoint->summary;

	if (news->call != summary->call)
		return;
	if (news->last_packets > summary->last_packets_sent) /* the last left only now */
		summary->peer.packets_sent += news->last_packets - summary->last_packets_sent;
	report_summary(endpoint, news->recording);
}

void sv_call_take_news(struct svoice *endpoint, const struct sv_media_news *news)
{
	struct sv_call *call = &endpoint->call;

	if (news->kind == SV_MEDIA_CLOSED)
		on_closed(endpoint, news);
	else if (news->kind == SV_MEDIA_WARNING)
		sv_report_problem(endpoint, SVOICE_EVENT_WARNING, news->error);
	else if (news->kind == SV_MEDIA_PLAY_FAILED)
		sv_report_problem(endpoint, SVOICE_EVENT_ERROR, news->error);
	else if (!call->id || news->call != call->id)
		return;
	else if (news->kind == SV_MEDIA_STARTED)
		on_started(endpoint);
	else if (news->kind == SV_MEDIA_FAILED)
		sv_call_fail(endpoint, news->error);
	else if (news->kind == SV_MEDIA_INPUT_OVER)
		call->hang_up_at =
			SV_MIN(call->hang_up_at,
		               sv_now() + sv_voice_tick(&call->terms.format) + INPUT_TAIL);
	else if (news->kind == SV_MEDIA_MICROPHONE)
		sv_report_peer(endpoint, SVOICE_EVENT_MICROPHONE, NULL);
	else if (news->kind == SV_MEDIA_SPEAKER)
		sv_report_peer(endpoint, SVOICE_EVENT_SPEAKER, NULL);
}

static void advise(struct svoice *endpoint, const struct sv_call_peer *peer,
                   const struct sv_voice_format *fit)
{
	struct sv_error warning;

	sv_error_set(
		&warning, SV_EXIT_NETWORK, "",
		"the link is too narrow for this call, and the svoice of %s is too old to adapt",
		sv_peer_title(&peer->shown));
	if (fit->codec == SV_CODEC_MELP)
		sv_error_advise(&warning, "call again with --codec melp --frames-per-packet %u",
		                fit->frames_per_packet);
	else
		sv_error_advise(&warning, "call again with --bitrate %.0f --frames-per-packet %u",
		                sv_voice_kbit_per_s(fit), fit->frames_per_packet);
	sv_report_problem(endpoint, SVOICE_EVENT_WARNING, &warning);
}

void sv_call_watch_streams(struct svoice *endpoint)
{
	for (struct sv_call_peer *peer = endpoint->peers; peer; peer = peer->next) {
		const char *reason = peer->shown.path_reason;
		struct sv_voice_stream_status status = sv_peer_measure(endpoint, peer);

		/* Why it stays on the server is known only once the search is over. */
		if (endpoint->call.was_announced && peer->path.kind == SV_PATH_SERVER && reason &&
		    reason != peer->shown.path_reason)
			sv_report_peer(endpoint, SVOICE_EVENT_PATH, &peer->shown);
		if (status.wire_kbit_per_s > 0 &&
		    !sv_voice_format_equal(&status.sending, &peer->sending)) {
			peer->sending = status.sending;
			sv_report_peer(endpoint, SVOICE_EVENT_RATE, &peer->shown);
		}
		if (status.advised.frames_per_packet && !peer->was_advised) {
			peer->was_advised = true;
			advise(endpoint, peer, &status.advised);
		}
	}
}

sv_time sv_call_tick(struct svoice *endpoint, sv_time now)
{
	const struct sv_call *call = &endpoint->call;
	const struct sv_summary *summary = &endpoint->summary;

	if (call->id && now >= call->hang_up_at) {
		if (call->is_hanging_up)
			sv_call_abandon(endpoint, SV_END_HUNG_UP);
		else
			sv_call_hang_up(endpoint);
	}
	if (summary->call && now >= summary->due_at)
		report_summary(endpoint, NULL);
	return SV_MIN(call->id ? call->hang_up_at : SV_NEVER,
	              summary->call ? summary->due_at : SV_NEVER);
}
