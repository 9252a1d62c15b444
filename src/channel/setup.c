#include "channel/setup.h"

/* Each answer lets someone in the middle try once for matching words, unless a pin has shown
 * that nobody is there. */
static const struct sv_rate answer_rate = { SV_SECOND / 2, 20 };

#define ANSWERING_MAX (30 * SV_SECOND)

struct draft {
	struct sv_writer fields;
	uint8_t bytes[SV_MESSAGE_MAX];
};

static struct sv_writer *begin(struct draft *draft)
{
	draft->fields = sv_writer_of(draft->bytes, sizeof draft->bytes);
	return &draft->fields;
}

static const struct sv_identity *identity_of(const struct sv_connection *connection)
{
	return connection->shared->config.identity;
}

static const struct sv_public_key *pin_of(const struct sv_connection *connection)
{
	return connection->pin.has_v2_keys ? &connection->pin : NULL;
}

static bool is_per_frame(const struct sv_connection *connection)
{
	return connection->terms.suite->calls_only;
}

/* The caller's proof */

static void challenge(struct sv_connection *connection, sv_time now)
{
	uint8_t ciphertext[SV_MLKEM_CIPHERTEXT_BYTES], shared[SV_KEM_SHARED_BYTES];
	struct draft draft;

	if (!sv_kem_mlkem.encapsulate(ciphertext, shared, connection->pin.call_mlkem)) {
		sv_connection_end(connection, SV_END_WRONG_KEY, now);
		return;
	}
	sv_handshake_response(connection->response, &connection->handshake, shared);
	sv_wipe(shared, sizeof shared);
	sv_write_field(begin(&draft), SV_FIELD_CIPHERTEXT, ciphertext, sizeof ciphertext);
	sv_connection_send(connection, SV_SETUP_CHALLENGE, &draft.fields, now);
}

static bool take_challenge(struct sv_connection *connection, const struct sv_fields *fields,
                           sv_time now)
{
	uint8_t ciphertext[SV_MLKEM_CIPHERTEXT_BYTES], shared[SV_KEM_SHARED_BYTES];
	uint8_t response[SV_SECRET_BYTES];
	struct draft draft;

	if (connection->state != SV_CONNECTION_CONFIRMING || connection->has_responded ||
	    !sv_field_copy(ciphertext, sizeof ciphertext, &fields->at[SV_FIELD_CIPHERTEXT]))
		return false;
	sv_kem_mlkem.decapsulate(shared, ciphertext, identity_of(connection)->call_mlkem_secret);
	sv_handshake_response(response, &connection->handshake, shared);
	sv_wipe(shared, sizeof shared);
	connection->has_responded = true;
	sv_write_field(begin(&draft), SV_FIELD_RESPONSE, response, sizeof response);
	sv_connection_send(connection, SV_SETUP_RESPONSE, &draft.fields, now);
	return true;
}

static void accept_caller(struct sv_connection *connection, sv_time now)
{
	struct draft draft;

	if (connection->protocol > 1)
		sv_connection_send(connection, SV_SETUP_ACCEPTED, begin(&draft), now);
	connection->state = SV_CONNECTION_CONNECTED;
	connection->deadline = now + SV_RING_MAX;
	sv_connection_tell(connection, SV_EVENT_INCOMING);
}

static bool take_response(struct sv_connection *connection, const struct sv_fields *fields,
                          sv_time now)
{
	uint8_t response[SV_SECRET_BYTES];

	if (connection->state != SV_CONNECTION_CHALLENGING ||
	    !sv_field_copy(response, sizeof response, &fields->at[SV_FIELD_RESPONSE]))
		return false;
	connection->handshake.post_quantum_auth =
		sodium_memcmp(response, connection->response, sizeof response) == 0;
	if (connection->handshake.post_quantum_auth)
		accept_caller(connection, now);
	else
		sv_connection_end(connection, SV_END_WRONG_KEY, now);
	return true;
}

void sv_setup_judge_caller(struct sv_connection *connection, sv_time now)
{
	const struct sv_public_key *pin = pin_of(connection);
	struct sv_handshake *handshake = &connection->handshake;
	uint8_t hash[SV_KEY_HASH_BYTES] = { 0 };

	/* The pin may have changed since the REPLY. */
	if (pin)
		sv_public_key_hash(hash, pin);
	handshake->post_quantum_auth &= memcmp(hash, handshake->pin_hash, sizeof hash) == 0;
	if (pin && !handshake->post_quantum_auth)
		challenge(connection, now);
	else
		accept_caller(connection, now);
}

static bool take_accepted(struct sv_connection *connection)
{
	if (connection->state != SV_CONNECTION_CONFIRMING)
		return false;
	connection->state = SV_CONNECTION_CONNECTED;
	sv_connection_tell(connection, SV_EVENT_CONNECTED);
	return true;
}

/* Keys */

static void ask_frame_key(struct sv_connection *connection)
{
	const struct sv_channel_config *config = &connection->shared->config;

	if (!is_per_frame(connection) || connection->has_asked_frame_key)
		return;
	connection->has_asked_frame_key = true;
	if (config->make_frame_key)
		config->make_frame_key(config->context, connection->id, connection->terms.suite);
	else
		sv_setup_give_frame_key(connection, sv_frame_key_new(connection->terms.suite));
}

void sv_setup_give_frame_key(struct sv_connection *connection, struct sv_frame_key *key)
{
	if (!connection->has_asked_frame_key || connection->keys.own) {
		sv_frame_key_free(key);
	} else if (key) {
		connection->keys.own = key;
	} else if (!connection->wants_end) {
		connection->wants_end = true;
		connection->end_reason = SV_END_NO_MEMORY;
	}
}

static void send_frame_key_if_made(struct sv_connection *connection, sv_time now)
{
	const struct sv_frame_key *own = connection->keys.own;
	struct draft draft;

	if (!own || connection->has_sent_frame_key)
		return;
	connection->has_sent_frame_key = true;
	sv_write_field(begin(&draft), SV_FIELD_FRAME_KEY, own->public_key.bytes,
	               own->public_key.len);
	sv_connection_send(connection, SV_SETUP_FRAME_KEY, &draft.fields, now);
}

/* It is only kept here: parsing it is left until the answer. */
static bool take_frame_key(struct sv_connection *connection, const struct sv_fields *fields)
{
	const struct sv_field *field = &fields->at[SV_FIELD_FRAME_KEY];
	struct sv_frame_key_bytes *kept = &connection->peer_frame_key;
	enum sv_connection_state place =
		connection->protocol == 1 ? SV_CONNECTION_RINGING : SV_CONNECTION_ANSWERING;

	if (connection->state != place || !is_per_frame(connection) || kept->len ||
	    field->len == 0 || field->len > sizeof kept->bytes)
		return false;
	kept->len = field->len;
	return sv_field_copy(kept->bytes, kept->len, field);
}

static bool has_frame_keys(const struct sv_connection *connection)
{
	return !is_per_frame(connection) ||
	       (connection->has_sent_frame_key && connection->peer_frame_key.len);
}

/* Our whole key lets its holder call us when we are silent, so it follows the answer. */
static void send_keys(struct sv_connection *connection, sv_time now)
{
	struct draft draft;

	begin(&draft);
	if (!connection->peer_has_our_key)
		sv_public_key_put(&draft.fields, &identity_of(connection)->public_key, 2);
	sv_connection_send(connection, SV_SETUP_PUBLIC_KEY, &draft.fields, now);
	ask_frame_key(connection);
}

static bool take_public_key(struct sv_connection *connection, const struct sv_fields *fields)
{
	const struct sv_public_key *pin = pin_of(connection);
	struct sv_public_key shown;

	if (connection->state != SV_CONNECTION_ANSWERING || connection->has_peer_key)
		return false;
	if (pin && !fields->at[SV_FIELD_PUBLIC_KEY].value)
		shown = *pin;
	else if (!sv_public_key_take(&shown, fields, &connection->handshake))
		return false;
	if (pin && (!shown.has_v2_keys ||
	            memcmp(shown.call_mlkem, pin->call_mlkem, sizeof pin->call_mlkem) != 0))
		return false;
	connection->peer = shown;
	connection->has_peer_key = true;
	return true;
}

/* Ringing and answering */

static void ring(struct sv_connection *connection, sv_time now)
{
	struct draft draft;

	begin(&draft);
	if (connection->protocol == 1)
		sv_public_key_put(&draft.fields, &identity_of(connection)->public_key, 1);
	sv_connection_send(connection, SV_SETUP_RINGING, &draft.fields, now);
	connection->state = SV_CONNECTION_RINGING;
}

static bool take_ringing(struct sv_connection *connection, const struct sv_fields *fields)
{
	struct sv_public_key shown;

	if (connection->protocol == 1) {
		if (connection->state != SV_CONNECTION_CONFIRMING ||
		    !sv_public_key_take(&shown, fields, &connection->handshake))
			return false;
		connection->peer = shown;
		connection->has_peer_key = take_accepted(connection);
		ask_frame_key(connection); /* version 1 cannot be answered without it */
	}
	if (connection->state != SV_CONNECTION_CONNECTED || !connection->is_caller)
		return false;
	connection->state = SV_CONNECTION_RINGING;
	sv_connection_tell(connection, SV_EVENT_RINGING);
	return true;
}

static void begin_answering(struct sv_connection *connection, const uint8_t *opening, sv_time now)
{
	sv_words_derive(connection->words, connection->handshake.noise.hash, opening);
	connection->state = SV_CONNECTION_ANSWERING;
	connection->deadline = now + ANSWERING_MAX;
	if (connection->protocol > 1)
		send_keys(connection, now);
}

static sv_time answer_if_ready(struct sv_connection *connection, sv_time now)
{
	struct sv_bucket *answers = &connection->shared->answers;
	const uint8_t *opening = connection->handshake.opening;
	struct sv_terms told = connection->terms;
	struct draft draft;

	if (connection->protocol == 1) {
		ask_frame_key(connection);
		send_frame_key_if_made(connection, now);
		if (!has_frame_keys(connection))
			return SV_NEVER;
	}
	if (!connection->handshake.post_quantum_auth && !sv_bucket_take(answers, answer_rate, now))
		return sv_bucket_due(answers, answer_rate);
	told.is_group |= connection->listens_as_group;
	sv_write_field(begin(&draft), SV_FIELD_OPENING, opening, SV_SECRET_BYTES);
	sv_terms_put_answer(&draft.fields, &told, connection->protocol);
	sv_saved_key_put(&draft.fields, pin_of(connection));
	sv_connection_send(connection, SV_SETUP_ANSWER, &draft.fields, now);
	begin_answering(connection, opening, now);
	return SV_NEVER;
}

static bool take_answer(struct sv_connection *connection, const struct sv_fields *fields,
                        sv_time now)
{
	uint8_t opening[SV_SECRET_BYTES], commitment[SV_SECRET_BYTES];
	struct sv_terms agreed;

	if (connection->state != SV_CONNECTION_RINGING || !connection->is_caller ||
	    (connection->protocol == 1 && !has_frame_keys(connection)) ||
	    !sv_field_copy(opening, sizeof opening, &fields->at[SV_FIELD_OPENING]))
		return false;
	sv_words_commit(commitment, opening);
	if (sodium_memcmp(commitment, connection->handshake.commitment, sizeof commitment) != 0) {
		sv_connection_end(connection, SV_END_WRONG_OPENING, now);
	} else if (!sv_terms_accept(&agreed, &connection->terms, fields, connection->protocol)) {
		sv_connection_end(connection, SV_END_REFUSED_TERMS, now);
	} else {
		connection->terms = agreed;
		connection->peer_has_our_key =
			sv_saved_key_is(fields, &identity_of(connection)->public_key);
		connection->numbered.acknowledged = connection->numbered.queued;
		begin_answering(connection, opening, now);
	}
	return true;
}

/* From here on the peer's voice can be opened. */
static void start_voice(struct sv_connection *connection, sv_time now)
{
	if (is_per_frame(connection) &&
	    !sv_frame_key_import(&connection->keys.peer, connection->terms.suite,
	                         &connection->peer_frame_key))
		sv_connection_end(connection, SV_END_PROTOCOL, now);
	else if (!sv_voice_receiver_start(&connection->voice, &connection->handshake,
	                                  &connection->terms, &connection->keys, now))
		sv_connection_end(connection, SV_END_NO_MEMORY, now);
}

void sv_setup_finish(struct sv_connection *connection, sv_time now)
{
	connection->state = SV_CONNECTION_ANSWERED;
	connection->numbered.acknowledged = connection->numbered.queued;
	connection->voice.receiver.last_heard = now;
	connection->has_given_sender = connection->told_hearing = connection->told_heard = true;
	struct sv_event event = sv_connection_event(connection, SV_EVENT_ANSWERED);

	event.words = connection->words;
	event.sender = connection->voice.sender;
	sv_shared_tell(connection->shared, &event);
}

sv_time sv_setup_advance(struct sv_connection *connection, sv_time now)
{
	sv_time due = SV_NEVER;

	if (connection->wants_end)
		return SV_NEVER;
	if (connection->state == SV_CONNECTION_CONNECTED && connection->wants_ring)
		ring(connection, now);
	if (connection->state == SV_CONNECTION_RINGING && connection->wants_answer)
		due = answer_if_ready(connection, now);
	send_frame_key_if_made(connection, now);
	if (connection->state == SV_CONNECTION_ANSWERING && !connection->voice.sender &&
	    connection->has_peer_key && has_frame_keys(connection))
		start_voice(connection, now);
	if (connection->state == SV_CONNECTION_ANSWERING && connection->voice.sender &&
	    sv_connection_setup_delivered(connection))
		sv_setup_finish(connection, now);
	return due;
}

/* False if the message has no place here. */
static bool take(struct sv_connection *connection, unsigned type, const struct sv_fields *fields,
                 sv_time now)
{
	if (connection->protocol == 1 && type > SV_SETUP_ANSWER)
		return true;
	switch (type) {
	case SV_SETUP_RINGING:
		return take_ringing(connection, fields);
	case SV_SETUP_FRAME_KEY:
		return take_frame_key(connection, fields);
	case SV_SETUP_ANSWER:
		return take_answer(connection, fields, now);
	case SV_SETUP_ACCEPTED:
		return take_accepted(connection);
	case SV_SETUP_CHALLENGE:
		return take_challenge(connection, fields, now);
	case SV_SETUP_RESPONSE:
		return take_response(connection, fields, now);
	case SV_SETUP_PUBLIC_KEY:
		return take_public_key(connection, fields);
	default:
		return true; /* from a later release */
	}
}

void sv_setup_take(struct sv_connection *connection, const struct sv_message *message, sv_time now)
{
	struct sv_fields fields = sv_fields_of(connection->protocol, message->bytes, message->len);

	if (!fields.understood)
		sv_connection_end(connection, SV_END_REFUSED_TERMS, now);
	else if (!take(connection, message->type, &fields, now))
		sv_connection_end(connection, SV_END_PROTOCOL, now);
}
