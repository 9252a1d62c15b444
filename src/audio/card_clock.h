/* A sound card's clock, recovered from looks at its position.
 *
 * Cards and sound servers report their position late, by anything up to a period, and never
 * early. So the clock follows the earliest of the looks in each window, and does so by changing
 * its speed, which keeps the instants that it gives evenly spaced. Positions are in samples at
 * SV_SAMPLE_RATE. No I/O. */
#pragma once

#include "base/sound.h"

struct sv_card_clock {
	double position; /* one point on the line */
	sv_time instant;
	double drift, correction; /* of the length of a sample, as a share of it */
	sv_time period; /* the longest that a look is usually late; its owner may change it */
	sv_time window_start;
	sv_time earliest; /* the least lateness of this window's looks */
	unsigned windows; /* since the last jump, up to a limit */
};

/* Starts afresh for a device with this period, at its nominal speed. */
void sv_card_clock_init(struct sv_card_clock *clock, sv_time period);

/* Jumps to a known point, and keeps what it has learnt of the card's speed. */
void sv_card_clock_set(struct sv_card_clock *clock, double position, sv_time instant);

/* Learns that the card had reached `position` by `instant`. Returns how late that report was. */
sv_time sv_card_clock_observe(struct sv_card_clock *clock, double position, sv_time instant);

sv_time sv_card_clock_when(const struct sv_card_clock *clock, double position);
