/* A model of a speaker that is driven too hard: what leaves it is a mix of fixed curves of what was
 * played. The mix is learnt from the filter's error, by recursive least squares, so that the filter
 * can cancel the distortion too. */
#pragma once

#include "dsp/echo/filter.h"

#define SV_CURVES 5

/* The filter's first partitions hold enough of the echo to show which way the mix should move. */
#define SV_DISTORTION_PARTITIONS 3

struct sv_distortion {
	float shares[SV_CURVES];
	double information[SV_CURVES][SV_CURVES];
	size_t newest;
	struct sv_curve {
		struct sv_tilted_block block;
		struct sv_spectrum spectra[SV_DISTORTION_PARTITIONS];
	} curves[SV_CURVES];
};

/* Takes the speaker to be linear again. */
void sv_distortion_reset(struct sv_distortion *distortion);

/* Takes every frame that is played, in order, and writes it as the speaker would sound it. */
void sv_distortion_apply(struct sv_distortion *distortion, const struct sv_block_tools *tools,
                         const float played[static SV_HALF_FRAME],
                         float sounded[static SV_HALF_FRAME]);

/* Learns from the error that `filter` has just made. */
void sv_distortion_learn(struct sv_distortion *distortion, const struct sv_filter *filter,
                         const struct sv_block_tools *tools,
                         const struct sv_innovation *innovation);
