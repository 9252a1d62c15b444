#include "cli/call/announce.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "cli/call/console.h"
#include "cli/call/describe.h"
#include "cli/call/event_json.h"
#include "cli/print.h"
#include "cli/spool.h"
#include "engine/settings.h"

static const struct sv_call_settings *settings;

void sv_announce_for(const struct sv_call_settings *given)
{
	settings = given;
}

/* ---- Before a call ---- */

static void say_addresses(const struct sv_addresses *own, const struct sv_address *bound)
{
	static const char *const limits[] = {
		[SV_REACH_ANY] = "",
		[SV_REACH_MACHINE] = "(from this machine only)",
		[SV_REACH_LINK] = "(from this network only)",
		[SV_REACH_NETWORK] = "(from this network only)",
		[SV_REACH_INTERNET] = "(from anywhere, if your firewall allows)",
	};
	enum sv_reach widest = own->count ? sv_address_reach(&own->at[0]) : SV_REACH_MACHINE;

	sv_say("Listening on UDP port %u. To reach you:", (unsigned)bound->port);
	for (size_t i = 0; i < own->count; i++) {
		char text[SV_ADDRESS_TEXT_MAX];
		/* Brackets mean something to a shell. */
		const char *quote =
			*sv_address_format(text, &own->at[i], SV_DEFAULT_PORT) == '[' ? "'" : "";

		sv_say("  svoice call %s%s%s   %s", quote, text, quote,
		       limits[sv_address_reach(&own->at[i])]);
	}
	if (settings->endpoint.flags & SVOICE_SILENT)
		sv_say("Only callers who have saved your key get any reply.");
	else if (widest != SV_REACH_INTERNET && sv_address_reach(bound) != SV_REACH_MACHINE)
		sv_say("For callers elsewhere, use svoice pair with a server, or for one call "
		       "svoice listen --invite.");
}

static void on_listening(const struct svoice_event *event)
{
	struct sv_address bound;
	struct sv_addresses own;

	if (sv_listening_addresses(&bound, &own, event))
		say_addresses(&own, &bound);
	else
		sv_say("Listening through the proxy, at your peers' servers.");
	if (!settings->endpoint.auto_answer && sv_console_has_ended())
		sv_warn("nobody can answer: there is no standard input, and no --auto-answer");
}

static void on_server(const struct svoice_event *event)
{
	if (event->error)
		sv_warn("%s; svoice keeps trying (%s)", event->error->cause, event->error->remedy);
	else
		sv_say("Your peers can reach you through %.*s.", (int)strcspn(event->text, "/"),
		       event->text);
}

static void on_code(const struct svoice_event *event)
{
	const struct svoice_config *config = &settings->endpoint;
	/* A TURN server answers STUN too, and for that the other person needs no login. */
	const char *via = config->stun ? config->stun : config->turn;
	bool is_reply = event->kind == SVOICE_EVENT_REPLY;

	if (!via)
		sv_say("Without --via this code works only on your own network, or at a public "
		       "address.");
	if (is_reply)
		sv_say("Send this reply back, for them to paste into their svoice:");
	else
		sv_say("Send this code to the other person, who runs: svoice call CODE%s%s",
		       via ? " --via stun:" : "", via ? via : "");
	sv_print_hide_footer();
	if (!settings->json)
		fprintf(sv_data_stream(), sv_console_is_terminal() ? "\n%s\n\n" : "%s\n",
		        event->text);
	sv_say(is_reply                   ? "Waiting for them to paste it."
	       : sv_console_is_terminal() ? "Paste their reply here, and press Enter."
	                                  : "Waiting for \"reply CODE\" on standard input.");
}

static void on_reply_taken(const struct svoice_event *event)
{
	(void)event;
	sv_say("Looking for a path.");
}

static void on_calling(const struct svoice_event *event)
{
	sv_say("Calling %s", event->peer->label);
}

static void say_party(const char *opening, const struct svoice_peer *peer)
{
	char ip[300], where[310] = "";

	if (*peer->address)
		snprintf(where, sizeof where, " at %s", sv_ip_text(ip, peer->address));
	if (peer->trust == SVOICE_TRUST_VERIFIED && peer->state < SVOICE_RINGING)
		sv_say("%s %s (says the host)", opening, peer->name);
	else if (peer->trust == SVOICE_TRUST_VERIFIED)
		sv_say("%s %s (verified)%s", opening, peer->name, where);
	else if (peer->trust == SVOICE_TRUST_INTRODUCED)
		sv_say("%s %s (on the host's word), key %s", opening, sv_party_title(ip, peer),
		       *peer->fingerprint ? peer->fingerprint : "not yet known");
	else
		sv_say("%s %s%s, key %s", opening,
		       peer->trust == SVOICE_TRUST_NEW ? "someone new" : "a CHANGED KEY", where,
		       peer->fingerprint);
	if (!*peer->expected)
		return;
	sv_warn("THE KEY AT THIS ADDRESS HAS CHANGED: it is not the one saved for %s",
	        peer->expected);
	sv_warn("someone may be in the middle; compare the words before you say anything private");
}

static void say_members(const struct svoice_stats *stats, const struct svoice_peer *but)
{
	for (size_t i = 0; i < stats->peer_count; i++)
		if (*stats->peers[i]->fingerprint ||
		    stats->peers[i]->trust == SVOICE_TRUST_INTRODUCED)
			if (!but || stats->peers[i]->id != but->id)
				say_party("  with", stats->peers[i]);
}

static void on_ringing(const struct svoice_event *event)
{
	const struct svoice_peer *peer = event->peer;

	say_party(!peer->is_incoming ? "Ringing"
	          : peer->is_host    ? "GROUP call from"
	                             : "Call from",
	          peer);
	if (peer->is_host)
		say_members(event->stats, peer);
	if (peer->needs_answer && sv_print_is_live())
		fputs("\a", sv_talk_stream());
	if (peer->needs_answer && !sv_console_has_ended())
		sv_say(sv_console_is_terminal() ? "Press a to answer, or d to decline."
		                                : "Write \"answer\" or \"decline\".");
}

static void on_turned_away(const struct svoice_event *event)
{
	const struct svoice_peer *peer = event->peer;
	const char *who = *peer->name ? peer->name : peer->label;

	sv_say("Turned away a call from %s%s%s%s: %s.",
	       *peer->label ? "someone with the call key of " : "", who,
	       *who && *peer->address ? " at " : "",
	       *who || *peer->address ? peer->address : "someone", event->error->cause);
}

/* ---- In a call ---- */

static void say_words(const struct svoice_peer *peer, bool is_group)
{
	char title[300];
	const char *how = sv_console_is_terminal() ? "press v" : "write \"verify NAME\"";

	if (is_group)
		sv_say("Words with %s: %s", sv_party_title(title, peer), peer->words);
	else
		sv_say("Words: %s", peer->words);
	if (peer->keys == SVOICE_KEYS_CONFLICT) {
		sv_warn("THE KEYS SAVED FOR %s ARE NOT THEIRS: the call key agrees, but another "
		        "differs",
		        peer->name);
		sv_warn("files that you encrypt to them may open for someone else; if the words "
		        "agree, %s to save the right keys",
		        how);
	} else if (sv_console_has_ended()) {
		return;
	} else if (peer->keys == SVOICE_KEYS_NEWER) {
		sv_say("%s now has post-quantum keys. To save them, compare the words once more "
		       "and %s.",
		       peer->name, how);
	} else if (peer->trust != SVOICE_TRUST_VERIFIED && !is_group) {
		sv_say("Say them to each other. If both screens agree, nobody is in the middle: "
		       "%s.",
		       how);
	}
}

static void on_joined(const struct svoice_event *event)
{
	say_party("Joined by", event->peer);
	say_words(event->peer, true);
}

static void on_connected(const struct svoice_event *event)
{
	const struct svoice_peer *peer = event->peer;

	sv_say("Connected%s: %s at %.3g kbit/s, %s, %.3g kbit/s on the wire",
	       peer->is_mirror ? " to a mirror" : "", peer->codec, peer->codec_kbit_per_s,
	       peer->cipher, peer->wire_kbit_per_s);
	say_words(peer, event->stats->is_group);
	if (event->stats->is_muted)
		sv_say("You are muted.");
	if (settings->endpoint.record_folder)
		sv_say("You are recording this call.");
}

static void on_group(const struct svoice_event *event)
{
	char title[300];

	sv_say("This is a GROUP call, hosted by %s.",
	       event->peer ? sv_party_title(title, event->peer) : "you");
	if (event->peer)
		say_members(event->stats, event->peer);
}

static void on_left(const struct svoice_event *event)
{
	const struct svoice_peer *peer = event->peer;
	bool had_joined = peer->state == SVOICE_TALKING;
	char title[300];

	if (sv_is_missed_call(event))
		sv_say("Missed a call from %s.", sv_party_title(title, peer));
	else if (event->error)
		sv_warn("%s%s%s", event->error->cause, *event->error->remedy ? "; " : "",
		        event->error->remedy);
	else
		sv_say(had_joined ? "%s has left." : "%s did not join.",
		       sv_party_title(title, peer));
}

static void on_verified(const struct svoice_event *event)
{
	sv_say(sv_saves_peers(settings) ? "Verified, and saved as %s."
	                                : "Verified as %s, for this call only.",
	       event->peer->name);
}

static void on_mute(const struct svoice_event *event)
{
	/* The live display shows it, and push-to-talk would fill the screen. */
	if (settings->json || !sv_print_is_live())
		sv_say(event->stats->is_muted ? "Muted." : "Unmuted.");
}

/* In a group, says whom a sentence is about. */
static const char *about(char text[static 310], const struct svoice_event *event)
{
	char title[300];

	snprintf(text, 310, " (%s)", sv_party_title(title, event->peer));
	return event->stats->is_group ? text : "";
}

static void on_path(const struct svoice_event *event)
{
	const struct svoice_peer *peer = event->peer;
	const char *why = peer->path_reason;
	char whom[310];

	sv_say("Path%s: %s%s%s.", about(whom, event), sv_path_description(peer->path),
	       why ? "; " : "", why ? why : "");
}

static void on_moved(const struct svoice_event *event)
{
	char whom[310];

	if (!*event->peer->address)
		return;
	sv_say("The other end%s has moved to %s.", about(whom, event), event->peer->address);
}

static void on_flow(const struct svoice_event *event)
{
	const struct svoice_peer *peer = event->peer;
	char whom[310];

	if (!peer->is_hearing)
		sv_warn("you cannot hear them%s: nothing arrives from the other end",
		        about(whom, event));
	else if (!peer->is_heard)
		sv_warn("they%s cannot hear you: their packets arrive here, but yours do not "
		        "arrive "
		        "there",
		        about(whom, event));
	else
		sv_say("Voice flows both ways again%s.", about(whom, event));
}

static void on_rate(const struct svoice_event *event)
{
	const struct svoice_peer *peer = event->peer;
	char whom[310];

	sv_say("To fit the link%s: now sending %s at %.3g kbit/s, %.3g on the wire.",
	       about(whom, event), peer->codec, peer->codec_kbit_per_s, peer->wire_kbit_per_s);
}

static void on_recording(const struct svoice_event *event)
{
	char title[300];

	sv_say("%s is RECORDING this call.", sv_party_title(title, event->peer));
}

static void on_device(const struct svoice_event *event)
{
	bool is_microphone = event->kind == SVOICE_EVENT_MICROPHONE;
	bool is_lost =
		is_microphone ? event->stats->has_lost_microphone : event->stats->has_lost_speaker;
	const char *kind = is_microphone ? "microphone" : "speaker";
	const char *name = is_microphone ? settings->endpoint.capture : settings->endpoint.playback;

	if (is_lost)
		sv_warn("lost the %s \"%s\"; the call goes on, and svoice keeps trying it", kind,
		        name);
	else
		sv_say("The %s is back.", kind);
}

static void on_status(const struct svoice_event *event)
{
	const struct svoice_stats *stats = event->stats;
	char title[300];

	if (settings->json)
		return; /* a watchdog asks often, and would fill the log */
	sv_say("Status: %s%s.", sv_state_name(stats->state), stats->is_muted ? ", muted" : "");
	for (size_t i = 0; i < stats->peer_count; i++) {
		const struct svoice_peer *peer = stats->peers[i];

		if (peer->state == SVOICE_TALKING)
			sv_say("  %s: %s, %.0f dB, %s, %.0f%% lost", sv_party_title(title, peer),
			       sv_trust_name(peer->trust), peer->level_db,
			       sv_path_words(peer->path), peer->recent_loss_percent);
		else
			sv_say("  %s: not connected", sv_party_title(title, peer));
	}
}

/* ---- After a call ---- */

static void on_ended(const struct svoice_event *event)
{
	if (event->peer->state == SVOICE_IDLE) /* nobody was dialled or rang */
		return;
	if (sv_is_missed_call(event))
		sv_say("Missed call.");
	else if (!event->error)
		sv_say(event->reason == SVOICE_HUNG_UP ? "You hung up." : "The other end hung up.");
}

static void on_summary(const struct svoice_event *event)
{
	const struct svoice_stats *stats = event->stats;
	const struct svoice_peer *peer = event->peer;
	uint64_t xruns = stats->microphone_xruns + stats->speaker_xruns;
	char time[32], delay[48] = "";

	if (isfinite(peer->delay_ms))
		snprintf(delay, sizeof delay, ", delay about %.0f ms", peer->delay_ms);
	sv_say("Talked for %s%s. Packets: %" PRIu64 " sent, %" PRIu64
	       " received, %.1f%% lost, %" PRIu64 " late.",
	       sv_stopwatch_text(time, stats->seconds), delay, peer->packets_sent,
	       peer->packets_received, peer->loss_percent, peer->packets_late);
	if (sv_datagrams_dropped(stats))
		sv_say("Datagrams dropped as damaged, repeated or stray: %" PRIu64 ".",
		       sv_datagrams_dropped(stats));
	if (xruns)
		sv_say("Sound device xruns: %" PRIu64 ".", xruns);
	if (*event->text)
		sv_say("Recorded: %s", event->text);
}

/* ---- At any time ---- */

void sv_announce_problem(const struct sv_error *problem)
{
	sv_report(problem);
	if (settings->json)
		sv_event_json_problem(problem);
}

static void on_error(const struct svoice_event *event)
{
	struct sv_error problem;

	sv_error_import(&problem, event->error);
	sv_report(&problem);
}

static void on_warning(const struct svoice_event *event)
{
	const struct svoice_error *warning = event->error;

	sv_warn("%s%s%s", warning->cause, *warning->remedy ? "; " : "", warning->remedy);
}

static void on_notice(const struct svoice_event *event)
{
	sv_say("%s", event->text);
}

static void on_message(const struct svoice_event *event)
{
	char time[32];

	sv_say("Message from %s (%s); svoice inbox plays it.", event->peer->name,
	       sv_stopwatch_text(time, event->seconds + 0.5));
}

static void on_delivered(const struct svoice_event *event)
{
	sv_say("Your message has reached %s.", event->peer->name);
}

void sv_announce_event(const struct svoice_event *event)
{
	static void (*const announcers[])(const struct svoice_event *) = {
		[SVOICE_EVENT_LISTENING] = on_listening,
		[SVOICE_EVENT_SERVER] = on_server,
		[SVOICE_EVENT_INVITATION] = on_code,
		[SVOICE_EVENT_REPLY] = on_code,
		[SVOICE_EVENT_REPLY_TAKEN] = on_reply_taken,
		[SVOICE_EVENT_CALLING] = on_calling,
		[SVOICE_EVENT_RINGING] = on_ringing,
		[SVOICE_EVENT_CONNECTED] = on_connected,
		[SVOICE_EVENT_GROUP] = on_group,
		[SVOICE_EVENT_JOINED] = on_joined,
		[SVOICE_EVENT_LEFT] = on_left,
		[SVOICE_EVENT_ENDED] = on_ended,
		[SVOICE_EVENT_SUMMARY] = on_summary,
		[SVOICE_EVENT_TURNED_AWAY] = on_turned_away,
		[SVOICE_EVENT_VERIFIED] = on_verified,
		[SVOICE_EVENT_MUTE] = on_mute,
		[SVOICE_EVENT_PATH] = on_path,
		[SVOICE_EVENT_MOVED] = on_moved,
		[SVOICE_EVENT_FLOW] = on_flow,
		[SVOICE_EVENT_RATE] = on_rate,
		[SVOICE_EVENT_RECORDING] = on_recording,
		[SVOICE_EVENT_MICROPHONE] = on_device,
		[SVOICE_EVENT_SPEAKER] = on_device,
		[SVOICE_EVENT_STATUS] = on_status,
		[SVOICE_EVENT_NOTICE] = on_notice,
		[SVOICE_EVENT_WARNING] = on_warning,
		[SVOICE_EVENT_ERROR] = on_error,
		[SVOICE_EVENT_MESSAGE] = on_message,
		[SVOICE_EVENT_DELIVERED] = on_delivered,
	};

	if (event->dropped)
		sv_warn("%" PRIu64 " events were dropped while the output was blocked",
		        event->dropped);
	announcers[event->kind](event);
	if (settings->json)
		sv_event_json(event, settings);
}
