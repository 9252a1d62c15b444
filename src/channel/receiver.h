/* Opens the peer's voice packets: each at most once, and under the key of its epoch. */
#pragma once

#include "channel/packet.h"
#include "channel/replay.h"
#include "channel/terms.h"

/* The last epoch, this one, and those ahead. Having these ready means that a forged packet costs
 * one tag check and changes nothing. */
#define SV_EPOCHS_KEPT (2 + SV_EPOCHS_AHEAD)

struct sv_receiver {
	struct sv_terms terms;
	unsigned protocol;
	const union sv_frame_secret *frame_key;
	uint8_t chain[SV_SECRET_BYTES];
	struct sv_epoch_key keys[SV_EPOCHS_KEPT]; /* by epoch, round and round */
	uint32_t epoch, epoch_length;
	sv_time last_epoch_expires; /* SV_NEVER once its key is wiped */
	sv_time last_heard, next_search;
	struct sv_replay replay;
};

/* Keeps `frame_key`, which is NULL in a symmetric suite. */
void sv_receiver_start(struct sv_receiver *receiver, const struct sv_terms *terms,
                       unsigned protocol, const uint8_t chain[static SV_SECRET_BYTES],
                       const union sv_frame_secret *frame_key, sv_time now);

/* With SV_TAKEN, `opened` is the header, the note and a payload of at most SV_PAYLOAD_MAX. */
SV_MUST_USE enum sv_verdict sv_receiver_open(struct sv_receiver *receiver,
                                             struct sv_wire_datagram *opened, const uint8_t *bytes,
                                             size_t len, sv_time now);

/* Wipes the last epoch's key when its time is up. Returns when it is next due. */
sv_time sv_receiver_tick(struct sv_receiver *receiver, sv_time now);
