/* The stretch of recent sound that the finder and the filters transform, once a frame. */
#pragma once

#include "base/sound.h"
#include "dsp/fft.h"

#define SV_BLOCK 4096
#define SV_BLOCK_BINS (SV_BLOCK / 2)

/* Filtering a block by a frame's worth of taps spoils its first frame. The window is a Hann window
 * over the rest. */
struct sv_block_tools {
	struct sv_fft fft;
	float window[SV_BLOCK];
	float window_energy;
};

void sv_block_tools_init(struct sv_block_tools *tools);

/* Transforms a block through the window, which is moved `earlier` by up to a frame. */
void sv_block_analyse(struct sv_block_tools *tools, const float block[static SV_BLOCK],
                      size_t earlier, struct sv_spectrum *spectrum);
