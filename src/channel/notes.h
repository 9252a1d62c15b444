/* The two bytes that lead every voice packet: a 4-bit kind and a 12-bit value. Feedback rides in
 * them so that the wire shows one size. The thread that seals and the thread that receives meet
 * here, through atomics alone. */
#pragma once

#include <stdatomic.h>

#include "base/clock.h"

enum sv_note_kind {
	SV_NOTE_NOTHING,
	SV_NOTE_HANG_UP,
	SV_NOTE_REPORT,
	SV_NOTE_PING,
	SV_NOTE_PONG,
	SV_NOTE_DEAF,
	SV_NOTE_CHALLENGE_HIGH,
	SV_NOTE_CHALLENGE_LOW,
	SV_NOTE_PROOF_HIGH,
	SV_NOTE_PROOF_LOW,
	SV_NOTE_KINDS,
};

#define SV_NOTE_VALUE_BITS 12
#define SV_NOTE_VALUE_MASK 0xfff
#define SV_NOTE_NONE (-1)
#define SV_PING_IDS 8

struct sv_notes {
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

void sv_notes_init(struct sv_notes *notes);

/* For the sealing thread: the note of a packet that leaves at `departure`. The kinds that are due
 * take turns. `challenge` is 24 bits for an address to prove, or SV_NOTE_NONE. */
uint16_t sv_notes_next(struct sv_notes *notes, int32_t challenge, sv_time departure);

/* For the receiving thread. A pong yields the round trip, or 0 if it matches no ping. */
void sv_notes_take_ping(struct sv_notes *notes, unsigned value, sv_time now);
sv_time sv_notes_take_pong(struct sv_notes *notes, unsigned value, sv_time now);
