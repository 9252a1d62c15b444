/* A frame's power in bands that widen with frequency, as the ear's do. They end at 7.6 kHz: the
 * treble above follows the top ones. Never allocates. */
#pragma once

#include <string.h>

#include "base/sound.h"
#include "dsp/fft.h"

#define SV_BANDS 48
#define SV_BANDS_FFT 2048
#define SV_BANDS_BINS (SV_BANDS_FFT / 2 + 1)
#define SV_BANDS_TOP 42 /* the first of the top bands: 4.9 kHz */

/* The last SV_BANDS_FFT samples of a signal are the unit of analysis; the frame is their end. */
struct sv_bands {
	struct sv_fft fft;
	size_t edge[SV_BANDS + 1]; /* each band's first bin */
	float window[SV_BANDS_FFT];
};

void sv_bands_init(struct sv_bands *bands);

/* The spectrum of the newest frame in `recent`, and of a little before it. */
void sv_bands_analyse(const struct sv_bands *bands, const float recent[static SV_BANDS_FFT],
                      struct sv_spectrum *spectrum);

/* The powers add up to the mean square of the sound in the bands, and are never quite zero. */
void sv_bands_sum(const struct sv_bands *bands, const struct sv_spectrum *spectrum,
                  float power[static SV_BANDS]);

/* Both steps at once. */
void sv_bands_measure(const struct sv_bands *bands, const float recent[static SV_BANDS_FFT],
                      float power[static SV_BANDS]);

/* How far two spectra are in phase in each band, from -1 to 1. */
void sv_bands_correlate(const struct sv_bands *bands, const struct sv_spectrum *one,
                        const struct sv_spectrum *other, float correlation[static SV_BANDS]);

/* Draws straight lines between the middles of the bands, and on to `treble` above them. */
void sv_bands_spread(const struct sv_bands *bands, const float values[static SV_BANDS],
                     float treble, float bins[static SV_BANDS_BINS]);

/* The sum of the bands from `first` up. */
static inline float sv_bands_total(const float values[static SV_BANDS], size_t first)
{
	float sum = 0;

	for (size_t band = first; band < SV_BANDS; band++)
		sum += values[band];
	return sum;
}

/* Moves `count` samples into the end of the `length` most recent. */
static inline void sv_slide_in(float *recent, size_t length, const float *samples, size_t count)
{
	memmove(recent, recent + count, (length - count) * sizeof *recent);
	memcpy(recent + length - count, samples, count * sizeof *recent);
}
