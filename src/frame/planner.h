/* Chooses the loss protection to ask for and the time to wait, together. The plan is the one that
 * would lately have cost least: in bits taken from the codec, in frames missed, and in delay. */
#pragma once

#include "frame/survey.h"

struct sv_plan {
	enum sv_scheme_id scheme;
	size_t wait_ms; /* for the quickest packets */
};

struct sv_planner {
	struct sv_survey survey;
	struct sv_plan plan;
	double regret; /* what keeping to it has cost, beside the best plan */
};

void sv_planner_init(struct sv_planner *planner, const struct sv_voice_format *format);

/* Once for each packet. */
void sv_planner_note(struct sv_planner *planner, uint32_t counter, sv_time arrival);

/* The transit to allow for. Needs a packet to have come. */
sv_time sv_planner_lag(const struct sv_planner *planner);
