#include "channel/inband.h"

#define PING_INTERVAL (500 * SV_MS)

/* A pong holds the ping's id, then how long it waited for a packet to ride in. */
#define HELD_BITS 9
#define HELD_UNIT (500 * SV_US)

void sv_inband_init(struct sv_inband *inband)
{
	*inband = (struct sv_inband){
		.own_report = SV_INBAND_NONE,
		.peer_report = SV_INBAND_NONE,
		.proofs_owed = { SV_INBAND_NONE, SV_INBAND_NONE },
		.pong_owed = SV_INBAND_NONE,
	};
	for (size_t id = 0; id < SV_PING_IDS; id++)
		atomic_init(&inband->pings_sent[id], SV_NEVER);
}

static int next_ping(struct sv_inband *inband, sv_time departure)
{
	if (departure < inband->next_ping)
		return SV_INBAND_NONE;
	unsigned id = inband->pings++ % SV_PING_IDS;

	inband->next_ping = departure + PING_INTERVAL;
	atomic_store(&inband->pings_sent[id], departure);
	return (int)id;
}

void sv_inband_take_ping(struct sv_inband *inband, unsigned value, sv_time now)
{
	atomic_store(&inband->pong_owed, now - now % SV_PING_IDS + value % SV_PING_IDS);
}

static int next_pong(struct sv_inband *inband, sv_time departure)
{
	sv_time owed = atomic_exchange(&inband->pong_owed, SV_INBAND_NONE);

	if (owed == SV_INBAND_NONE)
		return SV_INBAND_NONE;
	sv_time held = SV_MAX(departure - owed, 0) / HELD_UNIT;

	return held >> HELD_BITS ? SV_INBAND_NONE : (int)(owed % SV_PING_IDS << HELD_BITS | held);
}

sv_time sv_inband_take_pong(struct sv_inband *inband, unsigned value, sv_time now)
{
	sv_time sent = atomic_exchange(&inband->pings_sent[value >> HELD_BITS], SV_NEVER);
	sv_time held = value % (1 << HELD_BITS) * HELD_UNIT;

	return sent == SV_NEVER ? 0 : SV_MAX(now - sent - held, SV_US);
}

static int value_if_due(struct sv_inband *inband, enum sv_inband_kind kind, int32_t challenge,
                        sv_time departure)
{
	switch (kind) {
	case SV_INBAND_REPORT:
		return atomic_load(&inband->own_report);
	case SV_INBAND_PING:
		return next_ping(inband, departure);
	case SV_INBAND_PONG:
		return next_pong(inband, departure);
	case SV_INBAND_DEAF:
		return atomic_load(&inband->deaf) ? 0 : SV_INBAND_NONE;
	case SV_INBAND_CHALLENGE_HIGH:
		return challenge == SV_INBAND_NONE ? SV_INBAND_NONE
		                                   : challenge >> SV_INBAND_VALUE_BITS;
	case SV_INBAND_CHALLENGE_LOW:
		return challenge == SV_INBAND_NONE ? SV_INBAND_NONE
		                                   : challenge & SV_INBAND_VALUE_MASK;
	case SV_INBAND_PROOF_HIGH:
	case SV_INBAND_PROOF_LOW:
		return atomic_exchange(&inband->proofs_owed[kind - SV_INBAND_PROOF_HIGH],
		                       SV_INBAND_NONE);
	default:
		return SV_INBAND_NONE;
	}
}

uint16_t sv_inband_next(struct sv_inband *inband, int32_t challenge, sv_time departure)
{
	if (atomic_load(&inband->hanging_up)) {
		atomic_fetch_add(&inband->hang_ups_sealed, 1);
		return SV_INBAND_HANG_UP << SV_INBAND_VALUE_BITS;
	}
	for (unsigned tried = 0; tried < SV_INBAND_KINDS; tried++) {
		inband->turn = (inband->turn + 1) % SV_INBAND_KINDS;
		int value = value_if_due(inband, inband->turn, challenge, departure);

		if (value != SV_INBAND_NONE)
			return (uint16_t)(inband->turn << SV_INBAND_VALUE_BITS | (unsigned)value);
	}
	return SV_INBAND_NOTHING;
}
