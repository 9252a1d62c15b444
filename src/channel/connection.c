#include "channel/connection.h"

#include <sodium.h>

#include "channel/agreement.h"

/* So that the listener's verdict normally comes first. */
#define CALLER_RING_MAX (SV_RING_MAX + 2 * SV_SECOND)

static const struct sv_rate acknowledgement_rate = { SV_RESEND_MIN, 8 };

static bool is_caller(const struct sv_connection *connection)
{
	return connection->handshake.noise.initiator;
}

static bool is_answered(const struct sv_connection *connection)
{
	return connection->state == SV_CONNECTION_ANSWERED;
}

static const struct sv_path *path_of(const struct sv_connection *connection)
{
	return is_answered(connection) ? &connection->voice.roaming.proved
	                               : &connection->handshake.path;
}

static struct sv_event event_of(const struct sv_connection *connection, enum sv_event_kind kind)
{
	return (struct sv_event){
		.kind = kind,
		.path = *path_of(connection),
		.peer = kind == SV_EVENT_ENDED ? NULL : &connection->peer,
		.fingerprint = sv_fingerprint_of(connection->peer.call),
		.terms = connection->terms,
		.version = SV_PROTOCOL_VERSION,
		.hearing = true,
		.heard = true,
	};
}

/* Ending */

void sv_connection_drop(struct sv_connection *connection)
{
	if (connection->voice.sender)
		sv_sender_close(connection->voice.sender);
	sv_wipe(connection, sizeof *connection);
}

static void finish(struct sv_connection *connection, enum sv_end_reason reason,
                   const struct sv_suite *wanted_suite, struct sv_close_reason parting, sv_time now)
{
	const struct sv_callbacks *host = connection->host;
	struct sv_event event = event_of(connection, SV_EVENT_ENDED);

	event.reason = reason;
	event.suite = wanted_suite;
	connection->handshake.path = event.path;
	sv_closed_calls_add(connection->closed_calls, host, &connection->control,
	                    &connection->handshake, parting, now);
	sv_connection_drop(connection);
	sv_callbacks_tell(host, &event);
}

static enum sv_end_code code_for(const struct sv_connection *connection, enum sv_end_reason reason)
{
	switch (reason) {
	case SV_END_HUNG_UP:
		return is_caller(connection) || is_answered(connection) ? SV_CODE_HUNG_UP
		                                                        : SV_CODE_REJECTED;
	case SV_END_NO_ANSWER:
		return SV_CODE_NO_ANSWER;
	case SV_END_TIMED_OUT:
	case SV_END_REPLACED:
		return SV_CODE_HEARD_NOTHING;
	case SV_END_REFUSED_TERMS:
		return SV_CODE_REFUSED_TERMS;
	default:
		return SV_CODE_FAILED;
	}
}

void sv_connection_end(struct sv_connection *connection, enum sv_end_reason reason, sv_time now)
{
	struct sv_close_reason parting = {
		.code = code_for(connection, reason),
		.knows = is_answered(connection) &&
		         sv_voice_receiver_hang_up_sent(&connection->voice),
	};

	finish(connection, reason, NULL, parting, now);
}

static void end_by_peer(struct sv_connection *connection, unsigned code,
                        const struct sv_suite *suite, sv_time now)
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
	};
	enum sv_end_reason reason = code < SV_COUNT(reasons) ? reasons[code] : SV_END_PEER_HUNG_UP;

	finish(connection, connection->wants_hang_up ? SV_END_HUNG_UP : reason, suite,
	       (struct sv_close_reason){ .code = SV_CODE_HUNG_UP, .knows = true }, now);
}

/* Sending control messages */

static void restart_resending(struct sv_connection *connection, sv_time now)
{
	sv_time round_trip = connection->began - connection->handshake.began;

	sv_resend_start(&connection->resend, round_trip + round_trip / 2, now);
}

static void send_numbered(struct sv_connection *connection, enum sv_control_kind kind,
                          const uint8_t *fields, const uint8_t *fields_end, sv_time now)
{
	sv_callbacks_send(connection->host, path_of(connection),
	                  sv_control_queue(&connection->control, kind, fields, fields_end));
	restart_resending(connection, now);
}

static void send_frame_key(struct sv_connection *connection, sv_time now)
{
	uint8_t fields[SV_DATAGRAM_MAX];

	if (connection->terms.suite->calls_only)
		send_numbered(connection, SV_CONTROL_KEYS, fields,
		              sv_frame_key_generate(&connection->keys.own, connection->terms.suite,
		                                    fields),
		              now);
}

static void acknowledge(struct sv_connection *connection, sv_time now)
{
	struct sv_message message;

	connection->next_keepalive = now + SV_KEEPALIVE_INTERVAL;
	if (sv_bucket_take(&connection->acknowledgements, acknowledgement_rate, now) &&
	    sv_control_seal_ack(&connection->control, &message))
		sv_callbacks_send(connection->host, path_of(connection), &message);
}

static sv_time resend_if_due(struct sv_connection *connection, sv_time now)
{
	const struct sv_control *control = &connection->control;

	if (connection->message3.len == 0 && control->acknowledged == control->queued)
		return SV_NEVER;
	if (sv_resend_is_due(&connection->resend, now)) {
		if (connection->message3.len)
			sv_callbacks_send(connection->host, path_of(connection),
			                  &connection->message3);
		for (unsigned i = control->acknowledged; i < control->queued; i++)
			sv_callbacks_send(connection->host, path_of(connection),
			                  &control->outbox[i]);
	}
	return connection->resend.due;
}

/* Beginning */

static void begin(struct sv_connection *connection, struct sv_callbacks *host,
                  struct sv_closed_calls *closed_calls, const struct sv_handshake *handshake,
                  sv_time now)
{
	struct sv_noise *noise = &connection->handshake.noise;

	connection->host = host;
	connection->closed_calls = closed_calls;
	connection->handshake = *handshake;
	connection->began = connection->last_control = now;
	connection->next_keepalive = now + SV_KEEPALIVE_INTERVAL;
	memcpy(connection->peer.call, noise->remote_static, sizeof connection->peer.call);
	sv_handshake_secrets(&connection->keys.secrets, noise);
	sv_noise_forget_keys(noise);
	sv_control_start(&connection->control, &connection->keys.secrets, handshake->peer_id);
}

static void announce_ringing(struct sv_connection *connection)
{
	connection->state = SV_CONNECTION_RINGING;
	struct sv_event event = event_of(connection, SV_EVENT_RINGING);

	sv_callbacks_tell(connection->host, &event);
}

void sv_connection_confirm(struct sv_connection *connection, struct sv_callbacks *host,
                           struct sv_closed_calls *closed_calls,
                           const struct sv_handshake *handshake, const struct sv_message *message3,
                           sv_time now)
{
	begin(connection, host, closed_calls, handshake, now);
	connection->state = SV_CONNECTION_CONFIRMING;
	connection->terms = host->config.preferences;
	connection->message3 = *message3;
	sv_callbacks_send(host, path_of(connection), message3);
	restart_resending(connection, now);
}

void sv_connection_ring(struct sv_connection *connection, struct sv_callbacks *host,
                        struct sv_closed_calls *closed_calls, const struct sv_handshake *handshake,
                        const struct sv_public_key *caller, const struct sv_terms *terms,
                        sv_time now)
{
	uint8_t fields[SV_DATAGRAM_MAX];

	begin(connection, host, closed_calls, handshake, now);
	connection->peer = *caller;
	connection->terms = *terms;
	send_numbered(connection, SV_CONTROL_RINGING, fields,
	              sv_public_key_put(fields, &host->config.identity->public_key), now);
	announce_ringing(connection);
}

/* Answering */

static bool has_frame_keys(const struct sv_connection *connection)
{
	return !connection->terms.suite->calls_only || connection->has_peer_frame_key;
}

static bool start_voice(struct sv_connection *connection, sv_time now)
{
	if (sv_voice_receiver_start(&connection->voice, connection->host, &connection->handshake,
	                            &connection->terms, &connection->keys, now))
		return true;
	sv_connection_end(connection, SV_END_NO_MEMORY, now);
	return false;
}

static void announce_answer(struct sv_connection *connection, const uint8_t *opening)
{
	char words[SV_WORDS_SIZE];
	struct sv_event event = event_of(connection, SV_EVENT_ANSWERED);

	sv_words_derive(words, connection->handshake.noise.hash, opening);
	event.words = words;
	event.sender = connection->voice.sender;
	connection->state = SV_CONNECTION_ANSWERED;
	sv_callbacks_tell(connection->host, &event);
}

bool sv_connection_can_answer(const struct sv_connection *connection)
{
	return connection->state == SV_CONNECTION_RINGING && !is_caller(connection) &&
	       connection->wants_answer && !connection->wants_hang_up && has_frame_keys(connection);
}

void sv_connection_answer(struct sv_connection *connection, sv_time now)
{
	const uint8_t *opening = connection->handshake.opening;
	uint8_t fields[SV_DATAGRAM_MAX];
	uint8_t *end = sv_field_put(fields, SV_FIELD_OPENING, opening, SV_SECRET_BYTES);

	send_frame_key(connection, now);
	if (!start_voice(connection, now))
		return;
	send_numbered(connection, SV_CONTROL_ANSWER, fields, sv_terms_put(end, &connection->terms),
	              now);
	announce_answer(connection, opening);
}

/* Receiving. Each of these is false if the message has no place here. */

static bool take_ringing(struct sv_connection *connection, const struct sv_payload *payload,
                         sv_time now)
{
	struct sv_public_key listener;

	if (connection->state != SV_CONNECTION_CONFIRMING ||
	    !sv_public_key_take(&listener, payload, connection->peer.call))
		return false;
	connection->peer = listener;
	send_frame_key(connection, now);
	announce_ringing(connection);
	return true;
}

static bool take_frame_key(struct sv_connection *connection, const struct sv_payload *payload)
{
	if (connection->state != SV_CONNECTION_RINGING || has_frame_keys(connection))
		return false;
	connection->has_peer_frame_key =
		sv_frame_key_take(&connection->keys.peer, connection->terms.suite,
	                          &payload->fields[SV_FIELD_FRAME_KEY]);
	return connection->has_peer_frame_key;
}

static bool take_answer(struct sv_connection *connection, const struct sv_payload *payload,
                        sv_time now)
{
	uint8_t opening[SV_SECRET_BYTES], commitment[SV_SECRET_BYTES];
	struct sv_terms agreed;

	if (connection->state != SV_CONNECTION_RINGING || !is_caller(connection) ||
	    !has_frame_keys(connection) ||
	    !sv_field_copy(opening, sizeof opening, &payload->fields[SV_FIELD_OPENING]))
		return false;
	sv_words_commit(commitment, opening);
	if (sodium_memcmp(commitment, connection->handshake.commitment, sizeof commitment) != 0) {
		sv_connection_end(connection, SV_END_WRONG_OPENING, now);
	} else if (!sv_terms_accept(&agreed, &connection->terms, payload)) {
		sv_connection_end(connection, SV_END_REFUSED_TERMS, now);
	} else {
		connection->terms = agreed;
		if (start_voice(connection, now))
			announce_answer(connection, opening);
	}
	return true;
}

static bool take_numbered(struct sv_connection *connection,
                          const struct sv_control_message *message, sv_time now)
{
	switch (message->kind) {
	case SV_CONTROL_RINGING:
		return take_ringing(connection, &message->payload, now);
	case SV_CONTROL_KEYS:
		return take_frame_key(connection, &message->payload);
	case SV_CONTROL_ANSWER:
		return take_answer(connection, &message->payload, now);
	default:
		return true; /* from a later release */
	}
}

static void take_end(struct sv_connection *connection, const struct sv_payload *payload,
                     sv_time now)
{
	uint8_t code;

	if (!sv_field_copy(&code, 1, &payload->fields[SV_FIELD_REASON]))
		code = SV_CODE_FAILED;
	end_by_peer(connection, code, sv_suite_take(payload), now);
}

static enum sv_verdict receive_control(struct sv_connection *connection, const uint8_t *bytes,
                                       size_t len, sv_time now)
{
	struct sv_control_message message;
	enum sv_verdict verdict = sv_control_open(&connection->control, &message, bytes, len);

	if (verdict == SV_MALFORMED || verdict == SV_FORGED)
		return verdict;
	connection->message3.len = 0;
	bool numbered = message.kind >= SV_CONTROL_RINGING;

	if (numbered)
		acknowledge(connection, now);
	if (verdict != SV_TAKEN)
		return verdict;
	connection->last_control = now;
	if (message.kind == SV_CONTROL_END)
		take_end(connection, &message.payload, now);
	else if (!message.payload.understood)
		sv_connection_end(connection, SV_END_REFUSED_TERMS, now);
	else if (numbered && !take_numbered(connection, &message, now))
		sv_connection_end(connection, SV_END_PROTOCOL, now);
	return SV_TAKEN;
}

enum sv_verdict sv_connection_receive(struct sv_connection *connection, const uint8_t *bytes,
                                      size_t len, const struct sv_path *from, sv_time now)
{
	if (bytes[0] == SV_TYPE_CONTROL)
		return receive_control(connection, bytes, len, now);
	if (!is_answered(connection))
		return SV_STRAY;
	enum sv_verdict verdict =
		sv_voice_receiver_receive(&connection->voice, bytes, len, from, now);

	/* The peer could not send voice if any of our control messages were missing. */
	if (verdict == SV_TAKEN)
		connection->control.acknowledged = connection->control.queued;
	if (connection->voice.peer_hung_up)
		end_by_peer(connection, SV_CODE_HUNG_UP, NULL, now);
	return verdict;
}

/* Timers */

sv_time sv_connection_last_heard(const struct sv_connection *connection)
{
	return is_answered(connection) ? connection->voice.last_heard : connection->last_control;
}

static sv_time end_now(struct sv_connection *connection, enum sv_end_reason reason, sv_time now)
{
	sv_connection_end(connection, reason, now);
	return SV_NEVER;
}

static sv_time tick_unanswered(struct sv_connection *connection, sv_time now)
{
	sv_time silent_at = connection->last_control + SV_SETUP_SILENCE_MAX;
	sv_time rung_out_at =
		connection->began + (is_caller(connection) ? CALLER_RING_MAX : SV_RING_MAX);

	if (connection->wants_hang_up)
		return end_now(connection, SV_END_HUNG_UP, now);
	if (now >= silent_at)
		return end_now(connection, SV_END_TIMED_OUT, now);
	if (now >= rung_out_at)
		return end_now(connection, SV_END_NO_ANSWER, now);
	if (now >= connection->next_keepalive)
		acknowledge(connection, now);
	return SV_MIN(connection->next_keepalive, SV_MIN(silent_at, rung_out_at));
}

static sv_time tick_answered(struct sv_connection *connection, sv_time now)
{
	sv_time silent_at = connection->voice.last_heard + SV_CALL_SILENCE_MAX;

	if (connection->wants_hang_up)
		sv_voice_receiver_hang_up(&connection->voice, now);
	if (sv_voice_receiver_hang_up_done(&connection->voice, now))
		return end_now(connection, SV_END_HUNG_UP, now);
	if (now >= silent_at)
		return end_now(connection, SV_END_TIMED_OUT, now);
	sv_time due = sv_voice_receiver_tick(&connection->voice, now);

	return SV_MIN(due, silent_at);
}

sv_time sv_connection_tick(struct sv_connection *connection, sv_time now)
{
	if (connection->state == SV_CONNECTION_NONE)
		return SV_NEVER;
	bool wanted_hang_up = connection->wants_hang_up;
	sv_time due = is_answered(connection) ? tick_answered(connection, now)
	                                      : tick_unanswered(connection, now);

	if (connection->state == SV_CONNECTION_NONE)
		return SV_NEVER;
	sv_time resend_due = resend_if_due(connection, now);

	/* A callback may have hung up just now. */
	return connection->wants_hang_up != wanted_hang_up ? now : SV_MIN(due, resend_due);
}
