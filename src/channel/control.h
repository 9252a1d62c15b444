/* Control packets, which have keys of their own whatever the suite; and version 1's way of making
 * a few of them arrive once and in order. Version 2's way is the stream. */
#pragma once

#include "channel/handshake.h"
#include "channel/rate.h"
#include "crypto/gcm/gcm.h"

struct sv_control {
	struct sv_gcm_key sending, receiving;
	uint32_t peer_id;
	uint32_t next_counter;
};

void sv_control_start(struct sv_control *control, const struct sv_call_secrets *secrets,
                      uint32_t peer_id);

/* Leaves `out` empty if `plain` has failed or does not fit, or if the counter is used up. */
void sv_control_seal(struct sv_control *control, struct sv_wire_datagram *out,
                     const struct sv_writer *plain);

/* The last packet under these keys. `suite`, the one that this end would take, may be NULL. */
void sv_control_seal_end(struct sv_control *control, struct sv_wire_datagram *out,
                         enum sv_end_code code, const struct sv_suite *suite);

/* With SV_TAKEN, `plain` has at least two bytes. The counter is the caller's to judge. */
SV_MUST_USE enum sv_verdict sv_control_open(const struct sv_control *control,
                                            struct sv_wire_datagram *plain, const uint8_t *bytes,
                                            size_t len);

/* A whole call needs no more from one end: ringing, frame key, answer. */
#define SV_NUMBERED_MAX 3

/* Version 1's messages, sealed once and kept to be sent again as they are. */
struct sv_numbered {
	struct sv_wire_datagram outbox[SV_NUMBERED_MAX];
	unsigned queued, acknowledged, received;
	uint64_t acks_seen; /* one more than the highest counter of an ACK */
};

/* Returns the packet to send, or NULL if there is no room. */
const struct sv_wire_datagram *sv_numbered_queue(struct sv_numbered *numbered,
                                                 struct sv_control *control,
                                                 enum sv_setup_type type,
                                                 const struct sv_writer *fields);
void sv_numbered_seal_ack(const struct sv_numbered *numbered, struct sv_control *control,
                          struct sv_wire_datagram *out);

/* Takes the first two bytes of an authentic packet that is no END. SV_TAKEN for a new ACK, which
 * it applies, and for the next message. */
SV_MUST_USE enum sv_verdict sv_numbered_take(struct sv_numbered *numbered, unsigned kind,
                                             unsigned number, uint32_t counter);
