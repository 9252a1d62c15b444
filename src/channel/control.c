#include "channel/control.h"

#define PLAIN_MIN 2

void sv_control_start(struct sv_control *control, const struct sv_call_secrets *secrets,
                      uint32_t peer_id)
{
	memset(control, 0, sizeof *control);
	sv_gcm_init(&control->sending, secrets->sending.control);
	sv_gcm_init(&control->receiving, secrets->receiving.control);
	control->peer_id = peer_id;
}

static void make_nonce(uint8_t nonce[static SV_GCM_NONCE], const uint8_t *packet)
{
	sv_store_be64(nonce, 0);
	sv_store_be32(nonce + 8, sv_packet_counter(packet));
}

static void seal(struct sv_control *control, struct sv_wire_datagram *out,
                 const struct sv_writer *plain)
{
	struct sv_writer packet = sv_writer_of(out->bytes, sizeof out->bytes);
	uint8_t nonce[SV_GCM_NONCE];

	sv_write_addressed(&packet, SV_TYPE_CONTROL, control->peer_id);
	sv_write_uint(&packet, control->next_counter++, 4);
	uint8_t *sealed = sv_write_space(&packet, plain->len + SV_GCM_TAG);

	if (!sealed || plain->failed)
		return;
	make_nonce(nonce, out->bytes);
	sv_gcm_seal(&control->sending, sealed, plain->bytes, plain->len, out->bytes,
	            SV_HEADER_BYTES, nonce);
	out->len = packet.len;
}

/* The last counter is kept for END. */
void sv_control_seal(struct sv_control *control, struct sv_wire_datagram *out,
                     const struct sv_writer *plain)
{
	out->len = 0;
	if (control->next_counter < UINT32_MAX)
		seal(control, out, plain);
}

void sv_control_seal_end(struct sv_control *control, struct sv_wire_datagram *out,
                         enum sv_end_code code, const struct sv_suite *suite)
{
	uint8_t bytes[16];
	struct sv_writer plain = sv_writer_of(bytes, sizeof bytes);

	sv_write_uint(&plain, SV_CONTROL_END, 1);
	sv_write_uint(&plain, 0, 1);
	sv_write_field(&plain, SV_FIELD_REASON, &(uint8_t){ (uint8_t)code }, 1);
	if (suite)
		sv_suite_put(&plain, suite);
	out->len = 0;
	seal(control, out, &plain);
}

enum sv_verdict sv_control_open(const struct sv_control *control, struct sv_wire_datagram *plain,
                                const uint8_t *bytes, size_t len)
{
	uint8_t nonce[SV_GCM_NONCE];

	if (len < SV_HEADER_BYTES + PLAIN_MIN + SV_GCM_TAG)
		return SV_MALFORMED;
	make_nonce(nonce, bytes);
	plain->len = len - SV_HEADER_BYTES - SV_GCM_TAG;
	return sv_gcm_open(&control->receiving, plain->bytes, bytes + SV_HEADER_BYTES,
	                   len - SV_HEADER_BYTES, bytes, SV_HEADER_BYTES, nonce)
	               ? SV_TAKEN
	               : SV_FORGED;
}

/* Version 1 */

const struct sv_wire_datagram *sv_numbered_queue(struct sv_numbered *numbered,
                                                 struct sv_control *control,
                                                 enum sv_setup_type type,
                                                 const struct sv_writer *fields)
{
	uint8_t bytes[SV_DATAGRAM_MAX];
	struct sv_writer plain = sv_writer_of(bytes, sizeof bytes);

	if (numbered->queued == SV_NUMBERED_MAX || fields->failed)
		return NULL;
	struct sv_wire_datagram *packet = &numbered->outbox[numbered->queued];

	sv_write_uint(&plain, type, 1);
	sv_write_uint(&plain, numbered->queued, 1);
	sv_write_bytes(&plain, fields->bytes, fields->len);
	sv_control_seal(control, packet, &plain);
	numbered->queued += packet->len > 0;
	return packet->len ? packet : NULL;
}

void sv_numbered_seal_ack(const struct sv_numbered *numbered, struct sv_control *control,
                          struct sv_wire_datagram *out)
{
	uint8_t bytes[PLAIN_MIN];
	struct sv_writer plain = sv_writer_of(bytes, sizeof bytes);

	sv_write_uint(&plain, SV_CONTROL_ACK, 1);
	sv_write_uint(&plain, numbered->received & UINT8_MAX, 1);
	sv_control_seal(control, out, &plain);
}

enum sv_verdict sv_numbered_take(struct sv_numbered *numbered, unsigned kind, unsigned number,
                                 uint32_t counter)
{
	if (kind == SV_CONTROL_ACK) {
		if (counter < numbered->acks_seen)
			return SV_REPLAYED;
		numbered->acks_seen = (uint64_t)counter + 1;
		numbered->acknowledged = SV_CLAMP(number, numbered->acknowledged, numbered->queued);
		return SV_TAKEN;
	}
	if (number != numbered->received)
		return number < numbered->received ? SV_REPLAYED : SV_STRAY;
	numbered->received++;
	return SV_TAKEN;
}
