/* A frame's power in bands that widen with frequency, as the ear's do. Never allocates. */
#pragma once

#include <string.h>

#include "base/sound.h"
#include "dsp/fft.h"

#define SV_BANDS 52
#define SV_BANDS_FFT 2048

/* The last SV_BANDS_FFT samples of a signal are the unit of analysis; the frame is their end. */
struct sv_bands {
	struct sv_fft fft;
	size_t edge[SV_BANDS + 1]; /* each band's first bin */
	float window[SV_BANDS_FFT];
};

void sv_bands_init(struct sv_bands *bands);

/* The spectrum of the newest frame in `recent`, and of a little before it. */
void sv_bands_analyse(struct sv_bands *bands, const float recent[static SV_BANDS_FFT],
                      struct sv_spectrum *spectrum);

/* The powers add up to the mean square of the sound, and are never quite zero. */
void sv_bands_sum(const struct sv_bands *bands, const struct sv_spectrum *spectrum,
                  float power[static SV_BANDS]);

/* Both steps at once. */
void sv_bands_measure(struct sv_bands *bands, const float recent[static SV_BANDS_FFT],
                      float power[static SV_BANDS]);

/* Moves a frame into the end of the `count` most recent samples. */
static inline void sv_slide_in(float *recent, size_t count,
                               const float frame[static SV_FRAME_SAMPLES])
{
	memmove(recent, recent + SV_FRAME_SAMPLES, (count - SV_FRAME_SAMPLES) * sizeof *recent);
	memcpy(recent + count - SV_FRAME_SAMPLES, frame, SV_FRAME_SAMPLES * sizeof *recent);
}
