/* Decides which bands of the speech repeat at its pitch, and which are noise. */
#pragma once

#include "frame/melp/filter.h"
#include "frame/melp/pitch.h"

/* For the bands above the lowest, which the pitch search has already judged. */
struct sv_melp_voicing {
	struct sv_melp_band {
		struct sv_melp_filter filter, smoother;
		float signal[SV_MELP_SPAN], envelope[SV_MELP_SPAN];
	} bands[SV_MELP_BANDS - 1];
};

/* `voicing` must be zeroed. */
void sv_melp_voicing_init(struct sv_melp_voicing *voicing);

/* Call once a frame. Sets the model's `voiced` and `aperiodic`. */
void sv_melp_voicing_decide(struct sv_melp_voicing *voicing, struct sv_melp_model *model,
                            struct sv_melp_period period, const float speech[static SV_MELP_SPAN],
                            const float residual[static SV_MELP_SPAN]);
