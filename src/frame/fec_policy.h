/* Chooses the loss protection to ask for and the time to wait, together. The plan is the one that
 * would lately have cost least: in bits taken from the codec, in frames missed, and in delay. */
#pragma once

#include "frame/delay_histogram.h"
#include "frame/ladder.h"

struct sv_fec_plan {
	enum sv_scheme_id scheme;
	size_t wait_ms; /* for the quickest packets */
};

struct sv_fec_policy {
	struct sv_ladder ladder;
	unsigned rung; /* set this as it changes */
	struct sv_delay_histogram histogram;
	struct sv_fec_plan plan;
	double regret; /* what keeping to it has cost, beside the best plan */
};

void sv_fec_policy_init(struct sv_fec_policy *policy, const struct sv_ladder *ladder);

/* Once for each packet; `counter` counts packets. */
void sv_fec_policy_note(struct sv_fec_policy *policy, uint32_t counter, sv_time arrival);

/* The transit to allow for. Needs a packet to have come. */
sv_time sv_fec_policy_lag(const struct sv_fec_policy *policy);
