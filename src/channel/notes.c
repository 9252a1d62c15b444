#include "channel/notes.h"

#define PING_INTERVAL (500 * SV_MS)

/* A pong holds the ping's id, then how long it waited for a packet to ride in. */
#define HELD_BITS 9
#define HELD_UNIT (500 * SV_US)

void sv_notes_init(struct sv_notes *notes)
{
	*notes = (struct sv_notes){
		.own_report = SV_NOTE_NONE,
		.peer_report = SV_NOTE_NONE,
		.proofs_owed = { SV_NOTE_NONE, SV_NOTE_NONE },
		.pong_owed = SV_NOTE_NONE,
	};
	for (size_t id = 0; id < SV_PING_IDS; id++)
		atomic_init(&notes->pings_sent[id], SV_NEVER);
}

static int next_ping(struct sv_notes *notes, sv_time departure)
{
	if (departure < notes->next_ping)
		return SV_NOTE_NONE;
	unsigned id = notes->pings++ % SV_PING_IDS;

	notes->next_ping = departure + PING_INTERVAL;
	atomic_store(&notes->pings_sent[id], departure);
	return (int)id;
}

void sv_notes_take_ping(struct sv_notes *notes, unsigned value, sv_time now)
{
	atomic_store(&notes->pong_owed, now - now % SV_PING_IDS + value % SV_PING_IDS);
}

static int next_pong(struct sv_notes *notes, sv_time departure)
{
	sv_time owed = atomic_exchange(&notes->pong_owed, SV_NOTE_NONE);

	if (owed == SV_NOTE_NONE)
		return SV_NOTE_NONE;
	sv_time held = SV_MAX(departure - owed, 0) / HELD_UNIT;

	return held >> HELD_BITS ? SV_NOTE_NONE : (int)(owed % SV_PING_IDS << HELD_BITS | held);
}

sv_time sv_notes_take_pong(struct sv_notes *notes, unsigned value, sv_time now)
{
	sv_time sent = atomic_exchange(&notes->pings_sent[value >> HELD_BITS], SV_NEVER);
	sv_time held = value % (1 << HELD_BITS) * HELD_UNIT;

	return sent == SV_NEVER ? 0 : SV_MAX(now - sent - held, SV_US);
}

static int value_if_due(struct sv_notes *notes, enum sv_note_kind kind, int32_t challenge,
                        sv_time departure)
{
	switch (kind) {
	case SV_NOTE_REPORT:
		return atomic_load(&notes->own_report);
	case SV_NOTE_PING:
		return next_ping(notes, departure);
	case SV_NOTE_PONG:
		return next_pong(notes, departure);
	case SV_NOTE_DEAF:
		return atomic_load(&notes->deaf) ? 0 : SV_NOTE_NONE;
	case SV_NOTE_CHALLENGE_HIGH:
		return challenge == SV_NOTE_NONE ? SV_NOTE_NONE : challenge >> SV_NOTE_VALUE_BITS;
	case SV_NOTE_CHALLENGE_LOW:
		return challenge == SV_NOTE_NONE ? SV_NOTE_NONE : challenge & SV_NOTE_VALUE_MASK;
	case SV_NOTE_PROOF_HIGH:
	case SV_NOTE_PROOF_LOW:
		return atomic_exchange(&notes->proofs_owed[kind - SV_NOTE_PROOF_HIGH],
		                       SV_NOTE_NONE);
	default:
		return SV_NOTE_NONE;
	}
}

uint16_t sv_notes_next(struct sv_notes *notes, int32_t challenge, sv_time departure)
{
	if (atomic_load(&notes->hanging_up)) {
		atomic_fetch_add(&notes->hang_ups_sealed, 1);
		return SV_NOTE_HANG_UP << SV_NOTE_VALUE_BITS;
	}
	for (unsigned tried = 0; tried < SV_NOTE_KINDS; tried++) {
		notes->turn = (notes->turn + 1) % SV_NOTE_KINDS;
		int value = value_if_due(notes, notes->turn, challenge, departure);

		if (value != SV_NOTE_NONE)
			return (uint16_t)(notes->turn << SV_NOTE_VALUE_BITS | (unsigned)value);
	}
	return SV_NOTE_NOTHING;
}
