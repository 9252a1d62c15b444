#include "puppet.h"

#include <stdlib.h>

#include "channel/agreement.h"

#define OWN_ID 0x123456

static void begin(struct puppet *puppet, struct party *other)
{
	*puppet = (struct puppet){
		.other = other,
		.identity = sv_identity_generate(),
		.address = world_address(999),
		.opening = { 42 },
	};
}

static void send(struct puppet *puppet, const struct sv_message *message)
{
	world_inject(puppet->other, &puppet->address, message->bytes, message->len);
}

static void split(struct puppet *puppet)
{
	sv_handshake_secrets(&puppet->secrets, &puppet->noise);
	sv_control_start(&puppet->control, &puppet->secrets, puppet->other_id);
}

static bool write_message3(struct puppet *puppet, struct sv_message *out, const uint8_t *fields,
                           size_t len)
{
	uint8_t *end = out->bytes + SV_ADDRESSED_BYTES;

	sv_put_addressed(out->bytes, SV_TYPE_MESSAGE3, puppet->other_id);
	if (!sv_noise_write_token(&puppet->noise, SV_NOISE_S, &end) ||
	    !sv_noise_write_token(&puppet->noise, SV_NOISE_SE, &end))
		return false;
	sv_noise_write_payload(&puppet->noise, fields, len, &end);
	out->len = (size_t)(end - out->bytes);
	return true;
}

void puppet_call(struct puppet *puppet, struct party *listener, const struct sv_terms *terms,
                 const uint8_t *fields, size_t len)
{
	const struct flight *reply = &listener->world->last_sent[SV_TYPE_MESSAGE2];
	struct sv_message message;
	struct sv_greeting greeting;

	begin(puppet, listener);
	sv_message1_write(&puppet->noise, &message, puppet->identity, OWN_ID);
	send(puppet, &message);
	if (!sv_message2_read(&puppet->noise, &greeting, reply->bytes, reply->len))
		abort();
	puppet->other_id = greeting.listener_id;
	if (fields ? !write_message3(puppet, &message, fields, len)
	           : !sv_message3_write(&puppet->noise, &message, puppet->other_id, terms))
		abort();
	split(puppet);
	send(puppet, &message);
}

void puppet_listen(struct puppet *puppet, struct party *caller)
{
	const struct flight *first = &caller->world->last_sent[SV_TYPE_MESSAGE1];
	const struct flight *third = &caller->world->last_sent[SV_TYPE_MESSAGE3];
	struct sv_greeting greeting = { .listener_id = OWN_ID };
	struct sv_message message;
	struct sv_payload payload;

	begin(puppet, caller);
	world_dial(caller, &(struct party){ .address = puppet->address });
	puppet->other_id = sv_preamble_id(first->bytes);
	sv_words_commit(greeting.commitment, puppet->opening);
	if (!sv_message1_read(&puppet->noise, puppet->identity, first->bytes, first->len) ||
	    !sv_message2_write(&puppet->noise, &message, puppet->other_id, &greeting))
		abort();
	send(puppet, &message);
	if (!sv_message3_read(&puppet->noise, &payload, third->bytes, third->len))
		abort();
	split(puppet);
}

void puppet_ring(struct puppet *puppet)
{
	uint8_t plain[SV_DATAGRAM_MAX] = { SV_CONTROL_RINGING, 0 };
	uint8_t *end = sv_public_key_put(plain + 2, &puppet->identity->public_key);

	puppet_send_control(puppet, plain, (size_t)(end - plain));
}

void puppet_answer(struct puppet *puppet, const struct sv_terms *terms)
{
	uint8_t plain[SV_DATAGRAM_MAX] = { SV_CONTROL_ANSWER, 1 };
	uint8_t *end = sv_field_put(plain + 2, SV_FIELD_OPENING, puppet->opening, SV_SECRET_BYTES);

	puppet_send_control(puppet, plain, (size_t)(sv_terms_put(end, terms) - plain));
}

void puppet_send_control(struct puppet *puppet, const uint8_t *plain, size_t len)
{
	struct sv_message message = { .len = SV_HEADER_BYTES + len + SV_TAG_BYTES };
	uint8_t nonce[SV_GCM_NONCE] = { 0 };

	sv_put_addressed(message.bytes, SV_TYPE_CONTROL, puppet->other_id);
	sv_store_be32(message.bytes + SV_ADDRESSED_BYTES, puppet->control.next_counter);
	sv_store_be32(nonce + 8, puppet->control.next_counter++);
	sv_gcm_seal(&puppet->control.sending, message.bytes + SV_HEADER_BYTES, plain, len,
	            message.bytes, SV_HEADER_BYTES, nonce);
	send(puppet, &message);
}

void puppet_send_voice(struct puppet *puppet, const struct sv_suite *suite, uint32_t counter,
                       const uint8_t *contents, size_t len)
{
	struct sv_direction_secrets secrets = puppet->secrets.sending;
	struct sv_message message;
	struct sv_epoch_key key;

	for (uint32_t epoch = 0; epoch <= sv_epoch_of(counter); epoch++)
		sv_epoch_next(&key, secrets.voice, suite);
	sv_put_addressed(message.bytes, SV_TYPE_VOICE, puppet->other_id);
	sv_store_be32(message.bytes + SV_ADDRESSED_BYTES, counter);
	memcpy(message.bytes + SV_HEADER_BYTES, contents, len);
	message.len = SV_HEADER_BYTES + sv_suite_seal(&key.suite_key, counter, message.bytes,
	                                              SV_HEADER_BYTES,
	                                              message.bytes + SV_HEADER_BYTES, len);
	send(puppet, &message);
}

void puppet_free(struct puppet *puppet)
{
	sv_identity_free(puppet->identity);
}
