#include "channel/control.h"

#include "channel/agreement.h"

#define LEAD_BYTES 2 /* the kind and the number come before the fields */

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

static void seal(struct sv_control *control, struct sv_message *out, enum sv_control_kind kind,
                 unsigned number, const uint8_t *fields, size_t fields_len)
{
	uint8_t *body = out->bytes + SV_HEADER_BYTES, nonce[SV_GCM_NONCE];

	sv_put_addressed(out->bytes, SV_TYPE_CONTROL, control->peer_id);
	sv_store_be32(out->bytes + SV_ADDRESSED_BYTES, control->next_counter++);
	body[0] = (uint8_t)kind;
	body[1] = (uint8_t)number;
	if (fields_len)
		memcpy(body + LEAD_BYTES, fields, fields_len);
	make_nonce(nonce, out->bytes);
	sv_gcm_seal(&control->sending, body, body, LEAD_BYTES + fields_len, out->bytes,
	            SV_HEADER_BYTES, nonce);
	out->len = SV_HEADER_BYTES + LEAD_BYTES + fields_len + SV_GCM_TAG;
}

const struct sv_message *sv_control_queue(struct sv_control *control, enum sv_control_kind kind,
                                          const uint8_t *fields, const uint8_t *fields_end)
{
	struct sv_message *message = &control->outbox[control->queued];

	seal(control, message, kind, control->queued++, fields, (size_t)(fields_end - fields));
	return message;
}

/* Only acknowledgements come without end, so stopping them keeps the counter from wrapping. */
bool sv_control_seal_ack(struct sv_control *control, struct sv_message *out)
{
	if (control->next_counter > INT32_MAX)
		return false;
	seal(control, out, SV_CONTROL_ACK, control->received, NULL, 0);
	return true;
}

void sv_control_seal_end(struct sv_control *control, struct sv_message *out, enum sv_end_code code,
                         const struct sv_suite *suite)
{
	uint8_t fields[2 * (SV_FIELD_HEADER + 1)], reason = (uint8_t)code;
	uint8_t *end = sv_field_put(fields, SV_FIELD_REASON, &reason, 1);

	if (suite)
		end = sv_suite_put(end, suite);
	seal(control, out, SV_CONTROL_END, 0, fields, (size_t)(end - fields));
}

static enum sv_verdict take_in_order(struct sv_control *control, enum sv_control_kind kind,
                                     unsigned number, uint32_t counter)
{
	if (kind == SV_CONTROL_END)
		return SV_TAKEN;
	if (kind == SV_CONTROL_ACK) {
		if (counter < control->peer_counters)
			return SV_REPLAYED;
		control->peer_counters = (uint64_t)counter + 1;
		control->acknowledged = SV_CLAMP(number, control->acknowledged, control->queued);
		return SV_TAKEN;
	}
	if (number != control->received)
		return number < control->received ? SV_REPLAYED : SV_STRAY;
	control->received++;
	return SV_TAKEN;
}

enum sv_verdict sv_control_open(struct sv_control *control, struct sv_control_message *message,
                                const uint8_t *bytes, size_t len)
{
	struct sv_payload *payload = &message->payload;
	uint8_t nonce[SV_GCM_NONCE];

	if (len < SV_HEADER_BYTES + LEAD_BYTES + SV_GCM_TAG)
		return SV_MALFORMED;
	make_nonce(nonce, bytes);
	if (!sv_gcm_open(&control->receiving, payload->bytes, bytes + SV_HEADER_BYTES,
	                 len - SV_HEADER_BYTES, bytes, SV_HEADER_BYTES, nonce))
		return SV_FORGED;
	message->kind = payload->bytes[0];
	payload->understood =
		sv_fields_parse(payload->fields, SV_FIELD_TYPES, payload->bytes + LEAD_BYTES,
	                        len - SV_HEADER_BYTES - LEAD_BYTES - SV_GCM_TAG);
	return take_in_order(control, message->kind, payload->bytes[1], sv_packet_counter(bytes));
}
