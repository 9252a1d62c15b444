/* What a receiver makes of the packets as they come: how long to wait for them, and what rung and
 * protection to ask for. It runs at each arrival, apart from the playout, whose pace depends on the
 * speech: so nothing that is said can show in what the sender is asked to do, nor in when.
 * One thread. */
#pragma once

#include "frame/fec_policy.h"
#include "frame/music_policy.h"
#include "frame/playout.h"
#include "frame/rate_control.h"

struct sv_reception {
	struct sv_ladder ladder;
	struct sv_fec_policy policy; /* one or the other is used */
	struct sv_music_policy music;
	struct sv_rate_control rate;

	/* Packets go by their first frames' numbers. */
	int64_t seen[128];
	int64_t oldest, newest;  /* -1 at first */
	struct sv_layout layout; /* the newest's */
	uint64_t received, expected;
	sv_time last_arrival; /* or the start */
};

void sv_reception_init(struct sv_reception *reception, const struct sv_ladder *ladder, sv_time now);

/* Takes an authentic payload, and fills in all of `packet` for sv_playout_put(); false if it is
 * malformed or a repeat. The sender's `counter` advances with time, and may skip. */
SV_MUST_USE bool sv_reception_take(struct sv_reception *reception, uint32_t counter,
                                   const uint8_t *payload, size_t len, sv_time arrival,
                                   struct sv_received_packet *packet);

/* SV_REPORT_BITS, for the peer's sv_packer_hear_report(). */
uint16_t sv_reception_report(const struct sv_reception *reception);

/* Adds its part to what sv_playout_stats() gave. */
void sv_reception_add_stats(const struct sv_reception *reception, struct sv_playout_stats *stats,
                            sv_time now);
