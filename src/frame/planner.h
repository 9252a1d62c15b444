/* Chooses the loss protection to ask for and the time to wait, together.
 *
 * For each packet it works out when each scheme would have made the frame playable, given how its
 * neighbours really arrived, and keeps a fading histogram per scheme. The plan is the scheme and
 * wait that would have cost least: in bits taken from the codec, in frames missed, and in delay. */
#pragma once

#include "frame/arrivals.h"

#define SV_WAIT_BINS 512 /* of a millisecond */

struct sv_plan {
	enum sv_scheme_id scheme;
	size_t wait_ms; /* for the quickest packets */
};

struct sv_planner {
	struct sv_voice_format format;
	struct sv_arrivals arrivals;
	int64_t judged; /* the next counter to enter the histograms */

	float needed[SV_SCHEME_COUNT][SV_WAIT_BINS]; /* the last bin stands for never */
	double weight;                               /* of all that a histogram holds */

	/* For each wait, the separate mishaps that it would have been too short for, and the
	 * counter at which the next can begin. */
	float mishaps[SV_WAIT_BINS];
	int64_t next_mishap[SV_WAIT_BINS];

	double troubles; /* packets lost or delayed, in the memory's span before the last of them */
	double calm;     /* seconds since then */

	struct sv_plan plan;
	double regret; /* what keeping to it has cost, beside the best plan */

	double loss, jitter_ns; /* over the last few seconds */
};

void sv_planner_init(struct sv_planner *planner, const struct sv_voice_format *format);

/* Once for each packet. */
void sv_planner_note(struct sv_planner *planner, uint32_t counter, sv_time arrival);

/* These two need a packet to have come. */

/* The least transit of late. */
sv_time sv_planner_quickest(const struct sv_planner *planner);

/* The transit to allow for. */
sv_time sv_planner_lag(const struct sv_planner *planner);
