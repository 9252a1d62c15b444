/* Tells from arrivals alone when a stream is more than its link can carry, and how much it can.
 *
 * Jitter, stalls, random loss, a new route and clock drift all move or lose packets too. What sets
 * a narrow link apart is that even the quickest packets come later and later, or that it delivers
 * at a steady pace that is too slow. */
#pragma once

#include "base/clock.h"

#define SV_CONGESTION_PACKETS 1024

/* Starts zeroed. */
struct sv_congestion {
	/* The latest packets of one size, in the order sent. */
	sv_time tick;
	size_t bytes;
	size_t count;
	struct sv_passage {
		sv_time sent, arrival; /* each by its own clock */
	} packets[SV_CONGESTION_PACKETS];

	sv_time noise;    /* how far a packet strays from the trend of the two before it */
	double calm_loss; /* the share lost while there is no queue */
	sv_time floors[2], floor_renewed; /* the least transit, in this period and the last */
	bool has_floor;
};

/* For each packet that is the newest so far. */
void sv_congestion_note(struct sv_congestion *congestion, struct sv_passage packet, sv_time tick,
                        size_t bytes);

/* The rest need a packet to have been noted. */

struct sv_overload {
	double share;   /* of the packets that the link can carry; 1 if it carries all */
	bool is_steady; /* its pace is even, as when the stream has it to itself */
};

struct sv_overload sv_congestion_overload(const struct sv_congestion *congestion);

/* A hastier test, for when overload is expected: whether the last few packets each took the link
 * longer than `pace`. */
bool sv_congestion_is_slower_than(const struct sv_congestion *congestion, sv_time pace);

/* The least transit of late: arrival less sending, and so delay plus an unknown constant. */
sv_time sv_congestion_floor(const struct sv_congestion *congestion);

/* How much longer than that the last packets took. */
sv_time sv_congestion_queue(const struct sv_congestion *congestion);

/* False until enough packets of this size have come to tell. */
bool sv_congestion_has_stopped_draining(const struct sv_congestion *congestion);

/* Takes the present delay for the least, and forgets how it was reached. */
void sv_congestion_settle(struct sv_congestion *congestion);
