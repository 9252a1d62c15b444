#include "channel/session.h"

#include <sodium.h>

#include "channel/agreement.h"

/* So that the listener's verdict normally comes first. */
#define CALLER_RING_MAX (SV_RING_MAX + 2 * SV_SECOND)

static const struct sv_rate acknowledgement_rate = { SV_RESEND_MIN, 8 };

static bool is_caller(const struct sv_session *session)
{
	return session->handshake.noise.initiator;
}

static bool is_answered(const struct sv_session *session)
{
	return session->state == SV_SESSION_ANSWERED;
}

static const struct sv_path *path_of(const struct sv_session *session)
{
	return is_answered(session) ? &session->conversation.roaming.proved
	                            : &session->handshake.path;
}

static struct sv_event event_of(const struct sv_session *session, enum sv_event_kind kind)
{
	return (struct sv_event){
		.kind = kind,
		.path = *path_of(session),
		.peer = kind == SV_EVENT_ENDED ? NULL : &session->peer,
		.fingerprint = sv_fingerprint_of(session->peer.call),
		.terms = session->terms,
		.version = SV_PROTOCOL_VERSION,
		.hearing = true,
		.heard = true,
	};
}

/* Ending */

void sv_session_drop(struct sv_session *session)
{
	if (session->conversation.sender)
		sv_sender_close(session->conversation.sender);
	sodium_memzero(session, sizeof *session);
}

static void finish(struct sv_session *session, enum sv_end_reason reason,
                   const struct sv_suite *wanted_suite, struct sv_parting parting, sv_time now)
{
	const struct sv_host *host = session->host;
	struct sv_event event = event_of(session, SV_EVENT_ENDED);

	event.reason = reason;
	event.suite = wanted_suite;
	session->handshake.path = event.path;
	sv_farewell_bid(session->farewells, host, &session->control, &session->handshake, parting,
	                now);
	sv_session_drop(session);
	sv_host_tell(host, &event);
}

static enum sv_end_code code_for(const struct sv_session *session, enum sv_end_reason reason)
{
	switch (reason) {
	case SV_END_HUNG_UP:
		return is_caller(session) || is_answered(session) ? SV_CODE_HUNG_UP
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

void sv_session_end(struct sv_session *session, enum sv_end_reason reason, sv_time now)
{
	struct sv_parting parting = {
		.code = code_for(session, reason),
		.knows = is_answered(session) &&
		         sv_conversation_hang_up_sent(&session->conversation),
	};

	finish(session, reason, NULL, parting, now);
}

static void end_by_peer(struct sv_session *session, unsigned code, const struct sv_suite *suite,
                        sv_time now)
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

	finish(session, session->wants_hang_up ? SV_END_HUNG_UP : reason, suite,
	       (struct sv_parting){ .code = SV_CODE_HUNG_UP, .knows = true }, now);
}

/* Sending control messages */

static void restart_resending(struct sv_session *session, sv_time now)
{
	sv_time round_trip = session->began - session->handshake.began;

	sv_resend_start(&session->resend, round_trip + round_trip / 2, now);
}

static void send_numbered(struct sv_session *session, enum sv_control_kind kind,
                          const uint8_t *fields, const uint8_t *fields_end, sv_time now)
{
	sv_host_send(session->host, path_of(session),
	             sv_control_queue(&session->control, kind, fields, fields_end));
	restart_resending(session, now);
}

static void send_frame_key(struct sv_session *session, sv_time now)
{
	uint8_t fields[SV_DATAGRAM_MAX];

	if (session->terms.suite->calls_only)
		send_numbered(
			session, SV_CONTROL_KEYS, fields,
			sv_frame_key_generate(&session->keys.own, session->terms.suite, fields),
			now);
}

static void acknowledge(struct sv_session *session, sv_time now)
{
	struct sv_message message;

	session->next_keepalive = now + SV_KEEPALIVE_INTERVAL;
	if (sv_bucket_take(&session->acknowledgements, acknowledgement_rate, now) &&
	    sv_control_seal_ack(&session->control, &message))
		sv_host_send(session->host, path_of(session), &message);
}

static sv_time resend_if_due(struct sv_session *session, sv_time now)
{
	const struct sv_control *control = &session->control;

	if (session->message3.len == 0 && control->acknowledged == control->queued)
		return SV_NEVER;
	if (sv_resend_is_due(&session->resend, now)) {
		if (session->message3.len)
			sv_host_send(session->host, path_of(session), &session->message3);
		for (unsigned i = control->acknowledged; i < control->queued; i++)
			sv_host_send(session->host, path_of(session), &control->outbox[i]);
	}
	return session->resend.due;
}

/* Beginning */

static void begin(struct sv_session *session, struct sv_host *host, struct sv_farewells *farewells,
                  const struct sv_handshake *handshake, sv_time now)
{
	struct sv_noise *noise = &session->handshake.noise;

	session->host = host;
	session->farewells = farewells;
	session->handshake = *handshake;
	session->began = session->last_control = now;
	session->next_keepalive = now + SV_KEEPALIVE_INTERVAL;
	memcpy(session->peer.call, noise->remote_static, sizeof session->peer.call);
	sv_handshake_secrets(&session->keys.secrets, noise);
	sv_noise_forget_keys(noise);
	sv_control_start(&session->control, &session->keys.secrets, handshake->peer_id);
}

static void announce_ringing(struct sv_session *session)
{
	session->state = SV_SESSION_RINGING;
	struct sv_event event = event_of(session, SV_EVENT_RINGING);

	sv_host_tell(session->host, &event);
}

void sv_session_knock(struct sv_session *session, struct sv_host *host,
                      struct sv_farewells *farewells, const struct sv_handshake *handshake,
                      const struct sv_message *message3, sv_time now)
{
	begin(session, host, farewells, handshake, now);
	session->state = SV_SESSION_KNOCKING;
	session->terms = host->config.wishes;
	session->message3 = *message3;
	sv_host_send(host, path_of(session), message3);
	restart_resending(session, now);
}

void sv_session_ring(struct sv_session *session, struct sv_host *host,
                     struct sv_farewells *farewells, const struct sv_handshake *handshake,
                     const struct sv_public_key *caller, const struct sv_terms *terms, sv_time now)
{
	uint8_t fields[SV_DATAGRAM_MAX];

	begin(session, host, farewells, handshake, now);
	session->peer = *caller;
	session->terms = *terms;
	send_numbered(session, SV_CONTROL_RINGING, fields,
	              sv_public_key_put(fields, &host->config.identity->public_key), now);
	announce_ringing(session);
}

/* Answering */

static bool has_frame_keys(const struct sv_session *session)
{
	return !session->terms.suite->calls_only || session->has_peer_frame_key;
}

static bool start_conversation(struct sv_session *session, sv_time now)
{
	if (sv_conversation_start(&session->conversation, session->host, &session->handshake,
	                          &session->terms, &session->keys, now))
		return true;
	sv_session_end(session, SV_END_NO_MEMORY, now);
	return false;
}

static void announce_answer(struct sv_session *session, const uint8_t *opening)
{
	char words[SV_WORDS_SIZE];
	struct sv_event event = event_of(session, SV_EVENT_ANSWERED);

	sv_words_derive(words, session->handshake.noise.hash, opening);
	event.words = words;
	event.sender = session->conversation.sender;
	session->state = SV_SESSION_ANSWERED;
	sv_host_tell(session->host, &event);
}

bool sv_session_can_answer(const struct sv_session *session)
{
	return session->state == SV_SESSION_RINGING && !is_caller(session) &&
	       session->wants_answer && !session->wants_hang_up && has_frame_keys(session);
}

void sv_session_answer(struct sv_session *session, sv_time now)
{
	const uint8_t *opening = session->handshake.opening;
	uint8_t fields[SV_DATAGRAM_MAX];
	uint8_t *end = sv_field_put(fields, SV_FIELD_OPENING, opening, SV_SECRET_BYTES);

	send_frame_key(session, now);
	if (!start_conversation(session, now))
		return;
	send_numbered(session, SV_CONTROL_ANSWER, fields, sv_terms_put(end, &session->terms), now);
	announce_answer(session, opening);
}

/* Receiving. Each of these is false if the message has no place here. */

static bool take_ringing(struct sv_session *session, const struct sv_payload *payload, sv_time now)
{
	struct sv_public_key listener;

	if (session->state != SV_SESSION_KNOCKING ||
	    !sv_public_key_take(&listener, payload, session->peer.call))
		return false;
	session->peer = listener;
	send_frame_key(session, now);
	announce_ringing(session);
	return true;
}

static bool take_frame_key(struct sv_session *session, const struct sv_payload *payload)
{
	if (session->state != SV_SESSION_RINGING || has_frame_keys(session))
		return false;
	session->has_peer_frame_key = sv_frame_key_take(&session->keys.peer, session->terms.suite,
	                                                &payload->fields[SV_FIELD_FRAME_KEY]);
	return session->has_peer_frame_key;
}

static bool take_answer(struct sv_session *session, const struct sv_payload *payload, sv_time now)
{
	uint8_t opening[SV_SECRET_BYTES], commitment[SV_SECRET_BYTES];
	struct sv_terms agreed;

	if (session->state != SV_SESSION_RINGING || !is_caller(session) ||
	    !has_frame_keys(session) ||
	    !sv_field_copy(opening, sizeof opening, &payload->fields[SV_FIELD_OPENING]))
		return false;
	sv_words_commit(commitment, opening);
	if (sodium_memcmp(commitment, session->handshake.commitment, sizeof commitment) != 0) {
		sv_session_end(session, SV_END_WRONG_OPENING, now);
	} else if (!sv_terms_accept(&agreed, &session->terms, payload)) {
		sv_session_end(session, SV_END_REFUSED_TERMS, now);
	} else {
		session->terms = agreed;
		if (start_conversation(session, now))
			announce_answer(session, opening);
	}
	return true;
}

static bool take_numbered(struct sv_session *session, const struct sv_control_message *message,
                          sv_time now)
{
	switch (message->kind) {
	case SV_CONTROL_RINGING:
		return take_ringing(session, &message->payload, now);
	case SV_CONTROL_KEYS:
		return take_frame_key(session, &message->payload);
	case SV_CONTROL_ANSWER:
		return take_answer(session, &message->payload, now);
	default:
		return true; /* from a later release */
	}
}

static void take_end(struct sv_session *session, const struct sv_payload *payload, sv_time now)
{
	uint8_t code;

	if (!sv_field_copy(&code, 1, &payload->fields[SV_FIELD_REASON]))
		code = SV_CODE_FAILED;
	end_by_peer(session, code, sv_suite_take(payload), now);
}

static enum sv_verdict receive_control(struct sv_session *session, const uint8_t *bytes, size_t len,
                                       sv_time now)
{
	struct sv_control_message message;
	enum sv_verdict verdict = sv_control_open(&session->control, &message, bytes, len);

	if (verdict == SV_MALFORMED || verdict == SV_FORGED)
		return verdict;
	session->message3.len = 0;
	bool numbered = message.kind >= SV_CONTROL_RINGING;

	if (numbered)
		acknowledge(session, now);
	if (verdict != SV_TAKEN)
		return verdict;
	session->last_control = now;
	if (message.kind == SV_CONTROL_END)
		take_end(session, &message.payload, now);
	else if (!message.payload.understood)
		sv_session_end(session, SV_END_REFUSED_TERMS, now);
	else if (numbered && !take_numbered(session, &message, now))
		sv_session_end(session, SV_END_PROTOCOL, now);
	return SV_TAKEN;
}

enum sv_verdict sv_session_receive(struct sv_session *session, const uint8_t *bytes, size_t len,
                                   const struct sv_path *from, sv_time now)
{
	if (bytes[0] == SV_TYPE_CONTROL)
		return receive_control(session, bytes, len, now);
	if (!is_answered(session))
		return SV_STRAY;
	enum sv_verdict verdict =
		sv_conversation_receive(&session->conversation, bytes, len, from, now);

	/* The peer could not send voice if any of our control messages were missing. */
	if (verdict == SV_TAKEN)
		session->control.acknowledged = session->control.queued;
	if (session->conversation.peer_hung_up)
		end_by_peer(session, SV_CODE_HUNG_UP, NULL, now);
	return verdict;
}

/* Timers */

sv_time sv_session_last_heard(const struct sv_session *session)
{
	return is_answered(session) ? session->conversation.last_heard : session->last_control;
}

static sv_time end_now(struct sv_session *session, enum sv_end_reason reason, sv_time now)
{
	sv_session_end(session, reason, now);
	return SV_NEVER;
}

static sv_time tick_unanswered(struct sv_session *session, sv_time now)
{
	sv_time silent_at = session->last_control + SV_SETUP_SILENCE_MAX;
	sv_time rung_out_at = session->began + (is_caller(session) ? CALLER_RING_MAX : SV_RING_MAX);

	if (session->wants_hang_up)
		return end_now(session, SV_END_HUNG_UP, now);
	if (now >= silent_at)
		return end_now(session, SV_END_TIMED_OUT, now);
	if (now >= rung_out_at)
		return end_now(session, SV_END_NO_ANSWER, now);
	if (now >= session->next_keepalive)
		acknowledge(session, now);
	return SV_MIN(session->next_keepalive, SV_MIN(silent_at, rung_out_at));
}

static sv_time tick_answered(struct sv_session *session, sv_time now)
{
	sv_time silent_at = session->conversation.last_heard + SV_CALL_SILENCE_MAX;

	if (session->wants_hang_up)
		sv_conversation_hang_up(&session->conversation, now);
	if (sv_conversation_hang_up_done(&session->conversation, now))
		return end_now(session, SV_END_HUNG_UP, now);
	if (now >= silent_at)
		return end_now(session, SV_END_TIMED_OUT, now);
	sv_time due = sv_conversation_tick(&session->conversation, now);

	return SV_MIN(due, silent_at);
}

sv_time sv_session_tick(struct sv_session *session, sv_time now)
{
	if (session->state == SV_SESSION_NONE)
		return SV_NEVER;
	bool wanted_hang_up = session->wants_hang_up;
	sv_time due =
		is_answered(session) ? tick_answered(session, now) : tick_unanswered(session, now);

	if (session->state == SV_SESSION_NONE)
		return SV_NEVER;
	sv_time resend_due = resend_if_due(session, now);

	/* A callback may have hung up just now. */
	return session->wants_hang_up != wanted_hang_up ? now : SV_MIN(due, resend_due);
}
