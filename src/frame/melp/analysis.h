/* From samples to all that the encoder, or the training program, needs to know of a frame. */
#pragma once

#include "base/prng.h"
#include "frame/melp/fit.h"
#include "frame/melp/voicing.h"

struct sv_melp_analyser {
	struct sv_prng prng;
	struct sv_melp_filter high_pass, low_pass;
	float speech[SV_MELP_SPAN], low_speech[SV_MELP_SPAN];
	struct sv_melp_pitch_tracker tracker;
	struct sv_melp_voicing voicing;
	struct sv_fft fft;
};

struct sv_melp_analysis {
	struct sv_melp_model model; /* pitch, voicing and gains only */
	struct sv_melp_target target;
	struct sv_melp_fit fit;
};

void sv_melp_analyser_init(struct sv_melp_analyser *analyser);

/* Takes samples as sv_melp_encode does, and describes the point SV_MELP_DELAY before their end. */
void sv_melp_analyse(struct sv_melp_analyser *analyser, struct sv_melp_analysis *analysis,
                     const float samples[static SV_MELP_SAMPLES]);
