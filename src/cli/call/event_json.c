#include "cli/call/event_json.h"

#include "cli/call/describe.h"
#include "cli/json.h"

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

static struct sv_json begin(const char *name)
{
	struct sv_json json = sv_json_begin();

	sv_json_string(&json, "event", name);
	return json;
}

static void add_text(struct sv_json *json, const char *key, const char *text)
{
	sv_json_string(json, key, *text ? text : NULL);
}

static void add_party(struct sv_json *json, const struct svoice_peer *peer)
{
	add_text(json, "peer", peer->name);
	sv_json_string(json, "trust", sv_trust_name(peer->trust));
	add_text(json, "fingerprint", peer->fingerprint);
	add_text(json, "address", peer->address);
	if (peer->trust == SVOICE_TRUST_INTRODUCED)
		add_text(json, "introduced_as", peer->label);
}

static void add_peers(struct sv_json *json, const struct svoice_stats *stats)
{
	sv_json_open(json, "peers", '[');
	for (size_t i = 0; i < stats->peer_count; i++) {
		const struct svoice_peer *peer = stats->peers[i];

		sv_json_open(json, NULL, '{');
		add_party(json, peer);
		sv_json_string(json, "state", sv_state_name(peer->state));
		sv_json_number(json, "level_db", peer->level_db);
		sv_json_string(json, "path",
		               peer->state >= SVOICE_RINGING ? sv_path_name(peer->path) : NULL);
		sv_json_number(json, "loss_percent", peer->recent_loss_percent);
		sv_json_number(json, "delay_ms", peer->delay_ms);
		sv_json_number(json, "volume_db", peer->volume_db);
		sv_json_close(json, '}');
	}
	sv_json_close(json, ']');
}

static void add_terms(struct sv_json *json, const struct svoice_peer *peer)
{
	sv_json_string(json, "words", peer->words);
	sv_json_string(json, "keys", keys_names[peer->keys]);
	sv_json_integer(json, "protocol", peer->protocol);
	sv_json_bool(json, "post_quantum_auth", peer->has_post_quantum_auth);
	sv_json_string(json, "path", sv_path_name(peer->path));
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

static void add_code(struct sv_json *json, const struct svoice_event *event)
{
	sv_json_string(json, "code", event->text);
}

static void add_reason(struct sv_json *json, const struct svoice_event *event)
{
	sv_json_string(json, "reason", reason_names[event->reason]);
}

static void add_server(struct sv_json *json, const struct svoice_event *event)
{
	sv_json_string(json, "server", event->text);
	sv_json_bool(json, "connected", !event->error);
	sv_json_string(json, "message", event->error ? event->error->cause : NULL);
}

static void add_calling(struct sv_json *json, const struct svoice_event *event)
{
	sv_json_string(json, "to", event->peer->label);
}

static void add_ringing(struct sv_json *json, const struct svoice_event *event)
{
	sv_json_bool(json, "incoming", event->peer->is_incoming);
	sv_json_bool(json, "group", event->stats->is_group);
	if (event->stats->is_group)
		add_peers(json, event->stats);
}

static void add_joined(struct sv_json *json, const struct svoice_event *event)
{
	add_terms(json, event->peer);
}

static void add_connected(struct sv_json *json, const struct svoice_event *event)
{
	add_terms(json, event->peer);
	sv_json_bool(json, "muted", event->stats->is_muted);
	sv_json_bool(json, "group", event->stats->is_group);
}

static void add_group(struct sv_json *json, const struct svoice_event *event)
{
	sv_json_bool(json, "hosting", !event->peer);
	add_peers(json, event->stats);
}

static void add_left(struct sv_json *json, const struct svoice_event *event)
{
	if (event->peer->state != SVOICE_TALKING)
		add_text(json, "to", event->peer->label);
	add_reason(json, event);
}

static void add_path(struct sv_json *json, const struct svoice_event *event)
{
	sv_json_string(json, "path", sv_path_name(event->peer->path));
	sv_json_string(json, "why", event->peer->path_reason);
}

static void add_flow(struct sv_json *json, const struct svoice_event *event)
{
	sv_json_bool(json, "hearing", event->peer->is_hearing);
	sv_json_bool(json, "heard", event->peer->is_heard);
}

static void add_rate(struct sv_json *json, const struct svoice_event *event)
{
	const struct svoice_peer *peer = event->peer;

	sv_json_number(json, "wire_kbit_per_s", peer->wire_kbit_per_s);
	sv_json_string(json, "codec", peer->codec);
	sv_json_number(json, "codec_kbit_per_s", peer->codec_kbit_per_s);
	sv_json_integer(json, "frames_per_packet", peer->frames_per_packet);
}

static void add_status(struct sv_json *json, const struct svoice_event *event)
{
	sv_json_string(json, "state", sv_state_name(event->stats->state));
	sv_json_bool(json, "muted", event->stats->is_muted);
	sv_json_number(json, "level_db", event->stats->level_db);
	add_peers(json, event->stats);
}

static void add_summary(struct sv_json *json, const struct svoice_event *event)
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
		{ "dropped", sv_datagrams_dropped(stats) },
		{ "dropped_malformed", stats->malformed },
		{ "dropped_stray", stats->stray },
		{ "dropped_forged", stats->forged },
		{ "dropped_replayed", stats->replayed },
		{ "dropped_throttled", stats->throttled },
		{ "microphone_xruns", stats->microphone_xruns },
		{ "speaker_xruns", stats->speaker_xruns },
	};

	sv_json_number(json, "seconds", stats->seconds);
	sv_json_number(json, "estimated_delay_ms", peer->delay_ms);
	sv_json_number(json, "round_trip_ms", peer->round_trip_ms);
	sv_json_number(json, "loss_percent", peer->loss_percent);
	sv_json_number(json, "drift_ppm", peer->drift_ppm);
	for (size_t i = 0; i < SV_COUNT(counts); i++)
		sv_json_integer(json, counts[i].key, (int64_t)counts[i].count);
	add_text(json, "recording", event->text);
}

static void add_notice(struct sv_json *json, const struct svoice_event *event)
{
	sv_json_string(json, "message", event->text);
}

static void add_warning(struct sv_json *json, const struct svoice_event *event)
{
	sv_json_string(json, "message", event->error->cause);
	sv_json_string(json, "hint", event->error->remedy);
}

static void add_error(struct sv_json *json, const struct svoice_event *event)
{
	add_warning(json, event);
	sv_json_integer(json, "status", event->error->kind);
}

static void add_message(struct sv_json *json, const struct svoice_event *event)
{
	sv_json_string(json, "file", event->text);
	sv_json_number(json, "seconds", event->seconds);
}

static void add_delivered(struct sv_json *json, const struct svoice_event *event)
{
	sv_json_string(json, "id", event->text);
	sv_json_bool(json, "delivered", true);
}

static void add_listening(struct sv_json *json, const struct svoice_event *event,
                          const struct sv_call_settings *settings)
{
	char text[SV_ADDRESS_TEXT_MAX];
	struct sv_address bound;
	struct sv_addresses own;

	sv_listening_addresses(&bound, &own, event);
	sv_json_integer(json, "port", bound.port);
	sv_json_open(json, "addresses", '[');
	for (size_t i = 0; i < own.count; i++)
		sv_json_string(json, NULL, sv_address_format(text, &own.at[i], 0));
	sv_json_close(json, ']');
	sv_public_key_fingerprint_text(text, &settings->identity->public_key);
	sv_json_string(json, "fingerprint", text);
}

static void add_device(struct sv_json *json, const char *kind, const char *name, bool is_lost)
{
	sv_json_string(json, "kind", kind);
	sv_json_string(json, "name", name);
	sv_json_bool(json, "working", !is_lost);
}

/* The keys that an event does not carry itself. */
static void add_settings(struct sv_json *json, const struct svoice_event *event,
                         const struct sv_call_settings *settings)
{
	if (event->kind == SVOICE_EVENT_LISTENING)
		add_listening(json, event, settings);
	else if (event->kind == SVOICE_EVENT_VERIFIED)
		sv_json_bool(json, "saved", sv_saves_peers(settings));
	else if (event->kind == SVOICE_EVENT_MICROPHONE)
		add_device(json, "microphone", settings->endpoint.capture,
		           event->stats->has_lost_microphone);
	else if (event->kind == SVOICE_EVENT_SPEAKER)
		add_device(json, "speaker", settings->endpoint.playback,
		           event->stats->has_lost_speaker);
}

static const struct {
	const char *name;
	void (*add)(struct sv_json *json, const struct svoice_event *event);
	bool has_party;
} forms[] = {
	[SVOICE_EVENT_LISTENING] = { "listening", NULL, false },
	[SVOICE_EVENT_SERVER] = { "server", add_server, false },
	[SVOICE_EVENT_INVITATION] = { "invite", add_code, false },
	[SVOICE_EVENT_REPLY] = { "reply", add_code, false },
	[SVOICE_EVENT_CALLING] = { "calling", add_calling, false },
	[SVOICE_EVENT_RINGING] = { "ringing", add_ringing, true },
	[SVOICE_EVENT_CONNECTED] = { "connected", add_connected, true },
	[SVOICE_EVENT_GROUP] = { "group", add_group, false },
	[SVOICE_EVENT_JOINED] = { "joined", add_joined, true },
	[SVOICE_EVENT_LEFT] = { "left", add_left, true },
	[SVOICE_EVENT_ENDED] = { "ended", add_reason, false },
	[SVOICE_EVENT_SUMMARY] = { "summary", add_summary, false },
	[SVOICE_EVENT_TURNED_AWAY] = { "turned_away", add_reason, true },
	[SVOICE_EVENT_VERIFIED] = { "verified", NULL, true },
	[SVOICE_EVENT_MUTE] = { "muted", NULL, false },
	[SVOICE_EVENT_PATH] = { "path", add_path, true },
	[SVOICE_EVENT_MOVED] = { "moved", NULL, true },
	[SVOICE_EVENT_FLOW] = { "flow", add_flow, true },
	[SVOICE_EVENT_RATE] = { "rate", add_rate, true },
	[SVOICE_EVENT_RECORDING] = { "recording", NULL, true },
	[SVOICE_EVENT_MICROPHONE] = { "device", NULL, false },
	[SVOICE_EVENT_SPEAKER] = { "device", NULL, false },
	[SVOICE_EVENT_STATUS] = { "status", add_status, false },
	[SVOICE_EVENT_NOTICE] = { "notice", add_notice, false },
	[SVOICE_EVENT_WARNING] = { "warning", add_warning, false },
	[SVOICE_EVENT_ERROR] = { "error", add_error, false },
	[SVOICE_EVENT_MESSAGE] = { "message", add_message, true },
	[SVOICE_EVENT_DELIVERED] = { "sent", add_delivered, true },
};

/* NULL for an event that has no line. */
static const char *name_of(const struct svoice_event *event)
{
	switch (event->kind) {
	case SVOICE_EVENT_MUTE:
		return event->stats->is_muted ? "muted" : "unmuted";
	case SVOICE_EVENT_LEFT:
		return event->peer->state == SVOICE_TALKING ? "left" : "not_joined";
	case SVOICE_EVENT_ENDED:
		return event->peer->state == SVOICE_IDLE ? NULL : "ended";
	case SVOICE_EVENT_MOVED:
		return *event->peer->address ? "moved" : NULL;
	default:
		return forms[event->kind].name;
	}
}

static void write_dropped(uint64_t count)
{
	struct sv_json json = begin("dropped");

	sv_json_integer(&json, "events", (int64_t)count);
	sv_json_end(&json);
}

void sv_event_json(const struct svoice_event *event, const struct sv_call_settings *settings)
{
	const char *name = name_of(event);

	if (event->dropped)
		write_dropped(event->dropped);
	if (!name)
		return;

	struct sv_json json = begin(name);
	if (forms[event->kind].has_party)
		add_party(&json, event->peer);
	if (forms[event->kind].add)
		forms[event->kind].add(&json, event);
	add_settings(&json, event, settings);
	sv_json_end(&json);
}

void sv_event_json_problem(const struct sv_error *problem)
{
	struct sv_json json = begin("error");

	sv_json_string(&json, "message", problem->cause);
	sv_json_string(&json, "hint", problem->remedy);
	sv_json_integer(&json, "status", problem->status);
	sv_json_end(&json);
}
