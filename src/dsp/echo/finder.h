/* Finds whether the microphone hears the speaker, and how late, by cross-correlating their phases.
 * It costs little, so it is all that runs while there is no echo. */
#pragma once

#include "dsp/echo/block.h"

/* In frames. Sound servers overstate their delay by a little, and Bluetooth hides a lot. */
#define SV_FINDER_EARLY 3
#define SV_FINDER_LAGS 28

#define SV_FINDER_FIRST_BIN 20 /* 230 Hz */
#define SV_FINDER_BINS 320     /* to 4 kHz */

struct sv_sighting {
	double lag; /* of the strongest path, in samples of the full rate */
	float gain; /* roughly, of its amplitude */
};

struct sv_finder_phases {
	float re[SV_FINDER_BINS], im[SV_FINDER_BINS];
	float size[SV_FINDER_BINS];
	bool is_silent;
};

/* Starts zeroed. */
struct sv_finder {
	size_t frames;
	float played_block[SV_BLOCK], heard_block[SV_BLOCK];
	struct sv_finder_phases played[SV_FINDER_LAGS], heard[SV_FINDER_EARLY + 1];
	struct sv_finder_evidence {
		float re[SV_FINDER_BINS], im[SV_FINDER_BINS];
		float at_unit_gain; /* how high the peak would be */
		float frames;
	} evidence[SV_FINDER_LAGS];
	size_t rest; /* frames until the blocks share little with those of the last peak */
	bool has_peak;
	double last_peak;
};

/* Takes frames that end at the same instant. True when two runs of evidence in a row have shown
 * the same echo. */
bool sv_finder_run(struct sv_finder *finder, const struct sv_block_tools *tools,
                   const float played[static SV_HALF_FRAME],
                   const float heard[static SV_HALF_FRAME], struct sv_sighting *sighting);
