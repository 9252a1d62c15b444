/* Twice a frame, the network chooses a gain for each band of a short window of the sound. */
#include "dsp/denoise.h"

#include <math.h>
#include <stdlib.h>

#include "dsp/gain_control.h"
#include "dsp/network.h"
#include "dsp/noise_floor.h"
#include "dsp/vector.h"

enum {
	HOP = SV_FRAME_SAMPLES / 2,
	OVERLAP = SV_DENOISE_DELAY,
	SPAN = HOP + OVERLAP,
	SPAN_START = SV_BANDS_FFT - SPAN,
};

#define TINY 1e-20F

#define OFFSET_RATE 0.002F /* a sample: a high-pass filter at 15 Hz */

#define FIRST_BAND 2 /* of speech: 94 Hz */

/* Pitch is looked for from 60 to 500 Hz, in the bands up to 2.9 kHz. */
#define PERIOD_MIN 96
#define PERIOD_MAX 800
#define PITCH_END_BAND 35

/* Speech is trusted once the network has been sure of it for some hops in a row. */
#define SURELY_SPEECH 0.9F
#define SPEECH_HOPS_MIN 6
#define PAUSE_HOPS 30

/* A crowd also holds voices, but none that stands this far above its steady power. */
#define FOREGROUND 20

#define LEVEL_RATE 0.01F /* a hop */
#define HARMLESS 0.01F   /* noise with this share of the speech's amplitude is left alone */
#define GAIN_MIN 0.015F

struct sv_denoise {
	struct sv_bands bands;
	struct sv_noise_floor noise;
	struct sv_features features;
	struct sv_network network;
	struct sv_gain_control gain_control;
	float window[SPAN];
	float recent[SV_BANDS_FFT];
	float overlap[OVERLAP];
	float offset;
	size_t hops, speech_hops, pause_hops;
	float speech_amplitude, noise_amplitude; /* recent means of the sums over bands */
	float speech_power, steady_power;        /* both measured during speech */
};

struct sv_denoise *sv_denoise_new(void)
{
	struct sv_denoise *denoise = calloc(1, sizeof *denoise);

	if (!denoise)
		return NULL;
	sv_bands_init(&denoise->bands);
	sv_gain_control_init(&denoise->gain_control);
	for (size_t i = 0; i < SPAN; i++) {
		double from_end = (double)SV_MIN(i, SPAN - 1 - i) + 0.5;

		denoise->window[i] = (float)sin(M_PI / 2 * fmin(from_end / OVERLAP, 1));
	}
	return denoise;
}

void sv_denoise_free(struct sv_denoise *denoise)
{
	if (denoise)
		sv_wipe(denoise, sizeof *denoise);
	free(denoise);
}

/* The spectrum of the span that ended `age` samples ago, on the scale of sv_bands_analyse. */
static void analyse(const struct sv_denoise *denoise, size_t age, struct sv_spectrum *spectrum)
{
	const float *span = denoise->recent + SPAN_START - age;
	float scale = 1 / sqrtf(HOP * SV_BANDS_FFT / 2.0F), windowed[SV_BANDS_FFT] = { 0 };

	SV_SIMD
	for (size_t i = 0; i < SPAN; i++)
		windowed[SPAN_START + i] = span[i] * denoise->window[i] * scale;
	sv_fft_forward(&denoise->bands.fft, windowed, spectrum);
}

/* How long ago the sound was most as it is now. Weak bands are raised first, or the strongest
 * harmonic would decide alone. */
static size_t find_period(const struct sv_denoise *denoise, const struct sv_spectrum *now,
                          const float power[static SV_BANDS])
{
	const size_t *edge = denoise->bands.edge;
	struct sv_spectrum past, product = { 0 };
	float correlation[SV_BANDS_FFT];
	size_t period = PERIOD_MIN;

	sv_fft_forward(&denoise->bands.fft, denoise->recent, &past);
	for (size_t band = FIRST_BAND; band < PITCH_END_BAND; band++) {
		float weight = 1 / sqrtf(power[band - 1] + power[band] + power[band + 1]);

		for (size_t i = edge[band]; i < edge[band + 1]; i++) {
			product.re[i] =
				weight * (now->re[i] * past.re[i] + now->im[i] * past.im[i]);
			product.im[i] =
				weight * (now->im[i] * past.re[i] - now->re[i] * past.im[i]);
		}
	}
	sv_fft_inverse(&denoise->bands.fft, &product, correlation);
	for (size_t lag = PERIOD_MIN; lag <= PERIOD_MAX; lag++)
		if (correlation[lag] > correlation[period])
			period = lag;
	return period;
}

/* Where in the span each band's energy lies, as a point in a circle: a click is near the rim, and
 * a steady sound on the way from the middle to 1. That is the phase between nearby bins. */
static void locate_energy(const struct sv_denoise *denoise, const struct sv_spectrum *now,
                          float re[static SV_BANDS], float im[static SV_BANDS])
{
	const size_t *edge = denoise->bands.edge;

	for (size_t band = 0; band < SV_BANDS; band++) {
		float along = 0, across = 0, power = TINY;

		for (size_t i = SV_MAX(edge[band], 4) - 4; i < edge[band + 1] + 2; i++) {
			along += now->re[i] * now->re[i + 2] + now->im[i] * now->im[i + 2];
			across += now->re[i] * now->im[i + 2] - now->im[i] * now->re[i + 2];
			power += (sv_spectrum_power(now, i) + sv_spectrum_power(now, i + 2)) / 2;
		}
		re[band] = -along / power;
		im[band] = across / power;
	}
}

static void describe(struct sv_denoise *denoise, const struct sv_spectrum *now)
{
	struct sv_spectrum period_ago;
	float power[SV_BANDS], longer[SV_BANDS], periodicity[SV_BANDS], re[SV_BANDS], im[SV_BANDS];

	sv_bands_sum(&denoise->bands, now, power);
	sv_bands_measure(&denoise->bands, denoise->recent, longer);
	if (denoise->hops++ % 2)
		sv_noise_floor_update(&denoise->noise, longer, NULL);
	analyse(denoise, find_period(denoise, now, power), &period_ago);
	sv_bands_correlate(&denoise->bands, now, &period_ago, periodicity);
	locate_energy(denoise, now, re, im);

	sv_features_begin(&denoise->features, power);
	sv_features_compare(&denoise->features, longer);
	sv_features_compare(&denoise->features, denoise->noise.power);
	sv_features_add(&denoise->features, periodicity);
	sv_features_add(&denoise->features, re);
	sv_features_add(&denoise->features, im);
}

static void synthesise(struct sv_denoise *denoise, struct sv_spectrum *spectrum,
                       const float gain[static SV_BANDS], float hop[static HOP])
{
	float scale = sqrtf(HOP * SV_BANDS_FFT / 2.0F), bins[SV_BANDS_BINS], samples[SV_BANDS_FFT];
	float treble = sv_bands_total(gain, SV_BANDS_TOP) / (SV_BANDS - SV_BANDS_TOP);
	const float *span = samples + SPAN_START;

	sv_bands_spread(&denoise->bands, gain, treble, bins);
	SV_SIMD
	for (size_t bin = 0; bin < SV_BANDS_BINS; bin++) {
		spectrum->re[bin] *= bins[bin] * scale;
		spectrum->im[bin] *= bins[bin] * scale;
	}
	sv_fft_inverse(&denoise->bands.fft, spectrum, samples);
	for (size_t i = 0; i < HOP; i++)
		hop[i] = span[i] * denoise->window[i] + (i < OVERLAP ? denoise->overlap[i] : 0);
	for (size_t i = HOP; i < SPAN; i++)
		denoise->overlap[i - HOP] = span[i] * denoise->window[i];
}

static bool is_speaking(const struct sv_denoise *denoise)
{
	return denoise->speech_hops >= SPEECH_HOPS_MIN;
}

static void follow(float *mean, float value)
{
	*mean += LEVEL_RATE * (value - *mean);
}

/* Only what the network removes nearly whole counts as noise. */
static void follow_levels(struct sv_denoise *denoise, const float gain[static SV_BANDS])
{
	float kept = 0, kept_power = 0, removed = 0;

	for (size_t band = FIRST_BAND; band < SV_BANDS; band++) {
		float amplitude = sqrtf(denoise->features.power[band]);
		float loss = (1 - gain[band]) * (1 - gain[band]);

		kept += gain[band] * amplitude;
		kept_power += gain[band] * gain[band] * denoise->features.power[band];
		removed += loss * loss * amplitude;
	}
	follow(&denoise->noise_amplitude, removed);
	if (!is_speaking(denoise))
		return;
	follow(&denoise->speech_amplitude, kept);
	follow(&denoise->speech_power, kept_power);
	follow(&denoise->steady_power, sv_bands_total(denoise->noise.power, FIRST_BAND));
}

/* Removing noise always costs the voice a little. So the fainter the noise is beside the speech,
 * the more of everything is let through; but in a pause, never so much that it would come out
 * louder. */
static void relent(const struct sv_denoise *denoise, float gain[static SV_BANDS])
{
	float ratio = HARMLESS * denoise->speech_amplitude / (denoise->noise_amplitude + TINY);
	float most = denoise->pause_hops > PAUSE_HOPS ? 1 / denoise->gain_control.gain : 1;
	float share = SV_CLAMP(ratio * ratio * ratio, GAIN_MIN, SV_MIN(most, 1));

	for (size_t band = 0; band < SV_BANDS; band++) {
		gain[band] += share * (1 - gain[band]);
	}
}

static void clean_hop(struct sv_denoise *denoise, float hop[static HOP])
{
	struct sv_spectrum spectrum;
	float gain[SV_BANDS];

	sv_slide_in(denoise->recent, SV_BANDS_FFT, hop, HOP);
	analyse(denoise, 0, &spectrum);
	describe(denoise, &spectrum);

	float speech =
		sv_network_run(&denoise->network, sv_noise_weights, &denoise->features, gain);

	denoise->speech_hops = speech > SURELY_SPEECH ? denoise->speech_hops + 1 : 0;
	denoise->pause_hops = is_speaking(denoise) ? 0 : denoise->pause_hops + 1;
	follow_levels(denoise, gain);
	relent(denoise, gain);
	synthesise(denoise, &spectrum, gain, hop);
}

/* Small microphones sit well off zero. Starting from the first frame's mean avoids a thump. */
static void remove_offset(struct sv_denoise *denoise, float frame[static SV_FRAME_SAMPLES])
{
	for (size_t i = 0; denoise->hops == 0 && i < SV_FRAME_SAMPLES; i++)
		denoise->offset += frame[i] / SV_FRAME_SAMPLES;
	for (size_t i = 0; i < SV_FRAME_SAMPLES; i++) {
		frame[i] -= denoise->offset;
		denoise->offset += OFFSET_RATE * frame[i];
	}
}

static bool is_all_zeros(const float frame[static SV_FRAME_SAMPLES])
{
	for (size_t i = 0; i < SV_FRAME_SAMPLES; i++)
		if (frame[i] != 0)
			return false;
	return true;
}

void sv_denoise_run(struct sv_denoise *denoise, float frame[static SV_FRAME_SAMPLES])
{
	if (is_all_zeros(frame)) {
		memset(denoise->recent, 0, sizeof denoise->recent);
		memset(denoise->overlap, 0, sizeof denoise->overlap);
		return;
	}
	remove_offset(denoise, frame);
	clean_hop(denoise, frame);
	clean_hop(denoise, frame + HOP);

	bool is_foreground = denoise->speech_power > FOREGROUND * denoise->steady_power;

	sv_gain_control_run(&denoise->gain_control, frame, is_speaking(denoise) && is_foreground);
}
