#include "dsp/bands.h"

#include <math.h>

#define BINS (SV_BANDS_FFT / 2)
#define NARROWEST 3 /* bins: 70 Hz */

/* The window is lopsided, since nothing after the frame is known yet. */
#define RISE 800
#define FLAT 560
#define FALL 200

#define POWER_MIN 1e-16F

static float taper(size_t index, size_t length)
{
	return (float)(1 - cos(M_PI * ((double)index + 0.5) / (double)length)) / 2;
}

void sv_bands_init(struct sv_bands *bands)
{
	float energy = 0;

	sv_fft_init(&bands->fft, SV_BANDS_FFT);
	bands->edge[0] = 0;
	for (size_t band = 1; band < SV_BANDS; band++)
		bands->edge[band] =
			bands->edge[band - 1] + SV_MAX(NARROWEST, bands->edge[band - 1] / 11);
	bands->edge[SV_BANDS] = BINS;

	for (size_t age = 0; age < SV_BANDS_FFT; age++) {
		float weight = age < FALL ? taper(age, FALL) : age < FALL + FLAT + RISE ? 1.0F : 0;

		if (age >= FALL + FLAT)
			weight *= 1 - taper(age - FALL - FLAT, RISE);
		bands->window[SV_BANDS_FFT - 1 - age] = weight;
		energy += weight * weight;
	}
	for (size_t i = 0; i < SV_BANDS_FFT; i++)
		bands->window[i] /= sqrtf(energy * (SV_BANDS_FFT / 2.0F));
}

void sv_bands_analyse(struct sv_bands *bands, const float recent[static SV_BANDS_FFT],
                      struct sv_spectrum *spectrum)
{
	float windowed[SV_BANDS_FFT];

	for (size_t i = 0; i < SV_BANDS_FFT; i++)
		windowed[i] = recent[i] * bands->window[i];
	sv_fft_forward(&bands->fft, windowed, spectrum);
}

void sv_bands_sum(const struct sv_bands *bands, const struct sv_spectrum *spectrum,
                  float power[static SV_BANDS])
{
	for (size_t band = 0; band < SV_BANDS; band++) {
		float sum = POWER_MIN;

		for (size_t bin = bands->edge[band]; bin < bands->edge[band + 1]; bin++)
			sum += sv_spectrum_power(spectrum, bin);
		power[band] = sum;
	}
}

void sv_bands_measure(struct sv_bands *bands, const float recent[static SV_BANDS_FFT],
                      float power[static SV_BANDS])
{
	struct sv_spectrum spectrum;

	sv_bands_analyse(bands, recent, &spectrum);
	sv_bands_sum(bands, &spectrum, power);
}
