/* The analysis's Butterworth filters. */
#pragma once

#include "frame/melp/model.h"

struct sv_melp_filter {
	int count;
	struct sv_melp_section {
		double b0, b1, a1, a2; /* b2 equals b0 */
		double memory[2];
	} sections[4];
};

/* Passes `low` to `high` hertz, with fourth-order slopes. 0 and half the rate mean no edge. */
void sv_melp_filter_init(struct sv_melp_filter *filter, float low, float high);

/* Moves `span` on by a frame and puts the filtered `samples` at its end. */
void sv_melp_filter_into(struct sv_melp_filter *filter, float span[static SV_MELP_SPAN],
                         const float samples[static SV_MELP_SAMPLES]);

/* The samples that were added to a span last. */
static inline const float *sv_melp_newest(const float span[static SV_MELP_SPAN])
{
	return span + SV_MELP_SPAN - SV_MELP_SAMPLES;
}
