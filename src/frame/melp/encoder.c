#include <sodium.h>
#include <stdlib.h>

#include "frame/melp/analysis.h"
#include "frame/melp/levels.h"
#include "frame/melp/search.h"

#define CORRECTION_SHARE 0.5f
#define CORRECTION_MAX_DB 4.0f
#define MIDDLE_BIAS_DB 0.5f /* a gain that is too high is heard sooner than one that is too low */

struct sv_melp_encoder {
	struct sv_melp_analyser analyser;
	struct sv_melp_search search;
	float last_gain, last_correction;
	bool sync;
};

void sv_melp_encoder_reset(struct sv_melp_encoder *encoder)
{
	sv_wipe(encoder, sizeof(*encoder));
	sv_melp_analyser_init(&encoder->analyser);
	sv_melp_search_init(&encoder->search, &sv_melp_codebooks);
}

struct sv_melp_encoder *sv_melp_encoder_new(void)
{
	struct sv_melp_encoder *encoder = malloc(sizeof(*encoder));

	if (encoder)
		sv_melp_encoder_reset(encoder);
	return encoder;
}

void sv_melp_encoder_free(struct sv_melp_encoder *encoder)
{
	if (encoder)
		sv_wipe(encoder, sizeof(*encoder));
	free(encoder);
}

/* The decoder scales its lines to the power that the gain states. If the strongest is a little off,
 * all others would pay for it; this many dB lead towards the scale that matches in loudness. */
static float gain_correction(const float *loudness, const struct sv_melp_target *target)
{
	float coded = 0, wanted = 0;

	for (int k = 0; k < target->lines.count; k++) {
		coded += sv_melp_power(loudness[k]);
		wanted += sv_melp_power(target->loudness[k]);
	}

	float correction = CORRECTION_SHARE * 10 * log10f(coded / wanted);

	return SV_CLAMP(correction, -CORRECTION_MAX_DB, CORRECTION_MAX_DB);
}

static void quantise_gains(struct sv_melp_encoder *encoder, struct sv_melp_fields *fields,
                           const struct sv_melp_model *model, float correction)
{
	float middle =
		model->middle_gain - MIDDLE_BIAS_DB + (encoder->last_correction + correction) / 2;

	fields->gain = sv_melp_gain_level(model->gain + correction);

	float gain = sv_melp_gain_at(fields->gain);

	fields->middle_gain = sv_melp_middle_gain_level(middle, encoder->last_gain, gain);
	encoder->last_gain = gain;
	encoder->last_correction = correction;
}

static void quantise_excitation(struct sv_melp_fields *fields, const struct sv_melp_model *model)
{
	fields->voiced = model->voiced[0];
	fields->aperiodic = model->aperiodic;
	fields->pitch = sv_melp_pitch_level(model->pitch);
	for (int band = 1; band < SV_MELP_BANDS; band++)
		fields->bands = (uint8_t)(fields->bands << 1 | model->voiced[band]);
}

void sv_melp_encode(struct sv_melp_encoder *encoder, uint8_t frame[static SV_MELP_BYTES],
                    const float samples[static SV_MELP_SAMPLES])
{
	struct sv_melp_fields fields = { .sync = encoder->sync };
	struct sv_melp_analysis analysis;
	float loudness[SV_MELP_LINES_MAX];

	sv_melp_analyse(&encoder->analyser, &analysis, samples);
	quantise_excitation(&fields, &analysis.model);
	sv_melp_search_spectrum(&encoder->search, &fields, loudness, &analysis.fit,
	                        &analysis.target);
	quantise_gains(encoder, &fields, &analysis.model,
	               gain_correction(loudness, &analysis.target));
	sv_melp_pack(frame, &fields);
	encoder->sync = !encoder->sync;
}
