#include "cli/session/announce.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "cli/print.h"
#include "cli/session/console.h"
#include "cli/session/ending.h"

static bool wants_json;

void sv_announce_as_json(bool is_wanted)
{
	wants_json = is_wanted;
}

bool sv_announce_event(struct sv_json *json, const char *name)
{
	if (!wants_json)
		return false;
	*json = sv_json_begin();
	sv_json_string(json, "event", name);
	return true;
}

static void add_address(struct sv_json *json, const char *key, const struct sv_address *address)
{
	char text[SV_ADDRESS_TEXT_MAX];

	sv_json_string(json, key, sv_address_format(text, address, 0));
}

static void add_party(struct sv_json *json, const struct sv_party *party)
{
	sv_json_string(json, "peer", party->trust == SV_TRUST_VERIFIED ? party->name : NULL);
	sv_json_string(json, "trust", sv_trust_name(party->trust));
	sv_json_string(json, "fingerprint", party->fingerprint);
	add_address(json, "address", &party->address);
}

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
	if (widest != SV_REACH_INTERNET && sv_address_reach(bound) != SV_REACH_MACHINE) {
		sv_say("For callers elsewhere, forward UDP port %u on your router, or run:",
		       (unsigned)bound->port);
		sv_say("  svoice listen --invite --via stun:SERVER");
	}
}

void sv_announce_listening(const struct sv_address *bound, const struct sv_identity *identity)
{
	char fingerprint[SV_FINGERPRINT_TEXT_SIZE];
	struct sv_addresses own;
	struct sv_json json;

	sv_address_list_own(&own, bound);
	say_addresses(&own, bound);
	if (!sv_announce_event(&json, "listening"))
		return;
	sv_public_key_fingerprint_text(fingerprint, &identity->public_key);
	sv_json_integer(&json, "port", bound->port);
	sv_json_open(&json, "addresses", '[');
	for (size_t i = 0; i < own.count; i++)
		add_address(&json, NULL, &own.at[i]);
	sv_json_close(&json, ']');
	sv_json_string(&json, "fingerprint", fingerprint);
	sv_json_end(&json);
}

void sv_announce_calling(const char *whom)
{
	struct sv_json json;

	sv_say("Calling %s", whom);
	if (!sv_announce_event(&json, "calling"))
		return;
	sv_json_string(&json, "to", whom);
	sv_json_end(&json);
}

static void say_party(const char *opening, const struct sv_party *party)
{
	char ip[SV_ADDRESS_TEXT_MAX];

	sv_address_format(ip, &party->address, party->address.port);
	if (party->trust == SV_TRUST_VERIFIED)
		sv_say("%s %s (verified) at %s", opening, party->name, ip);
	else
		sv_say("%s %s at %s, key %s", opening,
		       party->trust == SV_TRUST_NEW ? "someone new" : "a CHANGED KEY", ip,
		       party->fingerprint);
	if (!*party->expected)
		return;
	sv_warn("THE KEY AT THIS ADDRESS HAS CHANGED: it is not the one saved for %s",
	        party->expected);
	sv_warn("someone may be in the middle; compare the words before you say anything private");
}

void sv_announce_ringing(const struct sv_call_state *call, bool needs_answer)
{
	struct sv_json json;

	say_party(call->is_incoming ? "Call from" : "Ringing", &call->party);
	if (needs_answer && sv_print_is_live())
		fputs("\a", stderr);
	if (needs_answer && !sv_console_has_ended())
		sv_say(sv_console_is_terminal() ? "Press a to answer, or h to decline."
		                                : "Write \"answer\" or \"hangup\".");
	if (!sv_announce_event(&json, "ringing"))
		return;
	add_party(&json, &call->party);
	sv_json_bool(&json, "incoming", call->is_incoming);
	sv_json_end(&json);
}

static void say_terms(const struct sv_call_state *call, const struct sv_terms *preferences)
{
	const struct sv_voice_format *format = &call->terms.format;
	bool is_lower = format->frame_bytes < preferences->format.frame_bytes;

	sv_say("Connected%s: %s at %.3g kbit/s%s, %s, %.3g kbit/s on the wire",
	       call->terms.mirror && !call->is_incoming ? " to a mirror" : "",
	       sv_codec_name(format->codec), sv_voice_kbit_per_s(format),
	       is_lower ? " (the other end's choice)" : "", call->terms.suite->name,
	       sv_call_wire_kbit_per_s(call));
	sv_say("Words: %s", call->words);
	if (call->party.trust != SV_TRUST_VERIFIED && !sv_console_has_ended())
		sv_say("Say them to each other. If both screens agree, nobody is in the middle: "
		       "%s.",
		       sv_console_is_terminal() ? "press v" : "write \"verify NAME\"");
	if (call->is_muted)
		sv_say("You are muted.");
}

void sv_announce_connected(const struct sv_call_state *call, const struct sv_terms *preferences)
{
	const struct sv_voice_format *format = &call->terms.format;
	struct sv_json json;

	say_terms(call, preferences);
	if (!sv_announce_event(&json, "connected"))
		return;
	add_party(&json, &call->party);
	sv_json_string(&json, "words", call->words);
	sv_json_string(&json, "cipher", call->terms.suite->name);
	sv_json_string(&json, "codec", sv_codec_name(format->codec));
	sv_json_number(&json, "codec_kbit_per_s", sv_voice_kbit_per_s(format));
	sv_json_integer(&json, "frames_per_packet", format->frames_per_packet);
	sv_json_integer(&json, "packet_bytes", (int64_t)sv_terms_packet_bytes(&call->terms));
	sv_json_number(&json, "wire_kbit_per_s", sv_call_wire_kbit_per_s(call));
	sv_json_bool(&json, "muted", call->is_muted);
	sv_json_number(&json, "setup_ms", sv_milliseconds(call->connected_at - call->began_at));
	sv_json_end(&json);
}

void sv_announce_verified(const struct sv_party *party, bool is_saved)
{
	struct sv_json json;

	sv_say(is_saved ? "Verified, and saved as %s." : "Verified as %s, for this call only.",
	       party->name);
	if (!sv_announce_event(&json, "verified"))
		return;
	add_party(&json, party);
	sv_json_bool(&json, "saved", is_saved);
	sv_json_end(&json);
}

void sv_announce_mute(bool is_muted)
{
	struct sv_json json;

	/* The live display shows it, and push-to-talk would fill the screen. */
	if (wants_json || !sv_print_is_live())
		sv_say(is_muted ? "Muted." : "Unmuted.");
	if (sv_announce_event(&json, is_muted ? "muted" : "unmuted"))
		sv_json_end(&json);
}

void sv_announce_moved(const struct sv_call_state *call)
{
	char address[SV_ADDRESS_TEXT_MAX];
	struct sv_json json;

	sv_say("The other end has moved to %s.",
	       sv_address_format(address, &call->party.address, 0));
	if (!sv_announce_event(&json, "moved"))
		return;
	add_address(&json, "address", &call->party.address);
	sv_json_end(&json);
}

void sv_announce_flow(const struct sv_call_state *call)
{
	struct sv_json json;

	if (!call->is_hearing)
		sv_warn("you cannot hear them: nothing arrives from the other end");
	else if (!call->is_heard)
		sv_warn("they cannot hear you: their packets arrive here, but yours do not arrive "
		        "there");
	else
		sv_say("Voice flows both ways again.");
	if (!sv_announce_event(&json, "flow"))
		return;
	sv_json_bool(&json, "hearing", call->is_hearing);
	sv_json_bool(&json, "heard", call->is_heard);
	sv_json_end(&json);
}

void sv_announce_device(const char *kind, const char *name, enum sv_device_news news)
{
	struct sv_json json;

	if (news == SV_DEVICE_NO_NEWS)
		return;
	if (news == SV_DEVICE_LOST)
		sv_warn("lost the %s \"%s\"; the call goes on, and svoice keeps trying it", kind,
		        name);
	else
		sv_say("The %s is back.", kind);
	if (!sv_announce_event(&json, "device"))
		return;
	sv_json_string(&json, "kind", kind);
	sv_json_string(&json, "name", name);
	sv_json_bool(&json, "working", news == SV_DEVICE_BACK);
	sv_json_end(&json);
}

void sv_announce_turned_away(const struct sv_event *event)
{
	char address[SV_ADDRESS_TEXT_MAX], why[SV_ENDING_TEXT_SIZE];
	struct sv_json json;

	sv_say("Turned away a call from %s: %s.",
	       sv_address_format(address, &event->path.remote, 0),
	       sv_ending_why_turned_away(why, event));
	if (!sv_announce_event(&json, "turned_away"))
		return;
	sv_json_string(&json, "reason", sv_ending_name(event->reason));
	add_address(&json, "address", &event->path.remote);
	sv_json_end(&json);
}

static uint64_t dropped(const struct sv_channel_stats *network)
{
	return network->malformed + network->stray + network->forged + network->replayed +
	       network->throttled;
}

static void say_summary(const struct sv_call_state *call)
{
	const struct sv_playout_stats *playout = &call->stream.playout;
	uint64_t xruns = call->voice.microphone.xruns + call->voice.speaker.xruns;
	char time[32], delay[48] = "";

	if (isfinite(sv_call_delay_ms(call)))
		snprintf(delay, sizeof delay, ", delay about %.0f ms", sv_call_delay_ms(call));
	sv_say("Talked for %s%s. Packets: %" PRIu64 " sent, %" PRIu64
	       " received, %.1f%% lost, %" PRIu64 " late.",
	       sv_stopwatch_text(time, call->ended_at - call->connected_at), delay,
	       call->stream.packets, playout->received, sv_call_loss_percent(call), playout->late);
	if (dropped(&call->network))
		sv_say("Datagrams dropped as damaged, repeated or stray: %" PRIu64 ".",
		       dropped(&call->network));
	if (xruns)
		sv_say("Sound device xruns: %" PRIu64 ".", xruns);
}

void sv_announce_summary(const struct sv_call_state *call)
{
	const struct sv_playout_stats *playout = &call->stream.playout;
	const struct {
		const char *key;
		uint64_t count;
	} counts[] = {
		{ "packets_sent", call->stream.packets },
		{ "packets_unsent", call->stream.unsent },
		{ "packets_received", playout->received },
		{ "packets_lost", playout->lost },
		{ "packets_late", playout->late },
		{ "frames_decoded", playout->decoded },
		{ "frames_recovered", playout->recovered },
		{ "frames_concealed", playout->concealed },
		{ "dropped", dropped(&call->network) },
		{ "dropped_malformed", call->network.malformed },
		{ "dropped_stray", call->network.stray },
		{ "dropped_forged", call->network.forged },
		{ "dropped_replayed", call->network.replayed },
		{ "dropped_throttled", call->network.throttled },
		{ "microphone_xruns", call->voice.microphone.xruns },
		{ "speaker_xruns", call->voice.speaker.xruns },
	};
	struct sv_json json;

	say_summary(call);
	if (!sv_announce_event(&json, "summary"))
		return;
	sv_json_number(&json, "seconds", sv_seconds(call->ended_at - call->connected_at));
	sv_json_number(&json, "estimated_delay_ms", sv_call_delay_ms(call));
	sv_json_number(&json, "round_trip_ms",
	               call->round_trip ? sv_milliseconds(call->round_trip) : NAN);
	sv_json_number(&json, "loss_percent", sv_call_loss_percent(call));
	sv_json_number(&json, "drift_ppm", playout->drift_ppm);
	for (size_t i = 0; i < SV_COUNT(counts); i++)
		sv_json_integer(&json, counts[i].key, (int64_t)counts[i].count);
	sv_json_end(&json);
}

void sv_announce_problem(const struct sv_error *problem)
{
	struct sv_json json;

	sv_report(problem);
	if (!sv_announce_event(&json, "error"))
		return;
	sv_json_string(&json, "message", problem->cause);
	sv_json_string(&json, "hint", problem->remedy);
	sv_json_integer(&json, "status", problem->status);
	sv_json_end(&json);
}
