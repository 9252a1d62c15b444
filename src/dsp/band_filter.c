#include "dsp/band_filter.h"

#include <math.h>

#include "dsp/vector.h"

/* Also the longest filter that cannot wrap round. */
#define PAST (SV_BANDS_FFT - SV_FRAME_SAMPLES)
#define CROSSFADE 144
#define SQUARINGS 7

/* e to the power of each bin: three terms of the series for a small part of it, squared again and
 * again. Unlike libm's functions, this runs in vectors. */
SV_WIDE static void exponentiate(struct sv_spectrum *spectrum)
{
	SV_SIMD
	for (size_t bin = 0; bin < SV_BANDS_BINS; bin++) {
		float x = spectrum->re[bin] / (1 << SQUARINGS),
		      y = spectrum->im[bin] / (1 << SQUARINGS);
		float re = 1 + x + (x * x - y * y) / 2, im = y + x * y;

		SV_UNROLLED
		for (int i = 0; i < SQUARINGS; i++) {
			float next_im = 2 * re * im;

			re = re * re - im * im;
			im = next_im;
		}
		spectrum->re[bin] = re;
		spectrum->im[bin] = im;
	}
}

/* Folding the cepstrum on to positive times gives the minimum phase. */
static void design(const struct sv_bands *bands, const float *gain, float treble_gain,
                   struct sv_spectrum *response)
{
	float log_gain[SV_BANDS], taps[SV_BANDS_FFT];

	for (size_t band = 0; band < SV_BANDS; band++)
		log_gain[band] = 2 * logf(gain[band]);
	sv_bands_spread(bands, log_gain, 2 * logf(treble_gain), response->re);
	memset(response->im, 0, sizeof response->im);
	sv_fft_inverse(&bands->fft, response, taps);
	taps[0] /= 2;
	memset(taps + SV_BANDS_FFT / 2, 0, sizeof taps / 2);
	sv_fft_forward(&bands->fft, taps, response);
	exponentiate(response);
	sv_fft_inverse(&bands->fft, response, taps);
	SV_SIMD
	for (int i = PAST / 2; i < PAST; i++)
		taps[i] *= (float)(PAST - i) * (2.0F / PAST);
	memset(taps + PAST, 0, SV_FRAME_SAMPLES * sizeof *taps);
	sv_fft_forward(&bands->fft, taps, response);
}

static void apply(const struct sv_bands *bands, const struct sv_spectrum *sound,
                  const struct sv_spectrum *response, float *frame, size_t count)
{
	struct sv_spectrum product;
	float samples[SV_BANDS_FFT];

	SV_SIMD
	for (size_t bin = 0; bin < SV_BANDS_BINS; bin++) {
		product.re[bin] =
			sound->re[bin] * response->re[bin] - sound->im[bin] * response->im[bin];
		product.im[bin] =
			sound->re[bin] * response->im[bin] + sound->im[bin] * response->re[bin];
	}
	sv_fft_inverse(&bands->fft, &product, samples);
	memcpy(frame, samples + PAST, count * sizeof *frame);
}

void sv_band_filter_run(struct sv_band_filter *filter, const struct sv_bands *bands,
                        const float recent[static SV_BANDS_FFT], const float gain[static SV_BANDS],
                        float treble_gain, float frame[static SV_FRAME_SAMPLES])
{
	struct sv_spectrum sound;
	float before[CROSSFADE];
	bool is_filtering = treble_gain < 1;

	for (size_t band = 0; band < SV_BANDS; band++)
		is_filtering |= gain[band] < 1;
	memcpy(frame, recent + PAST, SV_FRAME_SAMPLES * sizeof *frame);
	if (!is_filtering && !filter->was_filtering)
		return;
	memcpy(before, frame, sizeof before);
	sv_fft_forward(&bands->fft, recent, &sound);
	if (filter->was_filtering)
		apply(bands, &sound, &filter->response, before, CROSSFADE);
	if (is_filtering) {
		design(bands, gain, treble_gain, &filter->response);
		apply(bands, &sound, &filter->response, frame, SV_FRAME_SAMPLES);
	}
	for (size_t i = 0; i < CROSSFADE; i++)
		frame[i] = before[i] + (frame[i] - before[i]) * (float)(i + 1) / CROSSFADE;
	filter->was_filtering = is_filtering;
}
