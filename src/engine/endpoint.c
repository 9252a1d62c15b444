#include "engine/endpoint.h"

#include <stdlib.h>

#include "base/priority.h"
#include "engine/dial.h"
#include "engine/incoming.h"
#include "net/address.h"

#define REPORT_INTERVAL (50 * SV_MS)
#define CLOSE_PATIENCE (3 * SV_SECOND)

enum {
	COMMANDS_MAX = 256,
	DATAGRAMS_PER_TURN = 64, /* so that a flood cannot hold up commands and timers */
};

int sv_endpoint_send(struct svoice *endpoint, const struct sv_path *path, const uint8_t *bytes,
                     size_t len)
{
	return path->transport == SV_HOST_TRANSPORT
	               ? sv_group_send(endpoint, path, bytes, len)
	               : sv_paths_send(endpoint->paths, path, bytes, len);
}

void sv_endpoint_update_listening(struct svoice *endpoint)
{
	const struct sv_settings *settings = &endpoint->settings;
	struct sv_listening listening = { .listens = endpoint->takes_calls,
		                          .is_silent = sv_settings_has(settings, SVOICE_SILENT),
		                          .preferences = sv_call_preferences(endpoint) };

	listening.preferences.is_group = sv_settings_has(settings, SVOICE_GROUP);
	sv_channel_listen(endpoint->channel, &listening);
}

/* ---- From the channel ---- */

static void on_send(void *context, const struct sv_path *path, const uint8_t *bytes, size_t len)
{
	sv_endpoint_send(context, path, bytes, len);
}

static void on_event(void *context, const struct sv_event *event)
{
	struct svoice *endpoint = context;
	struct sv_call_peer *peer = sv_peer_with_connection(endpoint, event->connection);

	endpoint->has_changed = true;
	if (event->kind == SV_EVENT_INCOMING || event->kind == SV_EVENT_TURNED_AWAY) {
		sv_incoming_take_event(endpoint, event);
	} else if (peer && sv_peer_is_in_call(peer)) {
		sv_call_take_event(endpoint, peer, event);
	} else if (event->kind == SV_EVENT_ANSWERED) { /* it crossed our hang-up */
		sv_sender_free(event->sender);
	} else if (peer && event->kind == SV_EVENT_ENDED) {
		sv_peer_free(endpoint, peer);
	}
}

static void on_voice(void *context, sv_connection_id id, uint32_t counter, const uint8_t *payload,
                     size_t len)
{
	struct svoice *endpoint = context;
	const struct sv_call_peer *peer = sv_peer_with_connection(endpoint, id);

	if (peer && peer->stream)
		sv_voice_put(peer->stream, counter, payload, len, endpoint->received_at, sv_now());
}

static void on_message(void *context, sv_connection_id id, unsigned type, const uint8_t *bytes,
                       size_t len)
{
	struct svoice *endpoint = context;
	struct sv_call_peer *peer = sv_peer_with_connection(endpoint, id);

	if (!peer)
		return;
	endpoint->has_changed = true;
	if (type == SV_MESSAGE_PATHS && peer->stage == SV_PEER_TALKING) {
		sv_paths_control(endpoint->paths, peer->search, bytes, len);
	} else if (type == SV_MESSAGE_ROSTER) {
		peer->has_roster = sv_roster_read(&peer->roster, bytes, len);
		if (peer->has_roster && sv_peer_is_in_call(peer))
			sv_group_take_roster(endpoint, peer);
	} else if (type == SV_MESSAGE_RECORDING && !peer->shown.is_recording) {
		peer->shown.is_recording = true;
		if (peer->stage == SV_PEER_TALKING && endpoint->call.was_announced)
			sv_report_peer(endpoint, SVOICE_EVENT_RECORDING, &peer->shown);
	}
}

static const struct sv_public_key *find_peer(void *context,
                                             const uint8_t call_key[static SV_X25519_BYTES])
{
	const struct sv_peer *saved =
		sv_peers_find_call_key(&((struct svoice *)context)->saved.list, call_key);

	return saved ? &saved->key : NULL;
}

static void want_frame_key(void *context, sv_connection_id id, const struct sv_suite *suite)
{
	struct svoice *endpoint = context;
	struct sv_call_peer *peer = sv_peer_with_connection(endpoint, id);

	if (peer)
		peer->wanted_frame_key = suite;
	endpoint->has_changed = true;
}

static void make_frame_key(void *job)
{
	struct sv_keygen *keygen = job;

	keygen->key = sv_frame_key_new(keygen->suite);
}

static void tend_keygen(struct svoice *endpoint)
{
	struct sv_keygen *keygen = &endpoint->keygen;
	struct sv_call_peer *peer = endpoint->peers;

	if (!sv_worker_is_idle(&keygen->worker))
		return;
	if (keygen->suite)
		sv_channel_give_frame_key(endpoint->channel, keygen->connection, keygen->key);
	keygen->key = NULL;
	while (peer && !peer->wanted_frame_key)
		peer = peer->next;
	keygen->suite = peer ? peer->wanted_frame_key : NULL;
	if (!peer)
		return;
	keygen->connection = peer->connection;
	peer->wanted_frame_key = NULL;
	sv_worker_run(&keygen->worker, make_frame_key, keygen);
}

/* ---- From the paths ---- */

static void on_found(void *context, uint64_t search, const struct sv_path *path)
{
	struct sv_call_peer *peer = sv_peer_with_search(context, search);

	if (peer)
		sv_dial_found(context, peer, path);
}

static void on_failed(void *context, uint64_t search, const struct sv_error *why)
{
	struct svoice *endpoint = context;
	struct sv_call_peer *peer = sv_peer_with_search(endpoint, search);

	if (peer)
		sv_dial_failed(endpoint, peer, why);
	else if (search == endpoint->invitation.id)
		sv_incoming_end_invitation(endpoint, why);
}

static void on_control(void *context, uint64_t search, const uint8_t *bytes, size_t len)
{
	struct svoice *endpoint = context;
	const struct sv_call_peer *peer = sv_peer_with_search(endpoint, search);

	if (peer) /* without it the call only stays on the path that it has */
		(void)!sv_channel_send_message(endpoint->channel, peer->connection,
		                               SV_MESSAGE_PATHS, bytes, len);
}

static void on_server(void *context, const char *server, const struct sv_error *problem)
{
	struct svoice_error error;
	struct svoice_event event = { .kind = SVOICE_EVENT_SERVER, .text = server };

	if (problem) {
		sv_error_export(&error, problem);
		event.error = &error;
	}
	sv_report_event(context, &event);
}

static void on_code(void *context, uint64_t search, const char *text, bool is_reply,
                    const char *warning)
{
	struct svoice_event event = { is_reply ? SVOICE_EVENT_REPLY : SVOICE_EVENT_INVITATION,
		                      .text = text };
	struct sv_error problem;

	(void)search;
	sv_report_event(context, &event);
	if (!warning)
		return;
	sv_error_set(&problem, SV_EXIT_NETWORK, "", "%s", warning);
	sv_report_problem(context, SVOICE_EVENT_WARNING, &problem);
}

static void on_met(void *context, uint64_t search, const struct sv_path *path,
                   const struct sv_fingerprint *other)
{
	struct sv_call_peer *peer = sv_peer_with_search(context, search);

	if (peer)
		sv_dial_met(context, peer, path, other);
	else
		sv_incoming_met(context, path, other);
}

static void on_mail(void *context, const struct sv_server *server)
{
	sv_mail_watcher_check(&((struct svoice *)context)->mail, server);
}

/* ---- From the workers ---- */

static void on_media_news(void *context, const struct sv_media_news *news)
{
	sv_call_take_news(context, news);
}

static void on_peers_reloaded(void *context)
{
	struct svoice *endpoint = context;

	if (endpoint->saved.problem.status != SV_EXIT_OK && endpoint->role != SV_ROLE_CALLER)
		sv_report_problem(endpoint, SVOICE_EVENT_ERROR, &endpoint->saved.problem);
	sv_paths_set_peers(endpoint->paths, &endpoint->saved.list);
	sv_mail_watcher_check(&endpoint->mail, NULL);
}

static void on_peer_saved(void *context, const struct sv_save *save)
{
	if (!save->ok)
		sv_report_ending(context, SVOICE_EVENT_ERROR,
		                 save->verified.id ? &save->verified : NULL,
		                 &(struct sv_ending){ .error = save->error });
	else if (save->verified.id)
		sv_peer_verified(context, &save->verified);
}

/* ---- From the program ---- */

static void set_volume(struct svoice *endpoint, svoice_id id, double decibels)
{
	if (!id)
		endpoint->volume_db = decibels;
	for (struct sv_call_peer *peer = endpoint->peers; peer; peer = peer->next) {
		if (peer->shown.id == id)
			peer->shown.volume_db = decibels;
		sv_peer_apply_volume(endpoint, peer);
	}
}

static void hang_up(struct svoice *endpoint, svoice_id call)
{
	if (!call)
		sv_incoming_end_invitation(endpoint, NULL);
	if (!call || call == endpoint->call.id)
		sv_call_hang_up(endpoint);
}

static void begin_closing(struct svoice *endpoint)
{
	endpoint->close_by = sv_now() + CLOSE_PATIENCE;
	endpoint->takes_calls = false;
	sv_endpoint_update_listening(endpoint);
	sv_media_stop_playing(&endpoint->media);
	hang_up(endpoint, 0);
}

static void obey(struct svoice *endpoint, struct sv_endpoint_command *command)
{
	switch (command->kind) {
	case SV_COMMAND_DIAL:
		sv_dial_start_call(endpoint, command->text, command->count);
		break;
	case SV_COMMAND_ADD:
		sv_dial_add(endpoint, command->text);
		break;
	case SV_COMMAND_REPLY:
		sv_incoming_take_reply(endpoint, command->text);
		break;
	case SV_COMMAND_ANSWER:
		sv_incoming_answer(endpoint, sv_peer_with_id(endpoint, command->id));
		break;
	case SV_COMMAND_REMOVE:
		sv_group_remove(endpoint, sv_peer_with_id(endpoint, command->id));
		break;
	case SV_COMMAND_VERIFY:
		sv_peer_verify(endpoint, command->id, command->text);
		break;
	case SV_COMMAND_VOLUME:
		set_volume(endpoint, command->id, command->decibels);
		break;
	case SV_COMMAND_PLAY:
		sv_media_play(&endpoint->media, command->text);
		command->text = NULL;
		break;
	case SV_COMMAND_MUTE:
		endpoint->is_muted = command->is_muted;
		sv_call_apply_mute(endpoint);
		sv_report_peer(endpoint, SVOICE_EVENT_MUTE, NULL);
		break;
	case SV_COMMAND_HANG_UP:
		hang_up(endpoint, command->id);
		break;
	case SV_COMMAND_STATUS:
		sv_report_peer(endpoint, SVOICE_EVENT_STATUS, NULL);
		break;
	case SV_COMMAND_CLOSE:
		begin_closing(endpoint);
		break;
	}
}

static void take_commands(struct svoice *endpoint)
{
	struct sv_endpoint_command command;

	for (size_t left = sv_ring_readable(&endpoint->commands); left; left--) {
		sv_ring_read(&endpoint->commands, &command, 1);
		obey(endpoint, &command);
		free(command.text);
		endpoint->report_at = 0;
	}
}

void sv_endpoint_command(struct svoice *endpoint, const struct sv_endpoint_command *command)
{
	while (!sv_ring_write(&endpoint->commands, command, 1))
		sv_sleep_until(sv_now() + SV_MS);
	sv_wakeup_signal(&endpoint->wakeup);
}

/* ---- The network thread ---- */

static void receive_waiting(struct svoice *endpoint)
{
	struct sv_datagram datagram;

	for (int i = 0; i < DATAGRAMS_PER_TURN && sv_paths_receive(endpoint->paths, &datagram);
	     i++) {
		endpoint->received_at = sv_now();
		if (!sv_group_receive(endpoint, datagram.bytes, datagram.len))
			sv_channel_receive(endpoint->channel, datagram.bytes, datagram.len,
			                   &datagram.path, endpoint->received_at);
	}
}

static void publish(struct svoice *endpoint)
{
	struct sv_stats_copy copy;

	sv_report_stats(endpoint, &copy);
	sv_events_publish(&endpoint->events, &copy);
}

/* In a call packets wake the thread often enough, so the deadline is a late one. */
static sv_time report(struct svoice *endpoint, sv_time now)
{
	if (now >= endpoint->report_at) {
		sv_call_watch_streams(endpoint);
		publish(endpoint);
		endpoint->report_at = now + REPORT_INTERVAL;
	}
	sv_events_flush(&endpoint->events);
	return endpoint->call.id ? endpoint->report_at + REPORT_INTERVAL : SV_NEVER;
}

static sv_time earlier(sv_time a, sv_time b)
{
	return SV_MIN(a, b);
}

static sv_time tick_parts(struct svoice *endpoint, sv_time now)
{
	sv_saved_peers_tick(&endpoint->saved);
	tend_keygen(endpoint);
	sv_mail_watcher_report(&endpoint->mail, endpoint);
	sv_time due = sv_media_tick(&endpoint->media, now);

	due = earlier(due, sv_dial_tick(endpoint, now));
	due = earlier(due, sv_incoming_tick(endpoint, now));
	due = earlier(due, sv_call_tick(endpoint, now));
	due = earlier(due, sv_group_tick(endpoint, now));
	due = earlier(due, sv_paths_tick(endpoint->paths, now));
	return earlier(due, sv_channel_tick(endpoint->channel, now));
}

/* A part may leave work for one that has had its turn: then they all go round again. */
static sv_time tick(struct svoice *endpoint)
{
	sv_time due;

	do {
		endpoint->has_changed = false;
		due = tick_parts(endpoint, sv_now());
	} while (endpoint->has_changed);
	return earlier(earlier(due, endpoint->close_by), report(endpoint, sv_now()));
}

static bool is_settled(const struct svoice *endpoint)
{
	return !endpoint->call.id && sv_media_is_closed(&endpoint->media) &&
	       sv_saved_peers_is_idle(&endpoint->saved) &&
	       sv_worker_is_idle(&endpoint->keygen.worker);
}

static void *run(void *argument)
{
	struct svoice *endpoint = argument;
	struct pollfd fds[] = { { .fd = sv_paths_fd(endpoint->paths), .events = POLLIN },
		                { .fd = endpoint->wakeup.fd, .events = POLLIN },
		                { .fd = endpoint->saved.watch, .events = POLLIN } };
	struct sv_cpu_budget budget = { .used = 0 };

	for (;;) {
		sv_time due = tick(endpoint);

		if (endpoint->close_by != SV_NEVER &&
		    (is_settled(endpoint) || sv_now() >= endpoint->close_by))
			return NULL;
		sv_priority_within_budget(&budget);
		sv_poll_until(fds, SV_COUNT(fds), due);
		if (fds[1].revents)
			sv_wakeup_clear(&endpoint->wakeup);
		if (fds[2].revents)
			sv_saved_peers_notice_change(&endpoint->saved);
		take_commands(endpoint);
		/* Before the timers: after a pause, what has queued up proves the peer alive. */
		receive_waiting(endpoint);
	}
}

/* ---- Making and freeing ---- */

struct svoice *sv_endpoint_new(const struct svoice_config *config, struct sv_error *err)
{
	struct svoice *endpoint = calloc(1, sizeof *endpoint);
	struct sv_error ignored;

	if (!endpoint)
		return sv_fail_memory(err), NULL;
	pthread_mutex_init(&endpoint->commanding, NULL);
	endpoint->close_by = SV_NEVER;
	bool ok = sv_settings_init(&endpoint->settings, config, err);

	endpoint->is_muted = sv_settings_has(&endpoint->settings, SVOICE_MUTED);
	endpoint->saved.path = endpoint->settings.config.peers_path;
	endpoint->saved.auto_answer = endpoint->settings.config.auto_answer;
	endpoint->saved.context = endpoint->media.context = endpoint;
	endpoint->saved.reloaded = on_peers_reloaded;
	endpoint->saved.saved = on_peer_saved;
	endpoint->media.settings = &endpoint->settings;
	endpoint->media.news = on_media_news;
	if (ok && sv_saved_peers_init(&endpoint->saved, err) &&
	    sv_media_init(&endpoint->media, err) && sv_wakeup_open(&endpoint->wakeup, err) &&
	    sv_events_init(&endpoint->events, &endpoint->wakeup, err) &&
	    (sv_ring_init(&endpoint->commands, sizeof(struct sv_endpoint_command), COMMANDS_MAX) ||
	     sv_fail_memory(err))) {
		publish(endpoint);
		return endpoint;
	}
	(void)!sv_endpoint_free(endpoint, &ignored);
	return NULL;
}

static bool open_network(struct svoice *endpoint, const char *address, struct sv_error *err)
{
	const struct sv_settings *settings = &endpoint->settings;
	const struct svoice_config *config = &settings->config;
	struct sv_paths_config paths = {
		.identity = settings->identity,
		.local = address,
		.listens = endpoint->role == SV_ROLE_LISTENER,
		.server = config->server,
		.proxy = config->proxy,
		.impairment = config->simulate ? &settings->impairment : NULL,
		.stun = config->stun,
		.turn = config->turn,
		.turn_user = config->turn_user,
		.turn_password = config->turn_password,
		.callbacks = { endpoint, on_found, on_failed, on_control, on_server, on_code,
		               on_met, on_mail },
	};
	struct sv_channel_config channel = {
		.identity = settings->identity,
		.timeout = (sv_time)(config->timeout * SV_SECOND),
		.context = endpoint,
		.send = on_send,
		.event = on_event,
		.voice = on_voice,
		.message = on_message,
		.find_peer = find_peer,
		.make_frame_key = want_frame_key,
	};

	return (endpoint->paths = sv_paths_new(&paths, err)) &&
	       ((endpoint->channel = sv_channel_new(&channel)) || sv_fail_memory(err));
}

static void report_listening(struct svoice *endpoint)
{
	const struct sv_address *bound = sv_paths_bound(endpoint->paths);
	char text[SV_ADDRESS_TEXT_MAX];

	sv_report_event(endpoint, &(struct svoice_event){
					  SVOICE_EVENT_LISTENING,
					  .text = bound ? sv_address_format(text, bound, 0) : "" });
}

bool sv_endpoint_start(struct svoice *endpoint, enum sv_endpoint_role role, const char *address,
                       struct sv_error *err)
{
	const struct sv_wakeup *wakeup = &endpoint->wakeup;

	if (endpoint->paths)
		return sv_fail(err, SV_EXIT_USAGE, "open another endpoint",
		               "this endpoint has been started before");
	endpoint->role = role;
	endpoint->takes_calls = role == SV_ROLE_LISTENER;
	if (!open_network(endpoint, address, err) ||
	    (role == SV_ROLE_INVITER && !sv_incoming_invite(endpoint, err)))
		return false;
	sv_endpoint_update_listening(endpoint);
	sv_paths_set_peers(endpoint->paths, &endpoint->saved.list);
	if (role == SV_ROLE_LISTENER)
		report_listening(endpoint);
	return sv_saved_peers_start(&endpoint->saved, wakeup, err) &&
	       sv_worker_start(&endpoint->media.worker, "devices", wakeup, err) &&
	       sv_worker_start(&endpoint->keygen.worker, "keygen", wakeup, err) &&
	       (role != SV_ROLE_LISTENER || !endpoint->settings.config.message_folder ||
	        sv_mail_watcher_start(&endpoint->mail, &endpoint->settings, wakeup, err)) &&
	       sv_thread_start(&endpoint->thread, "network", run, endpoint, err);
}

static void free_peers(struct svoice *endpoint)
{
	while (endpoint->peers)
		sv_peer_free(endpoint, endpoint->peers);
	for (size_t i = 0; i < SV_FORMER_PEERS_MAX; i++)
		free(endpoint->former_peers[i]);
}

bool sv_endpoint_free(struct svoice *endpoint, struct sv_error *err)
{
	if (endpoint->thread.is_running) {
		sv_endpoint_command(endpoint,
		                    &(struct sv_endpoint_command){ .kind = SV_COMMAND_CLOSE });
		sv_thread_join(&endpoint->thread);
		sv_mail_watcher_stop(&endpoint->mail);
		/* A thread that is stuck in a driver or on a disk cannot be stopped, and may yet
		 * wake up: so all that it could touch is left allocated. */
		endpoint->media.is_abandoned = !is_settled(endpoint);
		if (endpoint->media.is_abandoned)
			return sv_media_is_closed(&endpoint->media) || !endpoint->media.recorder ||
			       sv_fail(err, SV_EXIT_AUDIO, "check the recording's end",
			               "a device or disk is stuck, and the recording was not "
			               "closed");
	}
	sv_mail_watcher_stop(&endpoint->mail);
	sv_worker_stop(&endpoint->media.worker);
	sv_worker_stop(&endpoint->keygen.worker);
	bool ok = sv_media_free(&endpoint->media, err);

	free_peers(endpoint);
	sv_frame_key_free(endpoint->keygen.key);
	sv_channel_free(endpoint->channel);
	sv_paths_free(endpoint->paths);
	sv_saved_peers_free(&endpoint->saved);
	sv_events_free(&endpoint->events);
	sv_ring_free(&endpoint->commands);
	sv_wakeup_close(&endpoint->wakeup);
	sv_settings_free(&endpoint->settings);
	pthread_mutex_destroy(&endpoint->commanding);
	free(endpoint);
	return ok;
}
