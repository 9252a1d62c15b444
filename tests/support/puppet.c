#include "puppet.h"

#include <stdlib.h>

#include "channel/parts.h"

#define OWN_ID 0x123456

static void require(bool holds)
{
	if (!holds)
		abort();
}

/* A server's path starts in version 2. */
static enum world_transport transport_of(const struct puppet *puppet)
{
	return puppet->protocol == 1 ? WORLD_UDP : WORLD_SERVER;
}

static void begin(struct puppet *puppet, struct party *other)
{
	unsigned protocol = other->world->protocol;

	*puppet = (struct puppet){
		.other = other,
		.identity = sv_identity_generate(),
		.address = world_address(999),
		.protocol = protocol,
		.handshake = { .pattern = protocol == 1 ? SV_PATTERN_V1 : SV_PATTERN_FIRST_CONTACT,
		               .own_id = OWN_ID },
	};
	puppet->identity->public_key.has_v2_keys = protocol > 1;
	other->world->flight_count = 0;
}

static void send(struct puppet *puppet, const struct sv_wire_datagram *datagram)
{
	struct flight flight = { transport_of(puppet), puppet->address, .len = datagram->len };

	memcpy(flight.bytes, datagram->bytes, datagram->len);
	world_land(puppet->other, &flight);
}

static void send_parts(struct puppet *puppet, const struct sv_noise_message *message)
{
	unsigned count = puppet->protocol == 1 ? SV_UNITS : SV_UNITS / 2;
	struct sv_wire_datagram datagram;

	for (unsigned first = 0; first < SV_UNITS; first += count) {
		sv_part_write(&datagram, &puppet->handshake, message,
		              (struct sv_units){ first, count }, NULL);
		send(puppet, &datagram);
	}
}

/* Takes all that is in flight, which is one HELLO or REPLY. Returns the caller's id. */
static uint32_t collect_parts(struct world *world, struct sv_assembly *assembly)
{
	struct sv_part part = { 0 };

	assembly->held = 0;
	for (size_t i = 0; i < world->flight_count; i++) {
		require(sv_part_read(&part, world->flights[i].bytes, world->flights[i].len));
		require(sv_assembly_add(assembly, &part) == (i + 1 == world->flight_count));
	}
	world->flight_count = 0;
	return part.caller_id;
}

static void split(struct puppet *puppet)
{
	sv_handshake_secrets(&puppet->secrets, &puppet->handshake);
	sv_control_start(&puppet->control, &puppet->secrets, puppet->handshake.peer_id);
}

static bool write_confirm(struct puppet *puppet, struct sv_wire_datagram *datagram,
                          const uint8_t *fields, size_t len)
{
	struct sv_noise *noise = &puppet->handshake.noise;
	struct sv_writer out = sv_writer_of(datagram->bytes, sizeof datagram->bytes);

	sv_write_addressed(&out, SV_TYPE_CONFIRM, puppet->handshake.peer_id);
	bool is_written = sv_noise_write_token(noise, SV_NOISE_S, &out) &&
	                  sv_noise_write_token(noise, SV_NOISE_SE, &out) &&
	                  sv_noise_write_payload(noise, fields, len, &out);

	datagram->len = out.len;
	return is_written;
}

void puppet_call(struct puppet *puppet, struct party *listener, const struct sv_terms *terms,
                 const uint8_t *fields, size_t len)
{
	struct sv_handshake *handshake = &puppet->handshake;
	struct sv_assembly parts;
	struct sv_wire_datagram confirm;

	begin(puppet, listener);
	require(sv_hello_write(handshake, &parts.message, puppet->identity, NULL, NULL));
	send_parts(puppet, &parts.message);
	collect_parts(listener->world, &parts);
	require(sv_reply_read(handshake, &parts.message));
	require(fields ? write_confirm(puppet, &confirm, fields, len)
	               : sv_confirm_write(handshake, &confirm, terms, NULL));
	split(puppet);
	send(puppet, &confirm);
}

void puppet_listen(struct puppet *puppet, struct party *caller)
{
	const struct flight *confirm = &caller->world->last_sent[SV_TYPE_CONFIRM];
	struct sv_handshake *handshake = &puppet->handshake;
	struct sv_handshake_payload payload;
	struct sv_assembly parts;

	begin(puppet, caller);
	world_dial_as(caller, (struct sv_dial){ 0 });
	world_add_path(caller, puppet->address, transport_of(puppet));
	handshake->peer_id = collect_parts(caller->world, &parts);
	require(sv_hello_read(handshake, &parts.message, puppet->identity, NULL) &&
	        sv_reply_write(handshake, &parts.message, NULL));
	send_parts(puppet, &parts.message);
	require(sv_confirm_read(handshake, &payload, confirm->bytes, confirm->len));
	split(puppet);
}

static void send_public_key(struct puppet *puppet, enum sv_setup_type type)
{
	uint8_t bytes[SV_MESSAGE_MAX];
	struct sv_writer fields = sv_writer_of(bytes, sizeof bytes);

	sv_public_key_put(&fields, &puppet->identity->public_key, puppet->protocol);
	puppet_send_message(puppet, type, fields.bytes, fields.len);
}

void puppet_ring(struct puppet *puppet)
{
	if (puppet->protocol == 1) {
		send_public_key(puppet, SV_SETUP_RINGING);
		return;
	}
	puppet_send_message(puppet, SV_SETUP_ACCEPTED, NULL, 0);
	puppet_send_message(puppet, SV_SETUP_RINGING, NULL, 0);
}

void puppet_answer(struct puppet *puppet, const struct sv_terms *terms)
{
	uint8_t bytes[SV_DATAGRAM_MAX];
	struct sv_writer fields = sv_writer_of(bytes, sizeof bytes);

	sv_write_field(&fields, SV_FIELD_OPENING, puppet->handshake.opening, SV_SECRET_BYTES);
	sv_terms_put_answer(&fields, terms, puppet->protocol);
	puppet_send_message(puppet, SV_SETUP_ANSWER, fields.bytes, fields.len);
}

void puppet_send_key(struct puppet *puppet)
{
	if (puppet->protocol > 1)
		send_public_key(puppet, SV_SETUP_PUBLIC_KEY);
}

static void send_segment(struct puppet *puppet, const uint8_t *bytes, size_t len)
{
	uint8_t plain[SV_DATAGRAM_MAX];
	struct sv_writer out = sv_writer_of(plain, sizeof plain);

	sv_write_uint(&out, SV_CONTROL_SEGMENT, 1);
	sv_write_bytes(&out, NULL, 4 + 4 + 1); /* it acknowledges nothing */
	sv_write_uint(&out, puppet->numbered++, 4);
	sv_write_bytes(&out, bytes, len);
	puppet_send_control(puppet, out.bytes, out.len);
}

void puppet_send_message(struct puppet *puppet, unsigned type, const uint8_t *bytes, size_t len)
{
	uint8_t framed[2 * SV_MESSAGE_MAX];
	struct sv_writer out = sv_writer_of(framed, sizeof framed);

	sv_write_uint(&out, type, 1);
	if (puppet->protocol == 1)
		sv_write_uint(&out, puppet->numbered++, 1);
	else
		sv_write_uint(&out, len, 2);
	sv_write_bytes(&out, bytes, len);
	if (puppet->protocol == 1)
		puppet_send_control(puppet, out.bytes, out.len);
	for (size_t at = 0; puppet->protocol > 1 && at < out.len; at += SV_SEGMENT_MAX)
		send_segment(puppet, out.bytes + at, SV_MIN(out.len - at, SV_SEGMENT_MAX));
}

void puppet_send_control(struct puppet *puppet, const uint8_t *plain, size_t len)
{
	uint8_t bytes[SV_DATAGRAM_MAX];
	struct sv_writer copy = sv_writer_of(bytes, sizeof bytes);
	struct sv_wire_datagram packet;

	sv_write_bytes(&copy, plain, len);
	sv_control_seal(&puppet->control, &packet, &copy);
	send(puppet, &packet);
}

void puppet_send_voice(struct puppet *puppet, const struct sv_suite *suite, uint32_t counter,
                       const uint8_t *contents, size_t len)
{
	struct sv_direction_secrets secrets = puppet->secrets.sending;
	struct sv_wire_datagram packet;
	struct sv_writer out = sv_writer_of(packet.bytes, sizeof packet.bytes);
	struct sv_epoch_key key;

	for (uint32_t epoch = 0; epoch <= counter / SV_EPOCH_LENGTH; epoch++)
		sv_epoch_next(&key, secrets.voice, suite);
	sv_write_addressed(&out, SV_TYPE_VOICE, puppet->handshake.peer_id);
	sv_write_uint(&out, counter, 4);
	sv_write_bytes(&out, contents, len);
	packet.len = SV_HEADER_BYTES + sv_suite_seal(&key.suite_key, counter, packet.bytes,
	                                             SV_HEADER_BYTES,
	                                             packet.bytes + SV_HEADER_BYTES, len);
	send(puppet, &packet);
}

void puppet_free(struct puppet *puppet)
{
	sv_identity_free(puppet->identity);
}
