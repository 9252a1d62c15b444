/* Control messages: sealed under their own keys, and numbered to arrive once and in order. */
#pragma once

#include "channel/handshake.h"
#include "crypto/gcm/gcm.h"

/* A whole call needs no more from one end: ringing, keys, answer. */
#define SV_OUTBOX_MAX 3

struct sv_control {
	struct sv_gcm_key sending, receiving;
	uint32_t peer_id;
	uint32_t next_counter;
	uint64_t peer_counters; /* one more than the highest seen */

	/* Numbered messages, sealed once and kept to be sent again as they are. */
	struct sv_message outbox[SV_OUTBOX_MAX];
	unsigned queued, acknowledged, received;
};

struct sv_control_message {
	enum sv_control_kind kind;
	struct sv_payload payload;
};

void sv_control_start(struct sv_control *control, const struct sv_call_secrets *secrets,
                      uint32_t peer_id);

/* Seals a numbered message into the outbox. Its fields run from `fields` to `fields_end`. */
const struct sv_message *sv_control_queue(struct sv_control *control, enum sv_control_kind kind,
                                          const uint8_t *fields, const uint8_t *fields_end);

/* False once the counter is used up. */
SV_MUST_USE bool sv_control_seal_ack(struct sv_control *control, struct sv_message *out);

/* `suite`, the one that this end would take, may be NULL. */
void sv_control_seal_end(struct sv_control *control, struct sv_message *out, enum sv_end_code code,
                         const struct sv_suite *suite);

/* SV_TAKEN for an END, a new ACK (which it has applied) and the next numbered message. */
SV_MUST_USE enum sv_verdict sv_control_open(struct sv_control *control,
                                            struct sv_control_message *message,
                                            const uint8_t *bytes, size_t len);
