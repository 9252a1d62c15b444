/* When the latest packets arrived, and what would have followed under each scheme of protection.
 *
 * A packet's transit is its arrival less its counter's time: its delay, plus an unknown constant.
 */
#pragma once

#include "frame/payload.h"

#define SV_ARRIVALS_KEPT 64

/* When all packets are this much overdue, the link has stalled. */
#define SV_STALL_MIN (30 * SV_MS)

struct sv_arrivals {
	sv_time tick;
	int64_t newest; /* counter; -1 at first */
	int64_t first;  /* the earliest counter since the stream was last interrupted */
	sv_time last, calm_from;
	struct sv_transit {
		int64_t counter;
		sv_time time;
	} transits[SV_ARRIVALS_KEPT];
};

void sv_arrivals_init(struct sv_arrivals *arrivals, sv_time tick);

/* Once for each packet. */
void sv_arrivals_note(struct sv_arrivals *arrivals, uint32_t counter, sv_time time);

/* Whether a packet came in one burst with the one before or after it, as at the end of a stall. */
bool sv_arrivals_is_bunched(const struct sv_arrivals *arrivals, int64_t counter);

/* Each of these yields SV_NEVER for what has not arrived. */

sv_time sv_arrivals_transit(const struct sv_arrivals *arrivals, int64_t counter);

/* Among the counters from `from` to `to`, since the last interruption. */
sv_time sv_arrivals_least_transit(const struct sv_arrivals *arrivals, int64_t from, int64_t to);

/* The transit of a packet's content, had it been rebuilt from the scheme's parity alone. */
sv_time sv_arrivals_by_parity(const struct sv_arrivals *arrivals, enum sv_scheme_id id,
                              int64_t counter);
