#include <sodium.h>
#include <stdlib.h>

#include "frame/melp/contour.h"
#include "frame/melp/envelope.h"
#include "frame/melp/levels.h"

#define ENHANCEMENT 0.1f
#define ENHANCE_FROM_DB 12.0f /* above the background, which should not be given formants */
#define ENHANCE_FULLY_DB 30.0f
#define BACKGROUND_RISE_DB 0.07f /* each frame */
#define BACKGROUND_FALL_DB 0.5f
#define FADE_DB 1.5f /* for the first lost frame, twice that for the second, and so on */

struct sv_melp_decoder {
	struct sv_melp_synthesiser synthesiser;
	struct sv_melp_model last;
	float background_db;
	float fade_db; /* how much quieter the last frame was made, if it was lost */
};

struct sv_melp_decoder *sv_melp_decoder_new(void)
{
	struct sv_melp_decoder *decoder = calloc(1, sizeof(*decoder));

	if (decoder) {
		sv_melp_synthesiser_init(&decoder->synthesiser);
		sv_melp_dequantise(&decoder->last, &(struct sv_melp_fields){ 0 },
		                   SV_MELP_SILENCE_DB);
	}
	return decoder;
}

void sv_melp_decoder_free(struct sv_melp_decoder *decoder)
{
	if (decoder)
		sodium_memzero(decoder, sizeof(*decoder));
	free(decoder);
}

void sv_melp_decoder_copy(struct sv_melp_decoder *to, const struct sv_melp_decoder *from)
{
	*to = *from;
}

/* Adaptive spectral enhancement. Quantising and interpolating blunt the formants; moving each LSF
 * towards its nearer neighbour sharpens them again. */
static void enhance(struct sv_melp_model *model, float background_db)
{
	float clarity = (model->gain - background_db - ENHANCE_FROM_DB) /
	                (ENHANCE_FULLY_DB - ENHANCE_FROM_DB);
	float strength = ENHANCEMENT * SV_CLAMP(clarity, 0, 1), *lsf = model->lsf;
	float below = lsf[1] - lsf[0];

	for (int i = 1; i < SV_MELP_ORDER - 1; i++) {
		float above = lsf[i + 1] - lsf[i];

		lsf[i] += strength * below * above * (below - above) /
		          (below * below + above * above);
		below = above;
	}
	sv_melp_lsf_separate(lsf);
}

static void play(struct sv_melp_decoder *decoder, float samples[static SV_MELP_SAMPLES],
                 const struct sv_melp_model *model)
{
	for (int i = 0; i < SV_MELP_GRAINS; i++) {
		struct sv_melp_grain grain;

		sv_melp_contour_at(&grain, &decoder->last, model, (float)(i + 1) / SV_MELP_GRAINS);
		sv_melp_synthesise(&decoder->synthesiser, samples + i * SV_MELP_HOP, &grain);
	}
	for (int n = 0; n < SV_MELP_SAMPLES; n++)
		samples[n] = SV_CLAMP(samples[n] / SV_MELP_FULL_SCALE, -1, 1);
	decoder->last = *model;
}

void sv_melp_decode(struct sv_melp_decoder *decoder, float samples[static SV_MELP_SAMPLES],
                    const uint8_t frame[static SV_MELP_BYTES])
{
	struct sv_melp_fields fields;
	struct sv_melp_model model;

	if (!sv_melp_unpack(&fields, frame)) {
		sv_melp_conceal(decoder, samples);
		return;
	}
	sv_melp_dequantise(&model, &fields, decoder->last.gain);
	decoder->fade_db = 0;
	decoder->background_db += SV_CLAMP(model.gain - decoder->background_db, -BACKGROUND_FALL_DB,
	                                   BACKGROUND_RISE_DB);
	enhance(&model, decoder->background_db);
	play(decoder, samples, &model);
}

void sv_melp_conceal(struct sv_melp_decoder *decoder, float samples[static SV_MELP_SAMPLES])
{
	struct sv_melp_model model = decoder->last;

	decoder->fade_db += FADE_DB;
	model.gain = fmaxf(model.gain - decoder->fade_db, SV_MELP_SILENCE_DB);
	model.middle_gain = (decoder->last.gain + model.gain) / 2;
	play(decoder, samples, &model);
}
