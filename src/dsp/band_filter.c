#include "dsp/band_filter.h"

#include <math.h>

#define BINS (SV_BANDS_FFT / 2)
/* Also the longest filter that cannot wrap round. */
#define PAST (SV_BANDS_FFT - SV_FRAME_SAMPLES)
#define CROSSFADE 144

/* Draws straight lines, in decibels, between the middles of the bands. */
static void spread_log_gain(const struct sv_bands *bands, const float *gain,
                            struct sv_spectrum *spectrum)
{
	size_t bin = 0;
	float from = logf(gain[0]);

	memset(spectrum->im, 0, sizeof spectrum->im);
	for (size_t band = 0; band <= SV_BANDS; band++) {
		bool is_past_end = band == SV_BANDS;
		size_t start = bin;
		size_t end =
			is_past_end ? BINS + 1 : (bands->edge[band] + bands->edge[band + 1]) / 2;
		float to = is_past_end ? from : logf(gain[band]);

		for (; bin < end; bin++)
			spectrum->re[bin] =
				from + (to - from) * (float)(bin - start) / (float)(end - start);
		from = to;
	}
}

/* Folding the cepstrum on to positive times gives the minimum phase. */
static void design(struct sv_bands *bands, const float *gain, struct sv_spectrum *response)
{
	float taps[SV_BANDS_FFT];

	spread_log_gain(bands, gain, response);
	sv_fft_inverse(&bands->fft, response, taps);
	for (size_t i = 1; i < SV_BANDS_FFT; i++)
		taps[i] *= i < BINS ? 2.0F : 0;
	sv_fft_forward(&bands->fft, taps, response);
	for (size_t bin = 0; bin <= BINS; bin++) {
		float size = expf(response->re[bin]), phase = response->im[bin];

		response->re[bin] = size * cosf(phase);
		response->im[bin] = size * sinf(phase);
	}
	sv_fft_inverse(&bands->fft, response, taps);
	for (size_t i = PAST / 2; i < SV_BANDS_FFT; i++)
		taps[i] *= i < PAST ? 2 * (float)(PAST - i) / PAST : 0;
	sv_fft_forward(&bands->fft, taps, response);
}

static void filter(struct sv_bands *bands, const struct sv_spectrum *sound,
                   const struct sv_spectrum *response, float *frame, size_t count)
{
	struct sv_spectrum product;
	float samples[SV_BANDS_FFT];

	for (size_t bin = 0; bin <= BINS; bin++) {
		product.re[bin] =
			sound->re[bin] * response->re[bin] - sound->im[bin] * response->im[bin];
		product.im[bin] =
			sound->re[bin] * response->im[bin] + sound->im[bin] * response->re[bin];
	}
	sv_fft_inverse(&bands->fft, &product, samples);
	memcpy(frame, samples + PAST, count * sizeof *frame);
}

void sv_band_filter_run(struct sv_band_filter *shaper, struct sv_bands *bands,
                        const float recent[static SV_BANDS_FFT], const float gain[static SV_BANDS],
                        float frame[static SV_FRAME_SAMPLES])
{
	struct sv_spectrum sound;
	float before[CROSSFADE];
	bool is_shaping = false;

	for (size_t band = 0; band < SV_BANDS; band++)
		is_shaping |= gain[band] < 1;
	memcpy(frame, recent + PAST, SV_FRAME_SAMPLES * sizeof *frame);
	if (!is_shaping && !shaper->was_shaping)
		return;
	memcpy(before, frame, sizeof before);
	sv_fft_forward(&bands->fft, recent, &sound);
	if (shaper->was_shaping)
		filter(bands, &sound, &shaper->response, before, CROSSFADE);
	if (is_shaping) {
		design(bands, gain, &shaper->response);
		filter(bands, &sound, &shaper->response, frame, SV_FRAME_SAMPLES);
	}
	for (size_t i = 0; i < CROSSFADE; i++)
		frame[i] = before[i] + (frame[i] - before[i]) * (float)(i + 1) / CROSSFADE;
	shaper->was_shaping = is_shaping;
}
