/* The two bytes that lead every voice packet: a 4-bit kind and a 12-bit value. Feedback rides in
 * them so that the wire shows one size. The thread that seals and the thread that receives meet
 * here, through atomics alone. */
#pragma once

#include <stdatomic.h>

#include "base/clock.h"

enum sv_inband_kind {
	SV_INBAND_NOTHING,
	SV_INBAND_HANG_UP,
	SV_INBAND_REPORT,
	SV_INBAND_PING,
	SV_INBAND_PONG,
	SV_INBAND_DEAF,
	SV_INBAND_CHALLENGE_HIGH,
	SV_INBAND_CHALLENGE_LOW,
	SV_INBAND_PROOF_HIGH,
	SV_INBAND_PROOF_LOW,
	SV_INBAND_KINDS,
};

#define SV_INBAND_VALUE_BITS 12
#define SV_INBAND_VALUE_MASK 0xfff
#define SV_INBAND_NONE (-1)
#define SV_PING_IDS 8

struct sv_inband {
	atomic_int own_report, peer_report;
	atomic_bool deaf, hanging_up;
	atomic_uint hang_ups_sealed;
	atomic_int proofs_owed[2];
	_Atomic sv_time pings_sent[SV_PING_IDS];
	_Atomic sv_time pong_owed; /* when the ping came, with its id in the lowest bits */

	/* The sealing thread's own. */
	unsigned turn, pings;
	sv_time next_ping;
};

void sv_inband_init(struct sv_inband *inband);

/* For the sealing thread: the note of a packet that leaves at `departure`. The kinds that are due
 * take turns. `challenge` is 24 bits for an address to prove, or SV_INBAND_NONE. */
uint16_t sv_inband_next(struct sv_inband *inband, int32_t challenge, sv_time departure);

/* For the receiving thread. A pong yields the round trip, or 0 if it matches no ping. */
void sv_inband_take_ping(struct sv_inband *inband, unsigned value, sv_time now);
sv_time sv_inband_take_pong(struct sv_inband *inband, unsigned value, sv_time now);
