/* The pitch at the middle of a span, by normalised correlation. */
#pragma once

#include "frame/melp/model.h"

struct sv_melp_period {
	float pitch;
	float strength; /* the correlation across one period: 1 if the signal repeats exactly */
};

/* Zeroed at first. */
struct sv_melp_pitch_tracker {
	struct sv_melp_period last;
	float usual; /* the speaker's pitch; 0 until some is heard */
};

/* Call once a frame with low-passed speech and its prediction residual. */
struct sv_melp_period sv_melp_pitch_track(struct sv_melp_pitch_tracker *tracker,
                                          const float speech[static SV_MELP_SPAN],
                                          const float residual[static SV_MELP_SPAN]);

/* The best fractional period within about a sample of `pitch`. */
struct sv_melp_period sv_melp_pitch_refine(const float span[static SV_MELP_SPAN], float pitch);
