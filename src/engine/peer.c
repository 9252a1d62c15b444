#include "engine/peer.h"

#include <math.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>

#include "engine/endpoint.h"
#include "engine/report.h"
#include "net/address.h"

_Static_assert(sizeof((struct svoice_peer *)0)->words >= (size_t)SV_WORDS_SIZE &&
                       sizeof((struct svoice_peer *)0)->address >= SV_ADDRESS_TEXT_MAX &&
                       sizeof((struct svoice_peer *)0)->name >= SV_PEER_NAME_SIZE,
               "the public sizes are frozen");
_Static_assert((int)SVOICE_PATH_SERVER == SV_PATH_SERVER && (int)SVOICE_PATH_HOST == SV_PATH_HOST,
               "kinds of path are converted by a cast");

enum {
	UDP_IPV4_HEADERS = 28,
	UDP_IPV6_HEADERS = 48
};

struct sv_call_peer *sv_peer_new(struct svoice *endpoint, enum sv_peer_stage stage)
{
	struct sv_call_peer *peer = calloc(1, sizeof *peer), **end = &endpoint->peers;

	if (!peer)
		return NULL;
	peer->stage = stage;
	peer->began_at = sv_now();
	peer->due_at = SV_NEVER;
	peer->shown = sv_report_unknown_peer();
	peer->shown.id = ++endpoint->last_id;
	randombytes_buf(peer->token, sizeof peer->token);
	while (*end)
		end = &(*end)->next;
	return *end = peer;
}

void sv_peer_disconnect(struct svoice *endpoint, struct sv_call_peer *peer,
                        enum sv_end_reason reason)
{
	sv_channel_disconnect(endpoint->channel, peer->connection, reason);
	if (peer->search)
		sv_paths_forget(endpoint->paths, peer->search);
	if (peer->stream)
		sv_media_remove(&endpoint->media, peer->stream);
	peer->connection = SV_NO_CONNECTION;
	peer->search = 0;
	peer->stream = NULL;
}

void sv_peer_free(struct svoice *endpoint, struct sv_call_peer *peer)
{
	struct sv_call_peer **link = &endpoint->peers, **former = endpoint->former_peers;

	while (*link != peer)
		link = &(*link)->next;
	*link = peer->next;
	free(peer->target_text);
	if (peer->stage != SV_PEER_TALKING) {
		free(peer);
		return;
	}
	free(former[SV_FORMER_PEERS_MAX - 1]);
	for (size_t i = SV_FORMER_PEERS_MAX - 1; i > 0; i--)
		former[i] = former[i - 1];
	former[0] = peer;
}

struct sv_call_peer *sv_peer_with_id(struct svoice *endpoint, svoice_id id)
{
	struct sv_call_peer *peer = endpoint->peers;

	while (peer && peer->shown.id != id)
		peer = peer->next;
	return peer;
}

struct sv_call_peer *sv_peer_with_connection(struct svoice *endpoint, sv_connection_id id)
{
	struct sv_call_peer *peer = id == SV_NO_CONNECTION ? NULL : endpoint->peers;

	while (peer && peer->connection != id)
		peer = peer->next;
	return peer;
}

struct sv_call_peer *sv_peer_with_search(struct svoice *endpoint, uint64_t search)
{
	struct sv_call_peer *peer = endpoint->peers;

	while (peer && peer->search != search)
		peer = peer->next;
	return peer;
}

struct sv_call_peer *sv_peer_with_key(struct svoice *endpoint, const uint8_t *call_key)
{
	for (struct sv_call_peer *peer = endpoint->peers; peer; peer = peer->next)
		if (sv_peer_is_in_call(peer) && peer->has_key &&
		    memcmp(peer->key.call, call_key, sizeof peer->key.call) == 0)
			return peer;
	return NULL;
}

uint64_t sv_peer_search(struct svoice *endpoint, struct sv_call_peer *peer)
{
	if (!peer->search)
		peer->search = ++endpoint->last_id;
	return peer->search;
}

void sv_peer_set_path(struct sv_call_peer *peer, const struct sv_path *path)
{
	peer->path = *path;
	peer->shown.path = (enum svoice_path)path->kind;
	peer->shown.address[0] = '\0';
	if (path->kind < SV_PATH_HOST)
		sv_address_format(peer->shown.address, &path->remote, 0);
}

const char *sv_peer_title(const struct svoice_peer *peer)
{
	return *peer->name ? peer->name : *peer->label ? peer->label : "the caller";
}

/* ---- Trust ---- */

void sv_peer_take_proof(struct sv_call_peer *peer, const struct sv_event *event)
{
	peer->has_key = true;
	peer->key = *event->peer;
	peer->terms = event->terms;
	peer->shown.protocol = event->protocol;
	peer->shown.has_post_quantum_auth = event->post_quantum_auth;
	sv_peer_set_path(peer, &event->path);
}

static enum svoice_keys compare_keys(const struct sv_peer *saved, const struct sv_call_peer *peer)
{
	enum sv_key_match match = sv_public_key_compare(&saved->key, &peer->key);

	return match == SV_KEYS_CONFLICT ? SVOICE_KEYS_CONFLICT
	       : match == SV_KEYS_MORE   ? SVOICE_KEYS_NEWER
	                                 : SVOICE_KEYS_AGREE;
}

/* Each of a person's names has keys of its own in the file, and files may go to any of them. */
static enum svoice_keys compare_all_keys(const struct sv_peers *list,
                                         const struct sv_call_peer *peer)
{
	enum svoice_keys worst = SVOICE_KEYS_AGREE;

	for (size_t i = 0; i < list->count; i++)
		if (sv_public_key_same_person(&list->peers[i].key, &peer->key))
			worst = SV_MAX(worst, compare_keys(&list->peers[i], peer));
	return worst;
}

/* Incoming calls are matched by key alone. */
static const struct sv_peer *other_peer_there(const struct svoice *endpoint,
                                              const struct sv_call_peer *peer)
{
	char reached[SV_ADDRESS_TEXT_MAX];

	if (!*peer->target.address)
		return NULL;
	sv_address_format(reached, &peer->path.remote, SV_DEFAULT_PORT);
	return sv_saved_peers_other_at(&endpoint->saved, &peer->key, peer->target.address, reached);
}

bool sv_peer_identify(struct svoice *endpoint, struct sv_call_peer *peer)
{
	const struct sv_peers *list = &endpoint->saved.list;
	const struct sv_peer *saved = sv_peers_find_key(list, &peer->key);
	const struct sv_peer *other = other_peer_there(endpoint, peer);
	struct svoice_peer *shown = &peer->shown;

	sv_public_key_fingerprint_text(shown->fingerprint, &peer->key);
	snprintf(shown->expected, sizeof shown->expected, "%s", other ? other->name : "");
	snprintf(shown->name, sizeof shown->name, "%s", saved ? saved->name : "");
	shown->keys = compare_all_keys(list, peer);
	shown->trust = saved                 ? SVOICE_TRUST_VERIFIED
	               : other               ? SVOICE_TRUST_CHANGED
	               : peer->member.number ? SVOICE_TRUST_INTRODUCED
	                                     : SVOICE_TRUST_NEW;
	/* The channel sees to this, but it may have asked before the list was read again. */
	return !saved || !saved->key.has_v2_keys || shown->has_post_quantum_auth;
}

static struct sv_call_peer *peer_to_verify(struct svoice *endpoint, svoice_id id)
{
	struct sv_call_peer *peer = sv_peer_with_id(endpoint, id);

	for (size_t i = 0; !peer && i < SV_FORMER_PEERS_MAX; i++)
		if (endpoint->former_peers[i] && endpoint->former_peers[i]->shown.id == id)
			peer = endpoint->former_peers[i];
	return peer && peer->stage == SV_PEER_TALKING ? peer : NULL;
}

void sv_peer_verified(struct svoice *endpoint, const struct svoice_peer *verified)
{
	struct sv_call_peer *peer = sv_peer_with_id(endpoint, verified->id);
	struct svoice_peer former = *verified, *shown = peer ? &peer->shown : &former;

	memcpy(shown->name, verified->name, sizeof shown->name);
	shown->trust = SVOICE_TRUST_VERIFIED;
	if (!sv_settings_has(&endpoint->settings, SVOICE_NO_SAVE))
		shown->keys = SVOICE_KEYS_AGREE;
	sv_report_peer(endpoint, SVOICE_EVENT_VERIFIED, shown);
}

void sv_peer_verify(struct svoice *endpoint, svoice_id id, const char *name)
{
	const struct sv_call_peer *peer = peer_to_verify(endpoint, id);
	const struct sv_peer *namesake = sv_peers_find_name(&endpoint->saved.list, name);
	struct svoice_peer nobody = sv_report_unknown_peer();
	struct sv_ending failed = { .reason = SVOICE_FAILED };

	if (!peer) {
		sv_error_set(&failed.error, SV_EXIT_USAGE,
		             "verify during a call, once the words agree",
		             "there is nobody to verify");
		sv_report_ending(endpoint, SVOICE_EVENT_ERROR, &nobody, &failed);
		return;
	}
	/* The user was warned of the conflict. Another person's name is never taken over. */
	bool mends = peer->shown.keys == SVOICE_KEYS_CONFLICT && namesake &&
	             sv_public_key_same_person(&namesake->key, &peer->key);
	struct sv_save save = { .key = peer->key,
		                .mode = mends ? SV_SAVE_REPLACE_KEYS : SV_SAVE_ADD_KEYS,
		                .verified = peer->shown };

	snprintf(save.name, sizeof save.name, "%s", name);
	memcpy(save.verified.name, save.name, sizeof save.name);
	memcpy(save.address, peer->target.address, sizeof save.address);
	if (!endpoint->saved.path || sv_settings_has(&endpoint->settings, SVOICE_NO_SAVE))
		sv_peer_verified(endpoint, &save.verified);
	else if (!sv_saved_peers_save(&endpoint->saved, &save) && !sv_fail_memory(&failed.error))
		sv_report_ending(endpoint, SVOICE_EVENT_ERROR, &peer->shown, &failed);
}

/* ---- Voice ---- */

static int send_voice(void *context, const struct sv_datagram *datagram)
{
	return sv_endpoint_send(context, &datagram->path, datagram->bytes, datagram->len);
}

void sv_peer_apply_volume(const struct svoice *endpoint, const struct sv_call_peer *peer)
{
	if (peer->stream)
		sv_voice_set_gain(
			peer->stream,
			(float)pow(10, (endpoint->volume_db + peer->shown.volume_db) / 20));
}

static void show_format(struct svoice_peer *shown, const struct sv_voice_format *format)
{
	shown->codec = sv_codec_name(format->codec);
	shown->codec_kbit_per_s = sv_voice_kbit_per_s(format);
	shown->frames_per_packet = format->frames_per_packet;
	shown->frame_ms = sv_milliseconds(sv_voice_frame_time(format));
	shown->channels = sv_voice_channels(format);
}

bool sv_peer_start_stream(struct svoice *endpoint, struct sv_call_peer *peer,
                          struct sv_sender *sender, struct sv_error *err)
{
	struct svoice_peer *shown = &peer->shown;
	const struct sv_voice_format *format = &peer->terms.format;
	struct sv_voice_stream_config config = { .format = *format,
		                                 .version =
		                                         (enum sv_payload_version)shown->protocol,
		                                 .sender = sender,
		                                 .send = send_voice,
		                                 .context = endpoint };
	unsigned headers = peer->path.kind >= SV_PATH_HOST || sv_address_is_ipv4(&peer->path.remote)
	                           ? UDP_IPV4_HEADERS
	                           : UDP_IPV6_HEADERS;

	peer->sending = *format;
	show_format(shown, format);
	shown->cipher = peer->terms.suite->name;
	shown->is_mirror = peer->terms.mirror && !shown->is_incoming;
	shown->is_hearing = shown->is_heard = true;
	shown->packet_bytes = (unsigned)sv_terms_packet_bytes(&peer->terms);
	shown->wire_kbit_per_s =
		8.0 * (shown->packet_bytes + headers) / sv_milliseconds(sv_voice_tick(format));
	shown->setup_ms = sv_milliseconds(sv_now() - peer->began_at);
	peer->stream = sv_voice_add(sv_media_voice(&endpoint->media), &config, err);
	sv_peer_apply_volume(endpoint, peer);
	return peer->stream != NULL;
}

static void show_figures(struct svoice_peer *shown, const struct sv_voice_stream_status *status)
{
	const struct sv_playout_stats *playout = &status->playout;

	shown->level_db = sv_report_decibels(status->level);
	shown->delay_ms = status->delay ? sv_milliseconds(status->delay) : NAN;
	shown->drift_ppm = playout->drift_ppm;
	shown->loss_percent = 100 * status->total_loss;
	shown->recent_loss_percent = 100 * playout->loss;
	shown->recent_sent_loss_percent = 100 * status->peer_loss;
	shown->packets_sent = status->packets;
	shown->packets_unsent = status->unsent;
	shown->packets_received = playout->received;
	shown->packets_lost = playout->lost;
	shown->packets_late = playout->late;
	shown->frames_decoded = playout->decoded;
	shown->frames_recovered = playout->recovered;
	shown->frames_concealed = playout->concealed;
	if (status->wire_kbit_per_s > 0) {
		show_format(shown, &status->sending);
		shown->wire_kbit_per_s = status->wire_kbit_per_s;
	}
}

static enum svoice_state state_of(const struct sv_call_peer *peer)
{
	switch (peer->stage) {
	case SV_PEER_DIALLING:
		return SVOICE_DIALLING;
	case SV_PEER_RINGING:
		return SVOICE_RINGING;
	case SV_PEER_TALKING:
		return SVOICE_TALKING;
	default:
		return SVOICE_IDLE;
	}
}

struct sv_voice_stream_status sv_peer_measure(struct svoice *endpoint, struct sv_call_peer *peer)
{
	struct sv_voice *voice = sv_media_voice(&endpoint->media);
	sv_time round_trip = sv_channel_info(endpoint->channel, peer->connection).round_trip;
	struct sv_voice_stream_status status = { .level = 0 };

	peer->shown.state = state_of(peer);
	peer->shown.is_host = peer == endpoint->call.group.host;
	if (!peer->stream || !voice)
		return status;
	status = sv_voice_stream_status(voice, peer->stream, round_trip);
	show_figures(&peer->shown, &status);
	peer->shown.round_trip_ms = round_trip ? sv_milliseconds(round_trip) : NAN;
	peer->shown.path_reason = sv_paths_why_indirect(endpoint->paths, peer->search);
	return status;
}
