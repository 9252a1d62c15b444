#include "channel/connection.h"

#include "channel/setup.h"

/* So that the listener's verdict normally comes first. */
#define CALLER_RING_MAX (SV_RING_MAX + 2 * SV_SECOND)

/* More than a peer leaves between voice packets, and between signs of life before the answer. */
#define VOICE_SILENCE (400 * SV_MS)
#define KEEPALIVE_SILENCE (SV_RESEND_MAX + 250 * SV_MS)

/* A wrong guess at the round trip must not hold up a repeat of a few bytes. */
#define SHORT_RESEND_MAX (400 * SV_MS)

/* So that long messages add little to the delay of voice on a narrow link. */
#define WINDOW_BESIDE_VOICE 3

#define CONFIRM_BYTES_MIN 64

static const struct sv_rate acknowledgement_rate = { SV_RESEND_MIN, 8 };
static const sv_time keepalive_intervals[] = { [1] = 250 * SV_MS, [2] = 500 * SV_MS };

static bool is_answered(const struct sv_connection *connection)
{
	return connection->state == SV_CONNECTION_ANSWERED;
}

static bool has_ended(const struct sv_connection *connection)
{
	return connection->state == SV_CONNECTION_ENDED;
}

uint32_t sv_connection_receiver_id(const struct sv_connection *connection)
{
	return connection->dialer ? connection->dialer->own_id : connection->handshake.own_id;
}

static struct sv_event event_of(const struct sv_handshake *handshake, enum sv_event_kind kind)
{
	return (struct sv_event){
		.kind = kind,
		.path = handshake->path,
		.fingerprint = sv_fingerprint_of(handshake->noise.remote_static),
		.protocol = sv_pattern_protocol(handshake->pattern),
		.post_quantum_auth = handshake->post_quantum_auth,
		.has_psk = handshake->pattern == SV_PATTERN_PAIRING,
	};
}

struct sv_event sv_connection_event(const struct sv_connection *connection, enum sv_event_kind kind)
{
	struct sv_event event = event_of(&connection->handshake, kind);

	event.connection = connection->id;
	event.peer = &connection->peer;
	event.terms = connection->terms;
	event.hearing = connection->told_hearing;
	event.heard = connection->told_heard;
	return event;
}

void sv_connection_tell(struct sv_connection *connection, enum sv_event_kind kind)
{
	struct sv_event event = sv_connection_event(connection, kind);

	sv_shared_tell(connection->shared, &event);
}

/* Ending */

void sv_connection_free(struct sv_connection *connection)
{
	if (!connection)
		return;
	/* Until the answer is announced, we are both of its holders. */
	if (connection->voice.sender && !connection->has_given_sender)
		sv_sender_free(connection->voice.sender);
	if (connection->voice.sender)
		sv_sender_close(connection->voice.sender);
	sv_frame_key_free(connection->keys.own);
	sodium_free(connection->dialer);
	sodium_free(connection);
}

static enum sv_end_code code_for(enum sv_end_reason reason, unsigned protocol)
{
	switch (reason) {
	case SV_END_HUNG_UP:
	case SV_END_PEER_HUNG_UP:
		return SV_CODE_HUNG_UP;
	case SV_END_REJECTED:
	case SV_END_WRONG_KEY:
	case SV_END_DOWNGRADE:
		return SV_CODE_REJECTED;
	case SV_END_BUSY:
		return SV_CODE_BUSY;
	case SV_END_FULL:
		return protocol == 1 ? SV_CODE_BUSY : SV_CODE_FULL;
	case SV_END_REMOVED:
		return protocol == 1 ? SV_CODE_HUNG_UP : SV_CODE_REMOVED;
	case SV_END_NO_ANSWER:
		return SV_CODE_NO_ANSWER;
	case SV_END_TIMED_OUT:
	case SV_END_REPLACED:
		return SV_CODE_HEARD_NOTHING;
	case SV_END_REFUSED_SUITE:
		return SV_CODE_REFUSED_SUITE;
	case SV_END_REFUSED_TERMS:
		return SV_CODE_REFUSED_TERMS;
	default:
		return SV_CODE_FAILED;
	}
}

static enum sv_end_reason reason_for(unsigned code)
{
	static const enum sv_end_reason reasons[] = {
		[SV_CODE_FAILED] = SV_END_PROTOCOL,
		[SV_CODE_HUNG_UP] = SV_END_PEER_HUNG_UP,
		[SV_CODE_REJECTED] = SV_END_REJECTED,
		[SV_CODE_BUSY] = SV_END_BUSY,
		[SV_CODE_NO_ANSWER] = SV_END_NO_ANSWER,
		[SV_CODE_HEARD_NOTHING] = SV_END_NOT_HEARD,
		[SV_CODE_REFUSED_SUITE] = SV_END_REFUSED_SUITE,
		[SV_CODE_REFUSED_TERMS] = SV_END_REFUSED_TERMS,
		[SV_CODE_FULL] = SV_END_FULL,
		[SV_CODE_REMOVED] = SV_END_REMOVED,
	};

	return code < SV_COUNT(reasons) ? reasons[code] : SV_END_PEER_HUNG_UP;
}

static void finish(struct sv_connection *connection, const struct sv_event *ended,
                   enum sv_end_code code, bool peer_knows, sv_time now)
{
	struct sv_shared *shared = connection->shared;
	struct sv_closed_call closed = { .own_id = connection->handshake.own_id,
		                         .path = connection->handshake.path };
	bool is_unannounced = connection->state == SV_CONNECTION_CHALLENGING;

	connection->state = SV_CONNECTION_ENDED;
	sv_control_seal_end(&connection->control, &closed.end, code, NULL);
	sv_closed_calls_add(&shared->closed_calls, &shared->config, &closed, peer_knows, now);
	if (!is_unannounced)
		sv_shared_tell(shared, ended);
	else if (ended->reason == SV_END_WRONG_KEY)
		sv_shared_tell_refusal(shared, *ended, now);
}

void sv_connection_end(struct sv_connection *connection, enum sv_end_reason reason, sv_time now)
{
	struct sv_event ended = sv_connection_event(connection, SV_EVENT_ENDED);
	bool rejects = reason == SV_END_HUNG_UP && !connection->is_caller &&
	               connection->state < SV_CONNECTION_ANSWERING;
	/* Five packets of music are over before a burst of loss is. */
	bool peer_knows = is_answered(connection) && reason == SV_END_HUNG_UP &&
	                  connection->terms.music != SV_MUSIC_AGREED &&
	                  sv_voice_receiver_hang_up_sent(&connection->voice);

	ended.reason = reason;
	finish(connection, &ended,
	       code_for(rejects ? SV_END_REJECTED : reason, connection->protocol), peer_knows, now);
}

static void end_by_peer(struct sv_connection *connection, unsigned code,
                        const struct sv_suite *suite, sv_time now)
{
	struct sv_event ended = sv_connection_event(connection, SV_EVENT_ENDED);

	ended.by_peer = !connection->wants_end;
	ended.reason = ended.by_peer ? reason_for(code) : connection->end_reason;
	ended.suite = suite;
	finish(connection, &ended, SV_CODE_HUNG_UP, true, now);
}

static void end_dial(struct sv_connection *connection, enum sv_end_reason reason)
{
	struct sv_event ended = connection->dialer->failure;

	ended.kind = SV_EVENT_ENDED;
	ended.reason = reason;
	ended.terms = connection->terms;
	connection->state = SV_CONNECTION_ENDED;
	sv_shared_tell(connection->shared, &ended);
}

/* Sending control packets */

static void send_datagram(const struct sv_connection *connection,
                          const struct sv_wire_datagram *datagram)
{
	sv_shared_send(connection->shared, &connection->handshake.path, datagram);
}

static sv_time round_trip_of(const struct sv_connection *connection)
{
	return connection->voice.round_trip ? connection->voice.round_trip
	                                    : connection->handshake.round_trip;
}

static sv_time resend_after(const struct sv_connection *connection)
{
	sv_time pause = round_trip_of(connection) * 3 / 2;

	return connection->protocol == 1 ? pause : SV_MIN(pause, SHORT_RESEND_MAX);
}

void sv_connection_send(struct sv_connection *connection, enum sv_setup_type type,
                        const struct sv_writer *fields, sv_time now)
{
	struct sv_control_stream *stream = &connection->stream;
	bool is_queued;

	if (connection->protocol == 1) {
		const struct sv_wire_datagram *packet = sv_numbered_queue(
			&connection->numbered, &connection->control, type, fields);

		is_queued = packet != NULL;
		if (packet)
			send_datagram(connection, packet);
		sv_resend_start(&connection->resend, resend_after(connection), now);
	} else {
		is_queued =
			!fields->failed &&
			sv_control_stream_queue(
				stream, &(struct sv_message){ type, fields->bytes, fields->len });
		connection->setup_end = stream->delivered + stream->outbox_len;
	}
	if (!is_queued) {
		connection->wants_end = true;
		connection->end_reason = SV_END_NO_MEMORY;
	}
}

bool sv_connection_setup_delivered(const struct sv_connection *connection)
{
	return connection->numbered.acknowledged == connection->numbered.queued &&
	       connection->stream.delivered >= connection->setup_end;
}

static void acknowledge_v1(struct sv_connection *connection, sv_time now)
{
	struct sv_wire_datagram ack;

	connection->next_keepalive = now + keepalive_intervals[1];
	if (!sv_bucket_take(&connection->acknowledgements, acknowledgement_rate, now))
		return;
	sv_numbered_seal_ack(&connection->numbered, &connection->control, &ack);
	send_datagram(connection, &ack);
}

/* CONFIRM, and version 1's messages. */
static sv_time resend_if_due(struct sv_connection *connection, sv_time now)
{
	const struct sv_numbered *numbered = &connection->numbered;

	if (connection->confirm.len == 0 && numbered->acknowledged == numbered->queued)
		return SV_NEVER;
	if (sv_resend_is_due(&connection->resend, now)) {
		send_datagram(connection, &connection->confirm);
		for (unsigned i = numbered->acknowledged; i < numbered->queued; i++)
			send_datagram(connection, &numbered->outbox[i]);
	}
	return connection->resend.due;
}

static sv_time flush_stream(struct sv_connection *connection, sv_time now)
{
	struct sv_control_stream_pace pace = {
		.window = is_answered(connection) ? WINDOW_BESIDE_VOICE : SV_SEGMENT_WINDOW,
		.resend_after = resend_after(connection),
	};

	for (;;) {
		uint8_t bytes[SV_SMALL_DATAGRAM_MAX];
		struct sv_writer plain = sv_writer_of(bytes, sizeof bytes);
		struct sv_wire_datagram packet;

		if (!sv_control_stream_next_packet(&connection->stream, &plain,
		                                   connection->control.next_counter, pace, now))
			return sv_control_stream_due(&connection->stream);
		sv_control_seal(&connection->control, &packet, &plain);
		send_datagram(connection, &packet);
		connection->next_keepalive = now + keepalive_intervals[2];
	}
}

static void send_challenge(struct sv_connection *connection, enum sv_control_kind kind,
                           const uint8_t challenge[static SV_PROBE_BYTES], const struct sv_path *to)
{
	uint8_t bytes[1 + SV_PROBE_BYTES];
	struct sv_writer plain = sv_writer_of(bytes, sizeof bytes);
	struct sv_wire_datagram packet;

	sv_write_uint(&plain, kind, 1);
	sv_write_bytes(&plain, challenge, SV_PROBE_BYTES);
	sv_control_seal(&connection->control, &packet, &plain);
	sv_shared_send(connection->shared, to, &packet);
}

/* Beginning */

static struct sv_connection *connection_new(struct sv_shared *shared, sv_connection_id id)
{
	struct sv_connection *connection = id ? sv_guarded_new(sizeof *connection) : NULL;

	if (connection) {
		connection->id = id;
		connection->shared = shared;
	}
	return connection;
}

struct sv_connection *sv_connection_dial(struct sv_shared *shared, sv_connection_id id,
                                         const struct sv_dial *dial, sv_time now)
{
	struct sv_connection *connection = connection_new(shared, id);

	if (!connection || !(connection->dialer = sv_dialer_new(shared, id, dial, now))) {
		sv_connection_free(connection);
		return NULL;
	}
	connection->is_caller = true;
	connection->terms = dial->terms;
	connection->terms.suite = dial->terms.suite ? dial->terms.suite : SV_SUITE_DEFAULT;
	return connection;
}

static void begin(struct sv_connection *connection, const struct sv_handshake *handshake,
                  sv_time now)
{
	connection->handshake = *handshake;
	connection->protocol = sv_pattern_protocol(handshake->pattern);
	connection->last_control = now;
	connection->next_keepalive = now + keepalive_intervals[connection->protocol];
	memcpy(connection->peer.call, handshake->noise.remote_static, sizeof connection->peer.call);
	sv_handshake_secrets(&connection->keys.secrets, handshake);
	sv_noise_forget_keys(&connection->handshake.noise);
	sv_control_start(&connection->control, &connection->keys.secrets, handshake->peer_id);
	if (connection->protocol > 1)
		sv_path_table_start(&connection->paths, &handshake->path, now);
}

static void confirm(struct sv_connection *connection, sv_time now)
{
	struct sv_dialer *dialer = connection->dialer;

	if (!sv_confirm_write(&dialer->replied, &connection->confirm, &connection->terms,
	                      dialer->pin.has_v2_keys ? &dialer->pin : NULL)) {
		dialer->outcome = SV_DIAL_GOES_ON;
		return;
	}
	begin(connection, &dialer->replied, now);
	connection->state = SV_CONNECTION_CONFIRMING;
	connection->deadline = now + CALLER_RING_MAX;
	connection->pin = dialer->pin;
	for (size_t i = 0; connection->protocol > 1 && i < dialer->path_count; i++)
		sv_path_table_add(&connection->paths, &dialer->paths[i].path, now);
	sodium_free(dialer);
	connection->dialer = NULL;
	send_datagram(connection, &connection->confirm);
	sv_resend_start(&connection->resend, round_trip_of(connection) * 3 / 2, now);
}

static void refuse(struct sv_shared *shared, const struct sv_handshake *handshake,
                   enum sv_end_reason reason, const struct sv_suite *proposed,
                   const struct sv_suite *ours, sv_time now)
{
	struct sv_event event = event_of(handshake, SV_EVENT_TURNED_AWAY);
	struct sv_closed_call closed = { .own_id = handshake->own_id, .path = handshake->path };
	struct sv_call_secrets secrets;
	struct sv_control control;

	sv_handshake_secrets(&secrets, handshake);
	sv_control_start(&control, &secrets, handshake->peer_id);
	sv_control_seal_end(&control, &closed.end, code_for(reason, event.protocol),
	                    reason == SV_END_REFUSED_SUITE ? ours : NULL);
	sv_wipe(&secrets, sizeof secrets);
	sv_wipe(&control, sizeof control);
	sv_closed_calls_add(&shared->closed_calls, &shared->config, &closed, false, now);
	event.reason = reason;
	event.suite = proposed;
	sv_shared_tell_refusal(shared, event, now);
}

/* Fills in the terms, the pin and what version 1 shows of the key. Gives the reason for a refusal,
 * or else SV_END_HUNG_UP. */
static enum sv_end_reason judge(struct sv_connection *connection,
                                const struct sv_handshake *handshake,
                                const struct sv_fields *proposal,
                                const struct sv_terms *preferences)
{
	unsigned protocol = sv_pattern_protocol(handshake->pattern);
	/* Pairing is how a pin is made or replaced. */
	const struct sv_public_key *pin =
		handshake->pattern == SV_PATTERN_PAIRING
			? NULL
			: sv_shared_find_pin(connection->shared, handshake->noise.remote_static);

	if (pin && protocol == 1)
		return SV_END_DOWNGRADE;
	if (pin)
		connection->pin = *pin;
	if (proposal->understood && !sv_suite_acceptable(preferences, sv_suite_take(proposal)))
		return SV_END_REFUSED_SUITE;
	connection->has_peer_key = protocol == 1;
	if (!proposal->understood ||
	    !sv_terms_decide(&connection->terms, preferences, proposal, protocol) ||
	    (protocol == 1 && !sv_public_key_take(&connection->peer, proposal, handshake)))
		return SV_END_REFUSED_TERMS;
	return SV_END_HUNG_UP;
}

struct sv_connection *sv_connection_accept(struct sv_shared *shared, sv_connection_id id,
                                           const struct sv_handshake *handshake,
                                           const struct sv_fields *proposal,
                                           const struct sv_terms *preferences, sv_time now)
{
	struct sv_connection *connection = connection_new(shared, id);
	enum sv_end_reason refusal =
		connection ? judge(connection, handshake, proposal, preferences) : SV_END_BUSY;

	if (refusal != SV_END_HUNG_UP) {
		refuse(shared, handshake, refusal, sv_suite_take(proposal), preferences->suite,
		       now);
		sv_connection_free(connection);
		return NULL;
	}
	begin(connection, handshake, now);
	connection->state = SV_CONNECTION_CHALLENGING;
	connection->deadline = now + SV_SETUP_SILENCE_MAX;
	connection->listens_as_group = preferences->is_group;
	connection->peer_has_our_key =
		sv_saved_key_is(proposal, &shared->config.identity->public_key);
	return connection;
}

/* Receiving */

static void take_end(struct sv_connection *connection, const struct sv_wire_datagram *plain,
                     sv_time now)
{
	struct sv_fields fields =
		sv_fields_of(connection->protocol, plain->bytes + 2, plain->len - 2);
	uint8_t code;

	if (!sv_field_copy(&code, 1, &fields.at[SV_FIELD_REASON]))
		code = SV_CODE_FAILED;
	end_by_peer(connection, code, sv_suite_take(&fields), now);
}

static enum sv_verdict take_numbered(struct sv_connection *connection,
                                     const struct sv_wire_datagram *plain, uint32_t counter,
                                     sv_time now)
{
	struct sv_message message = { plain->bytes[0], plain->bytes + 2, plain->len - 2 };
	enum sv_verdict verdict =
		sv_numbered_take(&connection->numbered, message.type, plain->bytes[1], counter);

	if (message.type != SV_CONTROL_ACK)
		acknowledge_v1(connection, now);
	if (verdict != SV_TAKEN)
		return verdict;
	connection->last_control = now;
	sv_setup_take(connection, &message, now);
	return SV_TAKEN;
}

static void take_message(struct sv_connection *connection, const struct sv_message *message,
                         sv_time now)
{
	const struct sv_channel_config *config = &connection->shared->config;

	if (message->type < SV_MESSAGE_TYPE_MIN) {
		sv_setup_take(connection, message, now);
		/* So that ANSWERED comes before any message that the peer sent after its own. */
		if (!has_ended(connection))
			sv_setup_advance(connection, now);
	} else if (connection->state < SV_CONNECTION_CONNECTED) {
		sv_connection_end(connection, SV_END_PROTOCOL, now);
	} else if (config->message) {
		config->message(config->context, connection->id, message->type, message->bytes,
		                message->len);
	}
}

static void take_stream(struct sv_connection *connection, const struct sv_wire_datagram *plain,
                        uint32_t counter, sv_time now)
{
	enum sv_control_stream_reading reading = SV_CONTROL_STREAM_BROKEN;
	struct sv_message message;

	if (sv_control_stream_take(&connection->stream, plain->bytes, plain->len, counter)) {
		sv_setup_advance(connection, now);
		while (!has_ended(connection) &&
		       (reading = sv_control_stream_read(&connection->stream, &message)) ==
		               SV_CONTROL_STREAM_MESSAGE)
			take_message(connection, &message, now);
	}
	if (reading == SV_CONTROL_STREAM_BROKEN && !has_ended(connection))
		sv_connection_end(connection, SV_END_PROTOCOL, now);
}

/* A proof is as fresh as its challenge, whatever copies have come by other paths. */
static enum sv_verdict take_control_v2(struct sv_connection *connection,
                                       const struct sv_wire_datagram *plain, uint32_t counter,
                                       const struct sv_path *from, sv_time now)
{
	unsigned kind = plain->bytes[0];
	bool is_fresh = sv_replay_is_fresh(&connection->control_replay, counter);
	bool has_challenge = plain->len >= 1 + SV_PROBE_BYTES;

	if (is_fresh) {
		sv_replay_accept(&connection->control_replay, counter);
		connection->last_control = now;
	}
	if (kind == SV_CONTROL_PROBE && has_challenge &&
	    sv_path_table_take_probe(&connection->paths, from, counter, is_fresh, now))
		send_challenge(connection, SV_CONTROL_PROOF, plain->bytes + 1, from);
	if (kind == SV_CONTROL_PROOF && has_challenge) {
		/* A probe sent to a multicast group is answered from the peer's own address. */
		if (is_fresh)
			sv_path_table_learn(&connection->paths, from, now);
		sv_path_table_take_proof(&connection->paths, from, plain->bytes + 1, now);
	}
	if (kind <= SV_CONTROL_SEGMENT && is_fresh) {
		sv_path_table_hear(&connection->paths, from, now);
		take_stream(connection, plain, counter, now);
	}
	return is_fresh ? SV_TAKEN : SV_REPLAYED;
}

static enum sv_verdict receive_control(struct sv_connection *connection, const uint8_t *bytes,
                                       size_t len, const struct sv_path *from, sv_time now)
{
	struct sv_wire_datagram plain;
	enum sv_verdict verdict = sv_control_open(&connection->control, &plain, bytes, len);

	if (verdict != SV_TAKEN)
		return verdict;
	connection->confirm.len = 0;
	if (plain.bytes[0] == SV_CONTROL_END)
		take_end(connection, &plain, now);
	else if (connection->protocol == 1)
		verdict = take_numbered(connection, &plain, sv_packet_counter(bytes), now);
	else
		verdict = take_control_v2(connection, &plain, sv_packet_counter(bytes), from, now);
	/* Voice may be the very next datagram. */
	if (!has_ended(connection))
		sv_setup_advance(connection, now);
	return verdict;
}

static enum sv_verdict receive_voice(struct sv_connection *connection, const uint8_t *bytes,
                                     size_t len, const struct sv_path *from, sv_time now)
{
	const struct sv_channel_config *config = &connection->shared->config;
	size_t lead = SV_HEADER_BYTES + SV_INBAND_BYTES;
	struct sv_wire_datagram packet;

	if (!connection->voice.sender || (connection->wants_end && !is_answered(connection)))
		return SV_STRAY;
	enum sv_verdict verdict =
		sv_voice_receiver_open(&connection->voice, &packet, bytes, len, from, now);

	if (verdict != SV_TAKEN)
		return verdict;
	if (!is_answered(connection))
		sv_setup_finish(connection, now);
	connection->voice_packets++;
	config->voice(config->context, connection->id, sv_packet_counter(bytes),
	              packet.bytes + lead, packet.len - lead);
	sv_wipe(packet.bytes, packet.len);
	/* A path by which the peer says that it hears nothing is alive in one direction only. */
	if (connection->protocol > 1)
		(connection->voice.unheard_for ? sv_path_table_learn
		                               : sv_path_table_hear)(&connection->paths, from, now);
	if (connection->voice.peer_hung_up)
		end_by_peer(connection, SV_CODE_HUNG_UP, NULL, now);
	return SV_TAKEN;
}

static enum sv_verdict receive_while_dialling(struct sv_connection *connection,
                                              const uint8_t *bytes, size_t len,
                                              const struct sv_path *from, sv_time now)
{
	struct sv_dialer *dialer = connection->dialer;

	if (connection->wants_end || dialer->outcome != SV_DIAL_GOES_ON)
		return SV_STRAY;
	enum sv_verdict verdict = sv_dialer_receive(dialer, bytes, len, from, now);

	if (dialer->outcome == SV_DIAL_REPLIED)
		confirm(connection, now);
	return verdict;
}

/* The HELLO may have been a copy from elsewhere, so a CONFIRM's path is worth a probe, which is
 * shorter than any CONFIRM. */
static enum sv_verdict receive_confirm(struct sv_connection *connection, size_t len,
                                       const struct sv_path *from, sv_time now)
{
	if (connection->is_caller)
		return SV_STRAY;
	if (connection->protocol > 1 && !is_answered(connection) && len >= CONFIRM_BYTES_MIN)
		sv_path_table_learn(&connection->paths, from, now);
	return SV_REPLAYED;
}

enum sv_verdict sv_connection_receive(struct sv_connection *connection, const uint8_t *bytes,
                                      size_t len, const struct sv_path *from, sv_time now)
{
	switch (bytes[0]) {
	case SV_TYPE_CONFIRM:
		return receive_confirm(connection, len, from, now);
	case SV_TYPE_CONTROL:
		return connection->dialer ? SV_STRAY
		                          : receive_control(connection, bytes, len, from, now);
	case SV_TYPE_VOICE:
		return receive_voice(connection, bytes, len, from, now);
	default:
		return connection->dialer
		               ? receive_while_dialling(connection, bytes, len, from, now)
		               : SV_STRAY;
	}
}

/* Timers. Each returns when it is next due. */

static sv_time tick_dialling(struct sv_connection *connection, sv_time now)
{
	struct sv_dialer *dialer = connection->dialer;
	sv_time due = SV_NEVER;

	if (!connection->wants_end && dialer->outcome == SV_DIAL_GOES_ON)
		due = sv_dialer_tick(dialer, now);
	if (connection->wants_end)
		end_dial(connection, connection->end_reason);
	else if (dialer->outcome == SV_DIAL_FAILED)
		end_dial(connection, dialer->failure.reason);
	return due;
}

/* What is being repeated is sign of life enough, and may be all that a thin link can carry. */
static void keep_alive_v2(struct sv_connection *connection, sv_time now)
{
	connection->next_keepalive = now + keepalive_intervals[2];
	connection->stream.owes_ack |=
		connection->confirm.len == 0 && connection->stream.flight_count == 0;
}

static sv_time tick_unanswered(struct sv_connection *connection, sv_time now)
{
	sv_time silent_at = connection->last_control + SV_SETUP_SILENCE_MAX;
	bool waits_for_answer = connection->state != SV_CONNECTION_CHALLENGING &&
	                        connection->state != SV_CONNECTION_ANSWERING;

	if (connection->wants_end)
		sv_connection_end(connection, connection->end_reason, now);
	else if (now >= silent_at)
		sv_connection_end(connection, SV_END_TIMED_OUT, now);
	else if (now >= connection->deadline)
		sv_connection_end(connection,
		                  waits_for_answer ? SV_END_NO_ANSWER : SV_END_TIMED_OUT, now);
	else if (now >= connection->next_keepalive && connection->protocol == 1)
		acknowledge_v1(connection, now);
	else if (now >= connection->next_keepalive)
		keep_alive_v2(connection, now);
	return SV_MIN(silent_at, connection->deadline);
}

static sv_time tick_answered(struct sv_connection *connection, sv_time now)
{
	struct sv_voice_receiver *voice = &connection->voice;
	sv_time timeout = connection->shared->config.timeout, heard = voice->receiver.last_heard;
	sv_time silent_at = timeout < SV_NEVER - heard ? heard + timeout : SV_NEVER;
	bool hangs_up = connection->wants_end && connection->end_reason == SV_END_HUNG_UP &&
	                !connection->has_stopped_sealing;

	if (hangs_up)
		sv_voice_receiver_hang_up(voice, now);
	if (connection->wants_end && (!hangs_up || sv_voice_receiver_hang_up_done(voice, now)))
		sv_connection_end(connection, connection->end_reason, now);
	else if (now >= silent_at)
		sv_connection_end(connection, SV_END_TIMED_OUT, now);
	return silent_at;
}

static sv_time tick_path_table(struct sv_connection *connection, sv_time now)
{
	struct sv_path_table *table = &connection->paths;
	sv_time silence = is_answered(connection) ? VOICE_SILENCE : KEEPALIVE_SILENCE;
	sv_time round_trip = SV_MIN(round_trip_of(connection), SV_SECOND);
	const struct sv_known_path *probed;

	if (connection->confirm.len)
		return SV_NEVER; /* the listener has no keys yet */
	sv_path_table_tick(table, silence, round_trip, now);
	while ((probed = sv_path_table_next_probe(table, now)))
		send_challenge(connection, SV_CONTROL_PROBE, probed->challenge, &probed->path);
	return sv_path_table_tick(table, silence, round_trip, now);
}

static void follow_path(struct sv_connection *connection)
{
	struct sv_path *current = &connection->handshake.path;
	const struct sv_path *proved = connection->protocol > 1 ? &connection->paths.paths[0].path
	                               : connection->voice.sender
	                                       ? &connection->voice.roaming.proved
	                                       : current;
	bool has_moved = !sv_path_equal(proved, current) || proved->kind != current->kind;

	if (!has_moved && sv_address_equal(&proved->local, &current->local))
		return;
	*current = *proved;
	if (connection->protocol > 1 && connection->voice.sender)
		sv_voice_receiver_move(&connection->voice, current);
	if (has_moved && connection->state >= SV_CONNECTION_CONNECTED)
		sv_connection_tell(connection, SV_EVENT_MOVED);
}

static sv_time tick_voice(struct sv_connection *connection, sv_time now)
{
	struct sv_voice_receiver *voice = &connection->voice;
	sv_time due = sv_voice_receiver_tick(voice, now);
	bool heard = voice->unheard_for == 0;

	if (voice->hearing != connection->told_hearing || heard != connection->told_heard) {
		connection->told_hearing = voice->hearing;
		connection->told_heard = heard;
		sv_connection_tell(connection, SV_EVENT_FLOW);
	}
	return due;
}

static sv_time earlier(sv_time a, sv_time b)
{
	return SV_MIN(a, b);
}

sv_time sv_connection_tick(struct sv_connection *connection, sv_time now)
{
	if (connection->dialer)
		return tick_dialling(connection, now);
	sv_time due = sv_setup_advance(connection, now);

	if (!has_ended(connection))
		due = earlier(due, is_answered(connection) ? tick_answered(connection, now)
		                                           : tick_unanswered(connection, now));
	if (has_ended(connection))
		return SV_NEVER;
	due = earlier(due, resend_if_due(connection, now));
	if (connection->protocol > 1)
		due = earlier(due, tick_path_table(connection, now));
	follow_path(connection);
	if (connection->protocol > 1)
		due = earlier(due, flush_stream(connection, now));
	return earlier(due, is_answered(connection) ? tick_voice(connection, now)
	                                            : connection->next_keepalive);
}
