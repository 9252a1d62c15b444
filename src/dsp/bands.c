#include "dsp/bands.h"

#include <math.h>

#include "dsp/vector.h"

/* Bands are whole pairs of bins, 47 Hz, and about this share of their frequency wide. */
#define WIDTH (1.0 / 13)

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
	for (size_t band = 0; band < SV_BANDS; band++) {
		size_t pairs = (size_t)lround(WIDTH * (double)bands->edge[band] / 2);

		bands->edge[band + 1] = bands->edge[band] + 2 * SV_MAX(pairs, 1);
	}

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

void sv_bands_analyse(const struct sv_bands *bands, const float recent[static SV_BANDS_FFT],
                      struct sv_spectrum *spectrum)
{
	float windowed[SV_BANDS_FFT];

	SV_SIMD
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

void sv_bands_measure(const struct sv_bands *bands, const float recent[static SV_BANDS_FFT],
                      float power[static SV_BANDS])
{
	struct sv_spectrum spectrum;

	sv_bands_analyse(bands, recent, &spectrum);
	sv_bands_sum(bands, &spectrum, power);
}

void sv_bands_correlate(const struct sv_bands *bands, const struct sv_spectrum *one,
                        const struct sv_spectrum *other, float correlation[static SV_BANDS])
{
	for (size_t band = 0; band < SV_BANDS; band++) {
		float product = 0, of_one = POWER_MIN, of_other = POWER_MIN;

		for (size_t bin = bands->edge[band]; bin < bands->edge[band + 1]; bin++) {
			product += one->re[bin] * other->re[bin] + one->im[bin] * other->im[bin];
			of_one += sv_spectrum_power(one, bin);
			of_other += sv_spectrum_power(other, bin);
		}
		correlation[band] = product / sqrtf(of_one * of_other);
	}
}

void sv_bands_spread(const struct sv_bands *bands, const float values[static SV_BANDS],
                     float treble, float bins[static SV_BANDS_BINS])
{
	size_t bin = 0;
	float from = values[0];

	for (size_t band = 0; band <= SV_BANDS; band++) {
		bool is_treble = band == SV_BANDS;
		size_t end = (bands->edge[band] + bands->edge[is_treble ? band : band + 1]) / 2;
		float to = is_treble ? treble : values[band];
		float slope = (to - from) / (float)(end - bin);

		for (; bin < end; bin++)
			bins[bin] = to - slope * (float)(end - 1 - bin);
		from = to;
	}
	for (; bin < SV_BANDS_BINS; bin++)
		bins[bin] = treble;
}
