/* Chooses the loss protection to ask for and the time to wait, together.
 *
 * For each packet it works out when each scheme would have made the frame playable, given how its
 * neighbours really arrived, and keeps a fading histogram per scheme. The plan is the scheme and
 * wait that would have cost least: in bits taken from the codec, in frames missed, and in delay. */
#pragma once

#include "frame/payload.h"

#define SV_PLANNER_PACKETS 64
#define SV_WAIT_BINS 512 /* of a millisecond */

struct sv_planner {
	struct sv_voice_format format;

	/* A packet's transit is its arrival less its counter's time: its delay, plus a constant. */
	struct sv_transit {
		int64_t counter;
		sv_time time;
	} transits[SV_PLANNER_PACKETS];
	int64_t newest;     /* counter; -1 at first */
	int64_t first;      /* the earliest counter worth looking at */
	int64_t judged;     /* the next counter to enter the histograms */
	sv_time last_arrival, calm_from;

	float waits[SV_SCHEME_COUNT][SV_WAIT_BINS]; /* the last bin stands for never */
	float weight;                               /* of all that a histogram holds */

	/* The results. */
	sv_time quickest;                /* the least transit of late */
	sv_time wait[SV_SCHEME_COUNT];   /* beyond that, for whichever scheme the peer is using */
	enum sv_scheme_id wanted;
	double loss, jitter_ns;
};

void sv_planner_init(struct sv_planner *planner, const struct sv_voice_format *format);

/* Once for each packet. */
void sv_planner_note(struct sv_planner *planner, uint32_t counter, sv_time arrival);
