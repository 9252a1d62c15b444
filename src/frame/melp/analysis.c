#include "frame/melp/analysis.h"

#include "frame/melp/lpc.h"

#define HIGH_PASS_HZ 70.0f
#define PITCH_LOW_PASS_HZ 1500.0f
#define DITHER 0.01f /* keeps silence from decaying into denormal numbers, which are slow */

/* Windows, in samples. Short ones follow the speech best, but each must span enough periods that
 * it does not matter where the pulses fall. */
#define SPECTRUM_WINDOW 280.0f
#define GAIN_WINDOW_MIN 120.0f
#define GAIN_WINDOW_PERIODS 2.0f

void sv_melp_analyser_init(struct sv_melp_analyser *analyser)
{
	memset(analyser, 0, sizeof(*analyser));
	sv_melp_filter_init(&analyser->high_pass, HIGH_PASS_HZ, SV_MELP_RATE);
	sv_melp_filter_init(&analyser->low_pass, 0, PITCH_LOW_PASS_HZ);
	sv_melp_voicing_init(&analyser->voicing);
	sv_fft_init(&analyser->fft, SV_MELP_FFT_SIZE);
}

static void take_in(struct sv_melp_analyser *analyser, const float samples[static SV_MELP_SAMPLES])
{
	float scaled[SV_MELP_SAMPLES];

	for (int n = 0; n < SV_MELP_SAMPLES; n++) {
		float sample = isnan(samples[n]) ? 0 : SV_CLAMP(samples[n], -1, 1);

		scaled[n] =
			sample * SV_MELP_FULL_SCALE + DITHER * (float)sv_prng_unit(&analyser->prng);
	}
	sv_melp_filter_into(&analyser->high_pass, analyser->speech, scaled);
	sv_melp_filter_into(&analyser->low_pass, analyser->low_speech,
	                    sv_melp_newest(analyser->speech));
}

/* The power around `centre`, in dB, under a triangular window that reaches `reach` to each side. */
static float gain_around(const float span[static SV_MELP_SPAN], int centre, float reach)
{
	float energy = 0, area = 0;

	for (int n = 0; n < centre && (float)n + 0.5f < reach; n++) {
		float height = reach - (float)n - 0.5f, early = span[centre - 1 - n],
		      late = span[centre + n];

		energy += height * (early * early + late * late);
		area += 2 * height;
	}
	return 10 * log10f(energy / area + 0.01f);
}

static void measure_gains(struct sv_melp_model *model, const float speech[static SV_MELP_SPAN])
{
	float length = GAIN_WINDOW_MIN;

	if (model->voiced[0])
		length = fmaxf(length, GAIN_WINDOW_PERIODS * model->pitch);
	model->middle_gain = gain_around(speech, (SV_MELP_SPAN - SV_MELP_SAMPLES) / 2, length / 2);
	model->gain = gain_around(speech, SV_MELP_SPAN / 2, length / 2);
}

static void find_excitation(struct sv_melp_analyser *analyser, struct sv_melp_model *model,
                            const struct sv_melp_lpc *lpc)
{
	float residual[SV_MELP_SPAN];

	sv_melp_lpc_residual(lpc, residual, analyser->low_speech);

	struct sv_melp_period period =
		sv_melp_pitch_track(&analyser->tracker, analyser->low_speech, residual);

	sv_melp_lpc_residual(lpc, residual, analyser->speech);
	sv_melp_voicing_decide(&analyser->voicing, model, period, analyser->speech, residual);
	model->pitch = model->voiced[0] ? period.pitch : SV_MELP_PITCH_UNVOICED;
}

void sv_melp_analyse(struct sv_melp_analyser *analyser, struct sv_melp_analysis *analysis,
                     const float samples[static SV_MELP_SAMPLES])
{
	struct sv_melp_model *model = &analysis->model;
	float windowed[SV_MELP_SPAN];
	struct sv_melp_lpc lpc;

	take_in(analyser, samples);
	sv_melp_window(windowed, analyser->speech, SPECTRUM_WINDOW);
	sv_melp_lpc_analyse(&lpc, windowed);
	find_excitation(analyser, model, &lpc);
	measure_gains(model, analyser->speech);

	sv_melp_target_measure(&analysis->target, &analyser->fft, windowed, model->pitch);
	sv_melp_lpc_to_lsf(&lpc, analysis->fit.lsf);
	sv_melp_fit_envelope(&analysis->fit, &analysis->target);
}
