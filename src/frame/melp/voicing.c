#include "frame/melp/voicing.h"

#include "frame/melp/lanes.h"

/* Correlations across one period. */
#define VOICED_ABOVE 0.35f
#define HISS_VOICED_ABOVE 0.55f
#define BAND_VOICED_ABOVE 0.65f
#define APERIODIC_BELOW 0.5f
#define ENVELOPE_HANDICAP 0.1f

#define HISS_BELOW 0.3f /* the correlation of neighbouring samples */

/* Lone pulses correlate poorly, but show in the residual's ratio of RMS to mean magnitude, which is
 * 1.25 for Gaussian noise. */
#define PEAKY_ABOVE 1.4f
#define VERY_PEAKY_ABOVE 1.6f

enum {
	WINDOW = 160,
	VERY_PEAKY_BANDS = 3,
	ENVELOPE_LOW_HZ = 70,
	ENVELOPE_HIGH_HZ = 500,
};

void sv_melp_voicing_init(struct sv_melp_voicing *voicing)
{
	for (int i = 1; i < SV_MELP_BANDS; i++) {
		struct sv_melp_band *band = &voicing->bands[i - 1];

		sv_melp_filter_init(&band->filter, sv_melp_band_edge(i), sv_melp_band_edge(i + 1));
		sv_melp_filter_init(&band->smoother, ENVELOPE_LOW_HZ, ENVELOPE_HIGH_HZ);
	}
}

static void advance(struct sv_melp_band *band, const float samples[static SV_MELP_SAMPLES])
{
	float rectified[SV_MELP_SAMPLES];

	sv_melp_filter_into(&band->filter, band->signal, samples);
	for (int n = 0; n < SV_MELP_SAMPLES; n++)
		rectified[n] = fabsf(sv_melp_newest(band->signal)[n]);
	sv_melp_filter_into(&band->smoother, band->envelope, rectified);
}

/* A moving pitch blurs high harmonics, but their envelope still beats with it. */
static float band_strength(const struct sv_melp_band *band, float pitch)
{
	return fmaxf(sv_melp_pitch_refine(band->signal, pitch).strength,
	             sv_melp_pitch_refine(band->envelope, pitch).strength - ENVELOPE_HANDICAP);
}

static float peakiness(const float residual[static SV_MELP_SPAN])
{
	const float *window = residual + (SV_MELP_SPAN - WINDOW) / 2;
	float energy = 0, magnitude = 1;

	for (int n = 0; n < WINDOW; n++) {
		energy += window[n] * window[n];
		magnitude += fabsf(window[n]);
	}
	return sqrtf(energy * WINDOW) / magnitude;
}

/* Whether the high frequencies dominate. Some lag always correlates a little by chance, and a pitch
 * given to a fricative buzzes. */
static bool hisses(const float speech[static SV_MELP_SPAN])
{
	const float *window = speech + (SV_MELP_SPAN - WINDOW) / 2;

	return sv_dot(window, window + 1, WINDOW) < HISS_BELOW * sv_dot(window, window, WINDOW);
}

void sv_melp_voicing_decide(struct sv_melp_voicing *voicing, struct sv_melp_model *model,
                            struct sv_melp_period period, const float speech[static SV_MELP_SPAN],
                            const float residual[static SV_MELP_SPAN])
{
	float peaks = peakiness(residual);
	bool voiced = period.strength > VOICED_ABOVE || peaks > PEAKY_ABOVE;

	if (hisses(speech))
		voiced = period.strength > HISS_VOICED_ABOVE;

	model->voiced[0] = voiced;
	model->aperiodic = voiced && period.strength < APERIODIC_BELOW;
	for (int i = 1; i < SV_MELP_BANDS; i++) {
		struct sv_melp_band *band = &voicing->bands[i - 1];
		bool pulsed = i < VERY_PEAKY_BANDS && peaks > VERY_PEAKY_ABOVE;

		advance(band, sv_melp_newest(speech));
		model->voiced[i] =
			voiced && (pulsed || band_strength(band, period.pitch) > BAND_VOICED_ABOVE);
	}
}
