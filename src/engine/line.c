#include "engine/line.h"

#include <stdlib.h>

#include "base/priority.h"
#include "base/thread.h"
#include "channel/wire.h"

enum {
	EVENTS_MAX = 32,
	ARRIVALS_MAX = 128,
	DATAGRAMS_PER_TURN = 64, /* so that a flood cannot hold up the timers */
};

struct early_arrival {
	sv_call_number call;
	uint32_t counter;
	sv_time received_at;
	size_t len;
	uint8_t payload[SV_PAYLOAD_MAX];
};

struct sv_line {
	struct sv_transport *transport;
	struct sv_ring events, arrivals;
	struct sv_wakeup has_events, has_commands;
	struct sv_thread thread;
	atomic_bool is_closing;

	/* Guards the rest. No audio thread ever takes it. */
	pthread_mutex_t lock;
	struct sv_channel *channel;
	struct sv_voice_stream *stream;
	bool listens;
	sv_call_number call;
	bool is_call_hidden;
	sv_time received_at;
	int send_error;

	sv_connection_id current;
	struct sv_line_event waiting; /* a caller who came during the current call */
	struct sv_line_config config;
	struct sv_fingerprint only_peer, current_peer;
	sv_time round_trip;
};

static void on_send(void *context, const struct sv_path *path, const uint8_t *bytes, size_t len)
{
	struct sv_line *line = context;

	line->send_error = line->transport->send(line->transport, bytes, len, path);
}

static void on_voice(void *context, sv_connection_id id, uint32_t counter, const uint8_t *payload,
                     size_t len)
{
	struct sv_line *line = context;
	struct early_arrival arrival = { line->call, counter, line->received_at, len, { 0 } };

	line->round_trip = sv_channel_info(line->channel, id).round_trip;
	if (line->stream) {
		sv_voice_put(line->stream, counter, payload, len, line->received_at, sv_now());
		return;
	}
	memcpy(arrival.payload, payload, len);
	sv_ring_write(&line->arrivals, &arrival, 1);
	sv_wipe(arrival.payload, len);
}

/* The main thread may be stuck on a stopped terminal. The queue's second half is kept for the
 * events that finish a call; meanwhile news is dropped and new callers are declined. */
static bool should_pass_on(struct sv_line *line, enum sv_event_kind kind)
{
	bool has_room = sv_ring_writable(&line->events) > EVENTS_MAX / 2;

	if (kind == SV_EVENT_RINGING && line->listens) {
		line->call++;
		line->is_call_hidden = !has_room;
		if (line->is_call_hidden)
			sv_channel_hang_up(line->channel, line->current, SV_END_HUNG_UP);
	}
	if (kind == SV_EVENT_RINGING || kind == SV_EVENT_ANSWERED || kind == SV_EVENT_ENDED)
		return !line->is_call_hidden;
	return has_room;
}

static void pass_on(struct sv_line *line, struct sv_line_event *event)
{
	if (!should_pass_on(line, event->what.kind))
		return;
	event->call = line->call;
	sv_ring_write(&line->events, event, 1);
	sv_wakeup_signal(&line->has_events);
}

static void turn_away(struct sv_line *line, struct sv_line_event *caller, enum sv_end_reason reason)
{
	sv_channel_hang_up(line->channel, caller->what.connection, reason);
	caller->what.kind = SV_EVENT_TURNED_AWAY;
	caller->what.reason = reason;
	caller->what.connection = SV_NO_CONNECTION;
	pass_on(line, caller);
}

/* A caller hears that we are busy only if the current call shows life; else that gives way. */
static void decide_waiting(struct sv_line *line, sv_time now)
{
	struct sv_event *caller = &line->waiting.what;
	sv_time heard = sv_channel_info(line->channel, line->current).last_heard;
	bool redials = sv_fingerprint_equal(&caller->fingerprint, &line->current_peer);

	if (!line->current) {
		line->current = caller->connection;
		line->current_peer = caller->fingerprint;
		sv_channel_ring(line->channel, line->current);
		caller->kind = SV_EVENT_RINGING;
		caller->connection = SV_NO_CONNECTION;
		pass_on(line, &line->waiting);
	} else if (now - heard >= (redials ? SV_SECOND * 3 / 4 : SV_DEAF_AFTER)) {
		sv_channel_hang_up(line->channel, line->current, SV_END_REPLACED);
	} else if (heard - line->waiting.at > 2 * SV_RESEND_MIN) {
		turn_away(line, &line->waiting, SV_END_BUSY);
	}
}

static void take_incoming(struct sv_line *line, struct sv_line_event *caller)
{
	if (line->config.only_peer &&
	    !sv_fingerprint_equal(&line->only_peer, &caller->what.fingerprint))
		turn_away(line, caller, SV_END_WRONG_KEY);
	else if (line->waiting.what.connection)
		turn_away(line, caller, SV_END_BUSY);
	else
		line->waiting = *caller;
}

static void on_event(void *context, const struct sv_event *event)
{
	struct sv_line *line = context;
	struct sv_line_event copy = { .at = sv_now(), .what = *event };

	if (event->peer)
		copy.peer = *event->peer;
	if (event->words)
		strncpy(copy.words, event->words, sizeof copy.words - 1);
	copy.what.peer = NULL;
	copy.what.words = NULL;
	if (event->kind == SV_EVENT_INCOMING)
		take_incoming(line, &copy);
	else if (event->kind == SV_EVENT_TURNED_AWAY || event->connection == line->current)
		pass_on(line, &copy);
	if (event->kind == SV_EVENT_ENDED && event->connection == line->current)
		line->current = SV_NO_CONNECTION;
	if (event->kind == SV_EVENT_ENDED && event->connection == line->waiting.what.connection)
		line->waiting.what.connection = SV_NO_CONNECTION;
}

static void receive_waiting(struct sv_line *line)
{
	struct sv_datagram datagram;

	for (int i = 0; i < DATAGRAMS_PER_TURN; i++) {
		if (!line->transport->receive(line->transport, &datagram))
			return;
		pthread_mutex_lock(&line->lock);
		line->received_at = sv_now();
		sv_channel_receive(line->channel, datagram.bytes, datagram.len, &datagram.path,
		                   line->received_at);
		pthread_mutex_unlock(&line->lock);
	}
}

static void *run(void *argument)
{
	struct sv_line *line = argument;
	struct pollfd fds[] = { { .fd = line->transport->fd, .events = POLLIN },
		                { .fd = line->has_commands.fd, .events = POLLIN } };
	struct sv_cpu_budget ration = { .used = 0 };

	while (!line->is_closing) {
		sv_priority_within_budget(&ration);
		pthread_mutex_lock(&line->lock);
		sv_time due = sv_channel_tick(line->channel, sv_now());

		if (line->waiting.what.connection) {
			decide_waiting(line, sv_now());
			due = SV_MIN(due,
			             sv_now() + (line->waiting.what.connection ? 20 * SV_MS : 0));
		}
		pthread_mutex_unlock(&line->lock);

		sv_poll_until(fds, SV_COUNT(fds), due);
		if (fds[1].revents)
			sv_wakeup_clear(&line->has_commands);
		/* Always before the timers: after a pause, what has queued up proves the peer
		 * alive. */
		receive_waiting(line);
	}
	return NULL;
}

static bool set_up(struct sv_line *line, const struct sv_line_config *config, struct sv_error *err)
{
	line->channel = sv_channel_new(&(struct sv_channel_config){ .identity = config->identity,
	                                                            .context = line,
	                                                            .send = on_send,
	                                                            .event = on_event,
	                                                            .voice = on_voice });
	if (!line->channel ||
	    !sv_ring_init(&line->events, sizeof(struct sv_line_event), EVENTS_MAX) ||
	    !sv_ring_init(&line->arrivals, sizeof(struct early_arrival), ARRIVALS_MAX))
		return sv_fail_memory(err);
	line->config = *config;
	if (config->only_peer) {
		line->only_peer = *config->only_peer;
		line->config.only_peer = &line->only_peer;
	}
	sv_channel_listen(line->channel,
	                  &(struct sv_listening){ .listens = config->listens,
	                                          .preferences = config->preferences });
	return sv_wakeup_open(&line->has_events, err) && sv_wakeup_open(&line->has_commands, err) &&
	       sv_thread_start(&line->thread, "network", run, line, err);
}

struct sv_line *sv_line_open(const struct sv_line_config *config, struct sv_error *err)
{
	struct sv_line *line = calloc(1, sizeof *line);

	if (!line)
		return sv_fail_memory(err), NULL;
	line->transport = config->transport;
	line->listens = config->listens;
	pthread_mutex_init(&line->lock, NULL);
	if (set_up(line, config, err))
		return line;
	sv_line_close(line);
	return NULL;
}

void sv_line_close(struct sv_line *line)
{
	struct sv_line_event unread;

	if (!line)
		return;
	line->is_closing = true;
	if (line->thread.is_running)
		sv_wakeup_signal(&line->has_commands);
	sv_thread_join(&line->thread);
	while (line->events.items && sv_ring_read(&line->events, &unread, 1))
		sv_sender_free(unread.what.sender);
	sv_channel_free(line->channel);
	sv_ring_free(&line->events);
	sv_ring_free(&line->arrivals);
	sv_wakeup_close(&line->has_events);
	sv_wakeup_close(&line->has_commands);
	pthread_mutex_destroy(&line->lock);
	free(line);
}

int sv_line_fd(const struct sv_line *line)
{
	return line->has_events.fd;
}

bool sv_line_next_event(struct sv_line *line, struct sv_line_event *event)
{
	sv_wakeup_clear(&line->has_events);
	return sv_ring_read(&line->events, event, 1) == 1;
}

sv_call_number sv_line_dial(struct sv_line *line, const struct sv_addresses *to, sv_time patience)
{
	struct sv_dial dial = { .fingerprint = line->config.only_peer,
		                .terms = line->config.preferences,
		                .patience = patience };

	pthread_mutex_lock(&line->lock);
	sv_call_number call = ++line->call;
	line->current = sv_channel_dial(line->channel, &dial, sv_now());
	for (size_t i = 0; i < to->count; i++)
		sv_channel_add_path(line->channel, line->current,
		                    &(struct sv_path){ .remote = to->at[i] }, sv_now());
	pthread_mutex_unlock(&line->lock);
	sv_wakeup_signal(&line->has_commands);
	return call;
}

static void hang_up(struct sv_channel *channel, sv_connection_id id)
{
	sv_channel_hang_up(channel, id, SV_END_HUNG_UP);
}

static void command(struct sv_line *line, sv_call_number call,
                    void (*act)(struct sv_channel *, sv_connection_id))
{
	pthread_mutex_lock(&line->lock);
	if (call == line->call)
		act(line->channel, line->current);
	pthread_mutex_unlock(&line->lock);
	sv_wakeup_signal(&line->has_commands);
}

void sv_line_answer(struct sv_line *line, sv_call_number call)
{
	command(line, call, sv_channel_answer);
}

void sv_line_hang_up(struct sv_line *line, sv_call_number call)
{
	command(line, call, hang_up);
}

static int send_voice(void *context, const struct sv_datagram *datagram)
{
	struct sv_transport *transport = context;

	return transport->send(transport, datagram->bytes, datagram->len, &datagram->path);
}

struct sv_voice_stream *sv_line_connect(struct sv_line *line, struct sv_voice *voice,
                                        const struct sv_event *answered, struct sv_error *err)
{
	struct sv_voice_stream_config config = { answered->terms.format, answered->protocol,
		                                 answered->sender, send_voice, line->transport };
	struct sv_voice_stream *stream = sv_voice_add(voice, &config, err);
	struct early_arrival early;

	pthread_mutex_lock(&line->lock);
	line->stream = stream;
	while (sv_ring_read(&line->arrivals, &early, 1))
		if (stream && early.call == line->call)
			sv_voice_put(stream, early.counter, early.payload, early.len,
			             early.received_at, early.received_at);
	pthread_mutex_unlock(&line->lock);
	sv_wipe(&early, sizeof early);
	return stream && sv_voice_start(voice, &config.format, err) ? stream : NULL;
}

struct sv_voice_stream_status sv_line_stream_status(struct sv_line *line, struct sv_voice *voice)
{
	sv_time round_trip = sv_line_round_trip(line);

	pthread_mutex_lock(&line->lock);
	struct sv_voice_stream_status status =
		sv_voice_stream_status(voice, line->stream, round_trip);
	pthread_mutex_unlock(&line->lock);
	return status;
}

void sv_line_disconnect(struct sv_line *line)
{
	if (!line)
		return;
	pthread_mutex_lock(&line->lock);
	line->stream = NULL;
	pthread_mutex_unlock(&line->lock);
}

struct sv_channel_stats sv_line_stats(struct sv_line *line)
{
	pthread_mutex_lock(&line->lock);
	struct sv_channel_stats stats = sv_channel_stats(line->channel);
	pthread_mutex_unlock(&line->lock);
	return stats;
}

sv_time sv_line_round_trip(struct sv_line *line)
{
	pthread_mutex_lock(&line->lock);
	sv_time round_trip = line->round_trip;
	pthread_mutex_unlock(&line->lock);
	return round_trip;
}

int sv_line_send_error(struct sv_line *line)
{
	pthread_mutex_lock(&line->lock);
	int error = line->send_error;
	pthread_mutex_unlock(&line->lock);
	return error;
}
