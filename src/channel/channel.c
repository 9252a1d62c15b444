#include "channel/channel.h"

#include "channel/acceptor.h"
#include "channel/setup.h"

/* Of callers who have neither rung nor proved a pin. With a full group they leave a place free. */
#define WAITING_MAX (SV_CONNECTIONS_MAX / 2)

struct sv_channel {
	struct sv_shared shared;
	struct sv_acceptor acceptor;
	struct sv_connection *connections[SV_CONNECTIONS_MAX];
	sv_connection_id last_id;
	bool has_commands; /* since the tick began */
	struct sv_channel_stats stats;
};

struct sv_channel *sv_channel_new(const struct sv_channel_config *config)
{
	struct sv_channel *channel = sv_guarded_new(sizeof *channel);

	if (!channel)
		return NULL;
	channel->shared.config = *config;
	if (config->timeout == 0)
		channel->shared.config.timeout = SV_CALL_SILENCE_MAX;
	sv_acceptor_init(&channel->acceptor, &channel->shared);
	sv_channel_listen(channel,
	                  &(struct sv_listening){ .preferences.format = SV_VOICE_FORMAT_DEFAULT });
	return channel;
}

void sv_channel_free(struct sv_channel *channel)
{
	if (!channel)
		return;
	for (size_t i = 0; i < SV_CONNECTIONS_MAX; i++)
		sv_connection_free(channel->connections[i]);
	sv_acceptor_clear(&channel->acceptor);
	sodium_free(channel);
}

/* The table */

static struct sv_connection *find(const struct sv_channel *channel, sv_connection_id id)
{
	for (size_t i = 0; i < SV_CONNECTIONS_MAX; i++)
		if (channel->connections[i] && channel->connections[i]->id == id)
			return channel->connections[i];
	return NULL;
}

static struct sv_connection **find_room(struct sv_channel *channel)
{
	for (size_t i = 0; i < SV_CONNECTIONS_MAX; i++)
		if (!channel->connections[i])
			return &channel->connections[i];
	return NULL;
}

static void remove_if_ended(struct sv_connection **place)
{
	if ((*place)->state != SV_CONNECTION_ENDED)
		return;
	sv_connection_free(*place);
	*place = NULL;
}

/* Commands */

/* The connection that a command is for, or NULL if it comes too late. */
static struct sv_connection *commanded(struct sv_channel *channel, sv_connection_id id)
{
	struct sv_connection *connection = find(channel, id);

	if (!connection || connection->state == SV_CONNECTION_ENDED || connection->wants_end)
		return NULL;
	channel->has_commands = true;
	return connection;
}

void sv_channel_listen(struct sv_channel *channel, const struct sv_listening *listening)
{
	sv_acceptor_listen(&channel->acceptor, listening);
}

sv_connection_id sv_channel_dial(struct sv_channel *channel, const struct sv_dial *dial,
                                 sv_time now)
{
	struct sv_connection **place = find_room(channel);

	if (!place)
		return SV_NO_CONNECTION;
	*place = sv_connection_dial(&channel->shared, ++channel->last_id, dial, now);
	channel->has_commands = true;
	return *place ? (*place)->id : SV_NO_CONNECTION;
}

void sv_channel_add_path(struct sv_channel *channel, sv_connection_id id,
                         const struct sv_path *path, sv_time now)
{
	struct sv_connection *connection = commanded(channel, id);

	if (connection && connection->dialer)
		sv_dialer_add_path(connection->dialer, path, now);
	else if (connection && connection->protocol > 1)
		sv_path_table_add(&connection->paths, path, now);
}

void sv_channel_drop_path(struct sv_channel *channel, sv_connection_id id,
                          const struct sv_path *path)
{
	struct sv_connection *connection = commanded(channel, id);

	if (connection && connection->dialer)
		sv_dialer_drop_path(connection->dialer, path);
	else if (connection)
		sv_path_table_drop(&connection->paths, path);
}

void sv_channel_ring(struct sv_channel *channel, sv_connection_id id)
{
	struct sv_connection *connection = commanded(channel, id);

	if (connection && !connection->is_caller && connection->state >= SV_CONNECTION_CONNECTED)
		connection->wants_ring = true;
}

void sv_channel_answer(struct sv_channel *channel, sv_connection_id id)
{
	struct sv_connection *connection = commanded(channel, id);

	sv_channel_ring(channel, id);
	if (connection)
		connection->wants_answer = connection->wants_ring;
}

void sv_channel_hang_up(struct sv_channel *channel, sv_connection_id id, enum sv_end_reason reason)
{
	struct sv_connection *connection = commanded(channel, id);

	if (connection) {
		connection->wants_end = true;
		connection->end_reason = reason;
	}
}

void sv_channel_disconnect(struct sv_channel *channel, sv_connection_id id,
                           enum sv_end_reason reason)
{
	struct sv_connection *connection = find(channel, id);

	sv_channel_hang_up(channel, id, reason);
	if (connection)
		connection->has_stopped_sealing = channel->has_commands = true;
}

bool sv_channel_send_message(struct sv_channel *channel, sv_connection_id id, unsigned type,
                             const void *bytes, size_t len)
{
	struct sv_connection *connection = commanded(channel, id);

	return connection && connection->protocol > 1 &&
	       connection->state >= SV_CONNECTION_CONNECTED && type >= SV_MESSAGE_TYPE_MIN &&
	       sv_control_stream_queue(&connection->stream,
	                               &(struct sv_message){ type, bytes, len });
}

struct sv_frame_key *sv_frame_key_new(const struct sv_suite *suite)
{
	struct sv_frame_key *key = sv_guarded_new(sizeof *key);

	if (key)
		sv_frame_key_generate(key, suite);
	return key;
}

void sv_frame_key_free(struct sv_frame_key *key)
{
	sodium_free(key);
}

void sv_channel_give_frame_key(struct sv_channel *channel, sv_connection_id id,
                               struct sv_frame_key *key)
{
	struct sv_connection *connection = commanded(channel, id);

	if (connection)
		sv_setup_give_frame_key(connection, key);
	else
		sv_frame_key_free(key);
}

/* Datagrams */

/* Ids are drawn at random, so two connections may share one: then the keys tell them apart. */
static enum sv_verdict pass_to_connection(struct sv_channel *channel, uint32_t receiver_id,
                                          const uint8_t *bytes, size_t len,
                                          const struct sv_path *from, sv_time now)
{
	enum sv_verdict verdict = SV_STRAY;

	for (size_t i = 0; i < SV_CONNECTIONS_MAX && verdict != SV_TAKEN; i++) {
		struct sv_connection *connection = channel->connections[i];

		if (!connection || sv_connection_receiver_id(connection) != receiver_id)
			continue;
		verdict = sv_connection_receive(connection, bytes, len, from, now);
		connection->forged += verdict == SV_FORGED;
		connection->replayed += verdict == SV_REPLAYED;
		remove_if_ended(&channel->connections[i]);
	}
	return verdict;
}

static void limit_waiting(struct sv_channel *channel, sv_time now)
{
	struct sv_connection **oldest = NULL;
	size_t count = 0;

	for (size_t i = 0; i < SV_CONNECTIONS_MAX; i++) {
		const struct sv_connection *connection = channel->connections[i];

		if (!connection || connection->is_caller || connection->wants_ring ||
		    connection->handshake.post_quantum_auth)
			continue;
		if (count++ == 0 || connection->id < (*oldest)->id)
			oldest = &channel->connections[i];
	}
	if (count > WAITING_MAX) {
		sv_connection_end(*oldest, SV_END_BUSY, now);
		remove_if_ended(oldest);
	}
}

static enum sv_verdict take_confirm(struct sv_channel *channel, const uint8_t *bytes, size_t len,
                                    const struct sv_path *from, sv_time now)
{
	struct sv_handshake handshake;
	struct sv_handshake_payload payload;
	enum sv_verdict verdict = sv_acceptor_take_confirm(&channel->acceptor, &handshake, &payload,
	                                                   bytes, len, from, now);

	if (verdict == SV_STRAY)
		return verdict;
	struct sv_connection **place = find_room(channel), *connection = NULL;

	if (verdict == SV_TAKEN)
		connection = sv_connection_accept(
			&channel->shared, place ? ++channel->last_id : SV_NO_CONNECTION, &handshake,
			&payload.fields, &channel->acceptor.listening.preferences, now);
	sv_wipe(&handshake, sizeof handshake);
	if (place && connection) {
		*place = connection;
		sv_setup_judge_caller(connection, now);
		remove_if_ended(place);
		limit_waiting(channel, now);
	}
	return verdict;
}

static enum sv_verdict take_addressed(struct sv_channel *channel, const uint8_t *bytes, size_t len,
                                      const struct sv_path *from, sv_time now)
{
	uint32_t id = sv_receiver_id(bytes);
	enum sv_verdict verdict = bytes[0] == SV_TYPE_CONFIRM
	                                  ? take_confirm(channel, bytes, len, from, now)
	                                  : SV_STRAY;

	if (verdict == SV_STRAY)
		verdict = pass_to_connection(channel, id, bytes, len, from, now);
	if (verdict == SV_STRAY)
		sv_closed_calls_repeat(&channel->shared.closed_calls, &channel->shared.config, id,
		                       now);
	return verdict;
}

static enum sv_verdict take(struct sv_channel *channel, const uint8_t *bytes, size_t len,
                            const struct sv_path *from, sv_time now)
{
	if (len < SV_HEADER_BYTES || len > SV_DATAGRAM_MAX)
		return SV_MALFORMED;
	switch (bytes[0]) {
	case SV_TYPE_HELLO:
	case SV_TYPE_FIRST_HELLO:
		return sv_acceptor_take_hello(&channel->acceptor, bytes, len, from, now);
	case SV_TYPE_VERSION:
		return pass_to_connection(channel, sv_preamble_id(bytes), bytes, len, from, now);
	case SV_TYPE_REPLY_V1:
	case SV_TYPE_REPLY:
	case SV_TYPE_COOKIE:
	case SV_TYPE_KEY_HINT:
		return pass_to_connection(channel, sv_receiver_id(bytes), bytes, len, from, now);
	case SV_TYPE_CONFIRM:
	case SV_TYPE_CONTROL:
	case SV_TYPE_VOICE:
		return take_addressed(channel, bytes, len, from, now);
	default:
		return SV_MALFORMED;
	}
}

void sv_channel_receive(struct sv_channel *channel, const uint8_t *bytes, size_t len,
                        const struct sv_path *from, sv_time now)
{
	struct sv_channel_stats *stats = &channel->stats;
	enum sv_verdict verdict = take(channel, bytes, len, from, now);

	stats->voice_packets += verdict == SV_TAKEN && bytes[0] == SV_TYPE_VOICE;
	stats->malformed += verdict == SV_MALFORMED;
	stats->stray += verdict == SV_STRAY;
	stats->forged += verdict == SV_FORGED;
	stats->replayed += verdict == SV_REPLAYED;
	stats->throttled += verdict == SV_THROTTLED;
}

sv_time sv_channel_tick(struct sv_channel *channel, sv_time now)
{
	sv_time due = sv_acceptor_tick(&channel->acceptor, now);

	channel->has_commands = false;
	for (size_t i = 0; i < SV_CONNECTIONS_MAX; i++) {
		if (!channel->connections[i])
			continue;
		sv_time connection_due = sv_connection_tick(channel->connections[i], now);

		due = SV_MIN(due, connection_due);
		remove_if_ended(&channel->connections[i]);
	}
	return channel->has_commands ? now : due;
}

struct sv_connection_info sv_channel_info(const struct sv_channel *channel, sv_connection_id id)
{
	const struct sv_connection *connection = find(channel, id);

	if (!connection)
		return (struct sv_connection_info){ 0 };
	return (struct sv_connection_info){
		.protocol = connection->protocol,
		.post_quantum_auth = connection->handshake.post_quantum_auth,
		.path = connection->handshake.path,
		.last_heard = connection->has_given_sender ? connection->voice.receiver.last_heard
		                                           : connection->last_control,
		.round_trip = connection->voice.round_trip,
		.undelivered = connection->stream.outbox_len,
		.voice_packets = connection->voice_packets,
		.forged = connection->forged,
		.replayed = connection->replayed,
	};
}

struct sv_channel_stats sv_channel_stats(const struct sv_channel *channel)
{
	return channel->stats;
}
