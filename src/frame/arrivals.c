#include "frame/arrivals.h"

#include <stdlib.h>

/* A silence this long is an outage or a stall. No plan would have helped, so it should teach
 * nothing, and nor should the burst that ends it. */
#define INTERRUPTION (250 * SV_MS)
#define BURST (30 * SV_MS)

enum {
	/* The packets that are searched for parity, either side of the one wanted. */
	NEIGHBOURS = 2 * SV_SCHEME_REACH,
	WINDOW = 2 * NEIGHBOURS + 1,
};

void sv_arrivals_init(struct sv_arrivals *arrivals, sv_time tick)
{
	*arrivals = (struct sv_arrivals){ .tick = tick, .newest = -1 };
	for (size_t i = 0; i < SV_ARRIVALS_KEPT; i++)
		arrivals->transits[i].counter = -1;
}

void sv_arrivals_note(struct sv_arrivals *arrivals, uint32_t counter, sv_time time)
{
	int64_t ahead = counter - arrivals->newest;

	if (ahead < -SV_ARRIVALS_KEPT / 2)
		return;
	if (arrivals->newest < 0 || ahead > SV_ARRIVALS_KEPT / 2 ||
	    time - arrivals->last > INTERRUPTION + 2 * arrivals->tick)
		arrivals->calm_from = time + BURST;
	arrivals->last = time;
	arrivals->newest = SV_MAX(arrivals->newest, counter);
	arrivals->transits[counter % SV_ARRIVALS_KEPT] =
		(struct sv_transit){ counter, time - counter * arrivals->tick };
	if (time < arrivals->calm_from)
		arrivals->first = arrivals->newest;
}

sv_time sv_arrivals_transit(const struct sv_arrivals *arrivals, int64_t counter)
{
	if (counter < 0 || arrivals->transits[counter % SV_ARRIVALS_KEPT].counter != counter)
		return SV_NEVER;
	return arrivals->transits[counter % SV_ARRIVALS_KEPT].time;
}

static bool came_with_next(const struct sv_arrivals *arrivals, int64_t counter)
{
	sv_time own = sv_arrivals_transit(arrivals, counter),
		next = sv_arrivals_transit(arrivals, counter + 1);

	return own != SV_NEVER && next != SV_NEVER && llabs(own - arrivals->tick - next) < SV_MS;
}

bool sv_arrivals_is_bunched(const struct sv_arrivals *arrivals, int64_t counter)
{
	return came_with_next(arrivals, counter - 1) || came_with_next(arrivals, counter);
}

sv_time sv_arrivals_least_transit(const struct sv_arrivals *arrivals, int64_t from, int64_t to)
{
	sv_time least = SV_NEVER;

	for (int64_t counter = SV_MAX(from, arrivals->first); counter <= to; counter++) {
		sv_time transit = sv_arrivals_transit(arrivals, counter);

		least = SV_MIN(least, transit);
	}
	return least;
}

/* Parity that arrives at `carried` yields each of its terms once the other is known. */
static bool spread(sv_time known[static WINDOW], const struct sv_parity *parity, size_t carrier,
                   sv_time carried)
{
	bool progress = false;

	for (unsigned t = 0; t < parity->term_count; t++) {
		sv_time *term = &known[carrier - parity->back[t]], time = carried;

		if (parity->term_count == 2)
			time = SV_MAX(time, known[carrier - parity->back[1 - t]]);
		if (time < *term) {
			*term = time;
			progress = true;
		}
	}
	return progress;
}

sv_time sv_arrivals_by_parity(const struct sv_arrivals *arrivals, enum sv_scheme_id id,
                              int64_t counter)
{
	const struct sv_scheme *scheme = &sv_schemes[id];
	sv_time arrived[WINDOW], known[WINDOW];

	if (!scheme->parity_count)
		return SV_NEVER;
	for (int64_t i = 0; i < WINDOW; i++) {
		sv_time transit = sv_arrivals_transit(arrivals, counter + i - NEIGHBOURS);

		known[i] = arrived[i] = transit == SV_NEVER
		                                ? SV_NEVER
		                                : transit + (i - NEIGHBOURS) * arrivals->tick;
	}
	known[NEIGHBOURS] = arrived[NEIGHBOURS] = SV_NEVER;
	for (bool progress = true; progress;) {
		progress = false;
		for (size_t carrier = SV_SCHEME_REACH; carrier < WINDOW; carrier++)
			for (unsigned p = 0; p < scheme->parity_count; p++)
				progress |= spread(known, &scheme->parity[p], carrier,
				                   arrived[carrier]);
	}
	return known[NEIGHBOURS];
}
