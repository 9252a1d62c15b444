#include "cli/call/announce.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "cli/call/console.h"
#include "cli/json.h"
#include "cli/print.h"
#include "cli/spool.h"
#include "engine/settings.h"
#include "net/address.h"

static const struct sv_call_settings *settings;

static const char *const state_names[] = {
	[SVOICE_IDLE] = "idle",
	[SVOICE_DIALLING] = "calling",
	[SVOICE_RINGING] = "ringing",
	[SVOICE_TALKING] = "connected",
};

static const char *const trust_names[] = {
	[SVOICE_TRUST_NEW] = "new",
	[SVOICE_TRUST_VERIFIED] = "verified",
	[SVOICE_TRUST_CHANGED] = "changed",
	[SVOICE_TRUST_INTRODUCED] = "introduced",
};

static const char *const keys_names[] = {
	[SVOICE_KEYS_AGREE] = "agree",
	[SVOICE_KEYS_NEWER] = "newer",
	[SVOICE_KEYS_CONFLICT] = "conflict",
};

static const char *const reason_names[] = {
	[SVOICE_HUNG_UP] = "hung_up",
	[SVOICE_PEER_HUNG_UP] = "peer_hung_up",
	[SVOICE_FAILED] = "failed",
	[SVOICE_DECLINED] = "declined",
	[SVOICE_BUSY] = "busy",
	[SVOICE_FULL] = "full",
	[SVOICE_REMOVED] = "removed",
	[SVOICE_UNREACHABLE] = "unreachable",
	[SVOICE_NO_ANSWER] = "no_answer",
	[SVOICE_TIMED_OUT] = "timed_out",
	[SVOICE_NOT_HEARD] = "not_heard",
	[SVOICE_REPLACED] = "replaced",
	[SVOICE_OTHER_VERSION] = "other_version",
	[SVOICE_WRONG_KEY] = "wrong_key",
	[SVOICE_REFUSED_CIPHER] = "refused_cipher",
	[SVOICE_REFUSED_TERMS] = "refused_terms",
	[SVOICE_WRONG_OPENING] = "wrong_opening",
	[SVOICE_BROKEN_PROTOCOL] = "protocol",
	[SVOICE_NO_MEMORY] = "no_memory",
};

static const struct {
	const char *name, *brief, *words;
} paths[] = {
	[SVOICE_PATH_LOCAL] = { "local", "local", "the local network" },
	[SVOICE_PATH_IPV6] = { "ipv6", "IPv6", "direct IPv6" },
	[SVOICE_PATH_IPV4] = { "ipv4", "IPv4", "direct IPv4" },
	[SVOICE_PATH_PUNCHED] = { "punched", "punched", "direct, through a hole punched in NAT" },
	[SVOICE_PATH_RELAY] = { "relay", "via relay", "a TURN relay, which sees only ciphertext" },
	[SVOICE_PATH_HOST] = { "host", "via host", "through the host, which sees only ciphertext" },
	[SVOICE_PATH_SERVER] = { "server", "via server",
	                         "through the server, which sees only ciphertext" },
};

void sv_announce_for(const struct sv_call_settings *given)
{
	settings = given;
}

const char *sv_path_words(enum svoice_path path)
{
	return paths[path].brief;
}

const char *sv_stopwatch_text(char text[static 32], double duration)
{
	long seconds = (long)duration;

	if (seconds < 3600)
		snprintf(text, 32, "%ld:%02ld", seconds / 60, seconds % 60);
	else
		snprintf(text, 32, "%ld:%02ld:%02ld", seconds / 3600, seconds / 60 % 60,
		         seconds % 60);
	return text;
}

/* Without its port and brackets. */
static const char *ip_of(char text[static 300], const char *address)
{
	const char *port = strrchr(address, ':');
	int brackets = *address == '[';

	snprintf(text, 300, "%.*s", port ? (int)(port - address) - 2 * brackets : 0,
	         address + brackets);
	return text;
}

const char *sv_party_title(char text[static 300], const struct svoice_peer *peer)
{
	if (*peer->name)
		return peer->name;
	if (peer->trust == SVOICE_TRUST_INTRODUCED && *peer->label)
		return snprintf(text, 300, "\"%s\"", peer->label), text;
	if (*peer->address && peer->trust != SVOICE_TRUST_INTRODUCED)
		return ip_of(text, peer->address);
	if (*peer->fingerprint && !*peer->label)
		return snprintf(text, 300, "%.9s", peer->fingerprint), text;
	return *peer->label ? peer->label : "someone";
}

bool sv_party_needs_words(const struct svoice_peer *peer)
{
	return peer->state == SVOICE_TALKING &&
	       (peer->trust != SVOICE_TRUST_VERIFIED || peer->keys != SVOICE_KEYS_AGREE);
}

bool sv_is_missed_call(const struct svoice_event *event)
{
	return event->peer->is_incoming && event->peer->state == SVOICE_RINGING &&
	       event->reason != SVOICE_HUNG_UP && event->reason != SVOICE_FAILED;
}

/* ---- JSON ---- */

static bool begin(struct sv_json *json, const char *name)
{
	if (!settings->json)
		return false;
	*json = sv_json_begin();
	sv_json_string(json, "event", name);
	return true;
}

static void add_text(struct sv_json *json, const char *key, const char *text)
{
	sv_json_string(json, key, *text ? text : NULL);
}

static void add_party(struct sv_json *json, const struct svoice_peer *peer)
{
	add_text(json, "peer", peer->name);
	sv_json_string(json, "trust", trust_names[peer->trust]);
	add_text(json, "fingerprint", peer->fingerprint);
	add_text(json, "address", peer->address);
	if (peer->trust == SVOICE_TRUST_INTRODUCED)
		add_text(json, "introduced_as", peer->label);
}

/* Opens an event that is about one peer. */
static bool begin_party(struct sv_json *json, const char *name, const struct svoice_peer *peer)
{
	if (!begin(json, name))
		return false;
	add_party(json, peer);
	return true;
}

static void add_peers(struct sv_json *json, const struct svoice_stats *stats)
{
	sv_json_open(json, "peers", '[');
	for (size_t i = 0; i < stats->peer_count; i++) {
		const struct svoice_peer *peer = stats->peers[i];

		sv_json_open(json, NULL, '{');
		add_party(json, peer);
		sv_json_string(json, "state", state_names[peer->state]);
		sv_json_number(json, "level_db", peer->level_db);
		sv_json_string(json, "path",
		               peer->state >= SVOICE_RINGING ? paths[peer->path].name : NULL);
		sv_json_number(json, "loss_percent", peer->recent_loss_percent);
		sv_json_number(json, "delay_ms", peer->delay_ms);
		sv_json_number(json, "volume_db", peer->volume_db);
		sv_json_close(json, '}');
	}
	sv_json_close(json, ']');
}

static void emit(const char *name, const char *key, const char *value)
{
	struct sv_json json;

	if (!begin(&json, name))
		return;
	if (key)
		sv_json_string(&json, key, value);
	sv_json_end(&json);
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
	char text[SV_ADDRESS_TEXT_MAX];
	struct sv_address bound = { .port = 0 };
	struct sv_addresses own = { .count = 0 };
	struct sv_error no_socket;
	struct sv_json json;

	if (*event->text && sv_address_for_listening(&bound, event->text, &no_socket)) {
		sv_address_list_own(&own, &bound);
		say_addresses(&own, &bound);
	} else {
		sv_say("Listening through the proxy, at your peers' servers.");
	}
	if (!settings->endpoint.auto_answer && sv_console_has_ended())
		sv_warn("nobody can answer: there is no standard input, and no --auto-answer");
	if (!begin(&json, "listening"))
		return;
	sv_json_integer(&json, "port", bound.port);
	sv_json_open(&json, "addresses", '[');
	for (size_t i = 0; i < own.count; i++)
		sv_json_string(&json, NULL, sv_address_format(text, &own.at[i], 0));
	sv_json_close(&json, ']');
	sv_public_key_fingerprint_text(text, &settings->identity->public_key);
	sv_json_string(&json, "fingerprint", text);
	sv_json_end(&json);
}

static void on_server(const struct svoice_event *event)
{
	struct sv_json json;

	if (event->error)
		sv_warn("%s; svoice keeps trying (%s)", event->error->cause, event->error->remedy);
	else
		sv_say("Your peers can reach you through %.*s.", (int)strcspn(event->text, "/"),
		       event->text);
	if (!begin(&json, "server"))
		return;
	sv_json_string(&json, "server", event->text);
	sv_json_bool(&json, "connected", !event->error);
	sv_json_string(&json, "message", event->error ? event->error->cause : NULL);
	sv_json_end(&json);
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
	emit(is_reply ? "reply" : "invite", "code", event->text);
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
	emit("calling", "to", event->peer->label);
}

static void say_party(const char *opening, const struct svoice_peer *peer)
{
	char ip[300], where[310] = "";

	if (*peer->address)
		snprintf(where, sizeof where, " at %s", ip_of(ip, peer->address));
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
	struct sv_json json;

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
	if (!begin_party(&json, "ringing", peer))
		return;
	sv_json_bool(&json, "incoming", peer->is_incoming);
	sv_json_bool(&json, "group", event->stats->is_group);
	if (event->stats->is_group)
		add_peers(&json, event->stats);
	sv_json_end(&json);
}

static void on_turned_away(const struct svoice_event *event)
{
	const struct svoice_peer *peer = event->peer;
	const char *who = *peer->name ? peer->name : peer->label;
	struct sv_json json;

	sv_say("Turned away a call from %s%s%s%s: %s.",
	       *peer->label ? "someone with the call key of " : "", who,
	       *who && *peer->address ? " at " : "",
	       *who || *peer->address ? peer->address : "someone", event->error->cause);
	if (!begin_party(&json, "turned_away", peer))
		return;
	sv_json_string(&json, "reason", reason_names[event->reason]);
	sv_json_end(&json);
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

static void add_terms(struct sv_json *json, const struct svoice_peer *peer)
{
	sv_json_string(json, "words", peer->words);
	sv_json_string(json, "keys", keys_names[peer->keys]);
	sv_json_integer(json, "protocol", peer->protocol);
	sv_json_bool(json, "post_quantum_auth", peer->has_post_quantum_auth);
	sv_json_string(json, "path", paths[peer->path].name);
	sv_json_string(json, "cipher", peer->cipher);
	sv_json_string(json, "codec", peer->codec);
	sv_json_number(json, "codec_kbit_per_s", peer->codec_kbit_per_s);
	sv_json_number(json, "frame_ms", peer->frame_ms);
	sv_json_integer(json, "channels", peer->channels);
	sv_json_integer(json, "frames_per_packet", peer->frames_per_packet);
	sv_json_integer(json, "packet_bytes", peer->packet_bytes);
	sv_json_number(json, "wire_kbit_per_s", peer->wire_kbit_per_s);
	sv_json_number(json, "setup_ms", peer->setup_ms);
}

static void on_joined(const struct svoice_event *event)
{
	struct sv_json json;

	say_party("Joined by", event->peer);
	say_words(event->peer, true);
	if (!begin_party(&json, "joined", event->peer))
		return;
	add_terms(&json, event->peer);
	sv_json_end(&json);
}

static void on_connected(const struct svoice_event *event)
{
	const struct svoice_peer *peer = event->peer;
	struct sv_json json;

	sv_say("Connected%s: %s at %.3g kbit/s, %s, %.3g kbit/s on the wire",
	       peer->is_mirror ? " to a mirror" : "", peer->codec, peer->codec_kbit_per_s,
	       peer->cipher, peer->wire_kbit_per_s);
	say_words(peer, event->stats->is_group);
	if (event->stats->is_muted)
		sv_say("You are muted.");
	if (settings->endpoint.record_folder)
		sv_say("You are recording this call.");
	if (!begin_party(&json, "connected", peer))
		return;
	add_terms(&json, peer);
	sv_json_bool(&json, "muted", event->stats->is_muted);
	sv_json_bool(&json, "group", event->stats->is_group);
	sv_json_end(&json);
}

static void on_group(const struct svoice_event *event)
{
	char title[300];
	struct sv_json json;

	sv_say("This is a GROUP call, hosted by %s.",
	       event->peer ? sv_party_title(title, event->peer) : "you");
	if (event->peer)
		say_members(event->stats, event->peer);
	if (!begin(&json, "group"))
		return;
	sv_json_bool(&json, "hosting", !event->peer);
	add_peers(&json, event->stats);
	sv_json_end(&json);
}

static void on_left(const struct svoice_event *event)
{
	const struct svoice_peer *peer = event->peer;
	bool had_joined = peer->state == SVOICE_TALKING;
	char title[300];
	struct sv_json json;

	if (sv_is_missed_call(event))
		sv_say("Missed a call from %s.", sv_party_title(title, peer));
	else if (event->error)
		sv_warn("%s%s%s", event->error->cause, *event->error->remedy ? "; " : "",
		        event->error->remedy);
	else
		sv_say(had_joined ? "%s has left." : "%s did not join.",
		       sv_party_title(title, peer));
	if (!begin_party(&json, had_joined ? "left" : "not_joined", peer))
		return;
	if (!had_joined)
		add_text(&json, "to", peer->label);
	sv_json_string(&json, "reason", reason_names[event->reason]);
	sv_json_end(&json);
}

static void on_verified(const struct svoice_event *event)
{
	bool is_saved =
		settings->endpoint.peers_path && !(settings->endpoint.flags & SVOICE_NO_SAVE);
	struct sv_json json;

	sv_say(is_saved ? "Verified, and saved as %s." : "Verified as %s, for this call only.",
	       event->peer->name);
	if (!begin_party(&json, "verified", event->peer))
		return;
	sv_json_bool(&json, "saved", is_saved);
	sv_json_end(&json);
}

static void on_mute(const struct svoice_event *event)
{
	/* The live display shows it, and push-to-talk would fill the screen. */
	if (settings->json || !sv_print_is_live())
		sv_say(event->stats->is_muted ? "Muted." : "Unmuted.");
	emit(event->stats->is_muted ? "muted" : "unmuted", NULL, NULL);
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
	struct sv_json json;

	sv_say("Path%s: %s%s%s.", about(whom, event), paths[peer->path].words, why ? "; " : "",
	       why ? why : "");
	if (!begin_party(&json, "path", peer))
		return;
	sv_json_string(&json, "path", paths[peer->path].name);
	sv_json_string(&json, "why", why);
	sv_json_end(&json);
}

static void on_moved(const struct svoice_event *event)
{
	char whom[310];
	struct sv_json json;

	if (!*event->peer->address)
		return;
	sv_say("The other end%s has moved to %s.", about(whom, event), event->peer->address);
	if (begin_party(&json, "moved", event->peer))
		sv_json_end(&json);
}

static void on_flow(const struct svoice_event *event)
{
	const struct svoice_peer *peer = event->peer;
	char whom[310];
	struct sv_json json;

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
	if (!begin_party(&json, "flow", peer))
		return;
	sv_json_bool(&json, "hearing", peer->is_hearing);
	sv_json_bool(&json, "heard", peer->is_heard);
	sv_json_end(&json);
}

static void on_rate(const struct svoice_event *event)
{
	const struct svoice_peer *peer = event->peer;
	char whom[310];
	struct sv_json json;

	sv_say("To fit the link%s: now sending %s at %.3g kbit/s, %.3g on the wire.",
	       about(whom, event), peer->codec, peer->codec_kbit_per_s, peer->wire_kbit_per_s);
	if (!begin_party(&json, "rate", peer))
		return;
	sv_json_number(&json, "wire_kbit_per_s", peer->wire_kbit_per_s);
	sv_json_string(&json, "codec", peer->codec);
	sv_json_number(&json, "codec_kbit_per_s", peer->codec_kbit_per_s);
	sv_json_integer(&json, "frames_per_packet", peer->frames_per_packet);
	sv_json_end(&json);
}

static void on_recording(const struct svoice_event *event)
{
	char title[300];
	struct sv_json json;

	sv_say("%s is RECORDING this call.", sv_party_title(title, event->peer));
	if (begin_party(&json, "recording", event->peer))
		sv_json_end(&json);
}

static void on_device(const struct svoice_event *event)
{
	bool is_microphone = event->kind == SVOICE_EVENT_MICROPHONE;
	bool is_lost =
		is_microphone ? event->stats->has_lost_microphone : event->stats->has_lost_speaker;
	const char *kind = is_microphone ? "microphone" : "speaker";
	const char *name = is_microphone ? settings->endpoint.capture : settings->endpoint.playback;
	struct sv_json json;

	if (is_lost)
		sv_warn("lost the %s \"%s\"; the call goes on, and svoice keeps trying it", kind,
		        name);
	else
		sv_say("The %s is back.", kind);
	if (!begin(&json, "device"))
		return;
	sv_json_string(&json, "kind", kind);
	sv_json_string(&json, "name", name);
	sv_json_bool(&json, "working", !is_lost);
	sv_json_end(&json);
}

static void on_status(const struct svoice_event *event)
{
	const struct svoice_stats *stats = event->stats;
	char title[300];
	struct sv_json json;

	if (begin(&json, "status")) {
		sv_json_string(&json, "state", state_names[stats->state]);
		sv_json_bool(&json, "muted", stats->is_muted);
		sv_json_number(&json, "level_db", stats->level_db);
		add_peers(&json, stats);
		sv_json_end(&json);
		return; /* a watchdog asks often, and would fill the log */
	}
	sv_say("Status: %s%s.", state_names[stats->state], stats->is_muted ? ", muted" : "");
	for (size_t i = 0; i < stats->peer_count; i++) {
		const struct svoice_peer *peer = stats->peers[i];

		if (peer->state == SVOICE_TALKING)
			sv_say("  %s: %s, %.0f dB, %s, %.0f%% lost", sv_party_title(title, peer),
			       trust_names[peer->trust], peer->level_db, paths[peer->path].brief,
			       peer->recent_loss_percent);
		else
			sv_say("  %s: not connected", sv_party_title(title, peer));
	}
}

/* ---- After a call ---- */

static void on_ended(const struct svoice_event *event)
{
	if (event->peer->state == SVOICE_IDLE) /* nobody was dialled or rang */
		return;
	emit("ended", "reason", reason_names[event->reason]);
	if (sv_is_missed_call(event))
		sv_say("Missed call.");
	else if (!event->error)
		sv_say(event->reason == SVOICE_HUNG_UP ? "You hung up." : "The other end hung up.");
}

static uint64_t dropped(const struct svoice_stats *stats)
{
	return stats->malformed + stats->stray + stats->forged + stats->replayed + stats->throttled;
}

static void say_summary(const struct svoice_event *event)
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
	if (dropped(stats))
		sv_say("Datagrams dropped as damaged, repeated or stray: %" PRIu64 ".",
		       dropped(stats));
	if (xruns)
		sv_say("Sound device xruns: %" PRIu64 ".", xruns);
	if (*event->text)
		sv_say("Recorded: %s", event->text);
}

static void on_summary(const struct svoice_event *event)
{
	const struct svoice_stats *stats = event->stats;
	const struct svoice_peer *peer = event->peer;
	const struct {
		const char *key;
		uint64_t count;
	} counts[] = {
		{ "packets_sent", peer->packets_sent },
		{ "packets_unsent", peer->packets_unsent },
		{ "packets_received", peer->packets_received },
		{ "packets_lost", peer->packets_lost },
		{ "packets_late", peer->packets_late },
		{ "frames_decoded", peer->frames_decoded },
		{ "frames_recovered", peer->frames_recovered },
		{ "frames_concealed", peer->frames_concealed },
		{ "dropped", dropped(stats) },
		{ "dropped_malformed", stats->malformed },
		{ "dropped_stray", stats->stray },
		{ "dropped_forged", stats->forged },
		{ "dropped_replayed", stats->replayed },
		{ "dropped_throttled", stats->throttled },
		{ "microphone_xruns", stats->microphone_xruns },
		{ "speaker_xruns", stats->speaker_xruns },
	};
	struct sv_json json;

	say_summary(event);
	if (!begin(&json, "summary"))
		return;
	sv_json_number(&json, "seconds", stats->seconds);
	sv_json_number(&json, "estimated_delay_ms", peer->delay_ms);
	sv_json_number(&json, "round_trip_ms", peer->round_trip_ms);
	sv_json_number(&json, "loss_percent", peer->loss_percent);
	sv_json_number(&json, "drift_ppm", peer->drift_ppm);
	for (size_t i = 0; i < SV_COUNT(counts); i++)
		sv_json_integer(&json, counts[i].key, (int64_t)counts[i].count);
	add_text(&json, "recording", event->text);
	sv_json_end(&json);
}

/* ---- At any time ---- */

void sv_announce_problem(const struct sv_error *problem)
{
	struct sv_json json;

	sv_report(problem);
	if (!begin(&json, "error"))
		return;
	sv_json_string(&json, "message", problem->cause);
	sv_json_string(&json, "hint", problem->remedy);
	sv_json_integer(&json, "status", problem->status);
	sv_json_end(&json);
}

static void on_error(const struct svoice_event *event)
{
	struct sv_error problem;

	sv_error_import(&problem, event->error);
	sv_announce_problem(&problem);
}

static void on_warning(const struct svoice_event *event)
{
	const struct svoice_error *warning = event->error;
	struct sv_json json;

	sv_warn("%s%s%s", warning->cause, *warning->remedy ? "; " : "", warning->remedy);
	if (!begin(&json, "warning"))
		return;
	sv_json_string(&json, "message", warning->cause);
	sv_json_string(&json, "hint", warning->remedy);
	sv_json_end(&json);
}

static void on_notice(const struct svoice_event *event)
{
	sv_say("%s", event->text);
	emit("notice", "message", event->text);
}

static void on_message(const struct svoice_event *event)
{
	char time[32];
	struct sv_json json;

	sv_say("Message from %s (%s); svoice inbox plays it.", event->peer->name,
	       sv_stopwatch_text(time, event->seconds + 0.5));
	if (!begin_party(&json, "message", event->peer))
		return;
	sv_json_string(&json, "file", event->text);
	sv_json_number(&json, "seconds", event->seconds);
	sv_json_end(&json);
}

static void on_delivered(const struct svoice_event *event)
{
	struct sv_json json;

	sv_say("Your message has reached %s.", event->peer->name);
	if (!begin_party(&json, "sent", event->peer))
		return;
	sv_json_string(&json, "id", event->text);
	sv_json_bool(&json, "delivered", true);
	sv_json_end(&json);
}

static void announce_dropped(uint64_t count)
{
	struct sv_json json;

	sv_warn("%" PRIu64 " events were dropped while the output was blocked", count);
	if (!begin(&json, "dropped"))
		return;
	sv_json_integer(&json, "events", (int64_t)count);
	sv_json_end(&json);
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
		announce_dropped(event->dropped);
	announcers[event->kind](event);
}
