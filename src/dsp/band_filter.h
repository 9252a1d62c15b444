/* Turns bands down, frame by frame, without the delay of overlapping windows: the gains become a
 * minimum-phase filter. Never allocates. */
#pragma once

#include "dsp/bands.h"

/* Starts zeroed. */
struct sv_band_filter {
	bool was_filtering;
	struct sv_spectrum response; /* of the last frame's filter */
};

/* Writes the newest frame of `recent`, filtered. Gains are of amplitude, above 0 and at most 1;
 * while all are 1 the frame is copied exactly. */
void sv_band_filter_run(struct sv_band_filter *filter, const struct sv_bands *bands,
                        const float recent[static SV_BANDS_FFT], const float gain[static SV_BANDS],
                        float treble_gain, float frame[static SV_FRAME_SAMPLES]);
