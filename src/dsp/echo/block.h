/* The stretch of recent sound, at half rate, that the finder and the filters transform. */
#pragma once

#include "dsp/echo/half_rate.h"
#include "dsp/fft.h"

#define SV_BLOCK 2048
#define SV_BLOCK_BINS (SV_BLOCK / 2)

/* To make up for the two conversions of rate, the echo is predicted this much further than the
 * microphone is known. */
#define SV_BLOCK_UNHEARD (2 * SV_HALF_DELAY)
#define SV_BLOCK_HEARD (SV_BLOCK - SV_BLOCK_UNHEARD)

/* Filtering a block by a frame's worth of taps spoils its first frame. The window is a Hann window
 * over the rest of what is heard. */
struct sv_block_tools {
	struct sv_fft fft;
	float window[SV_BLOCK + SV_HALF_FRAME];
	float window_energy;
};

void sv_block_tools_init(struct sv_block_tools *tools);

/* Transforms a block through the window, which is moved `earlier` by up to a frame. */
void sv_block_analyse(const struct sv_block_tools *tools, const float block[static SV_BLOCK],
                      size_t earlier, struct sv_spectrum *spectrum);

/* Adds what `played` becomes on `path`. */
void sv_block_add_product(struct sv_spectrum *sum, const struct sv_spectrum *played,
                          const struct sv_spectrum *path);

float sv_block_dot(const struct sv_spectrum *one, const struct sv_spectrum *other);

/* Speech is tilted flat before it is learnt from, or its bass would leak into every other bin. The
 * tilt takes this share of each sample from the next. */
#define SV_TILT 0.81F

/* Starts zeroed. */
struct sv_tilted_block {
	float samples[SV_BLOCK];
	float last; /* untilted */
};

/* Moves a frame into the end of the block's first `length` samples. */
void sv_tilt_into(struct sv_tilted_block *block, size_t length,
                  const float frame[static SV_HALF_FRAME]);
