#include <sodium.h>
#include <stdlib.h>

#include "frame/melp/contour.h"
#include "frame/melp/enhance.h"
#include "frame/melp/levels.h"

#define FADE_DB 1.5f /* for the first lost frame, twice that for the second, and so on */

struct sv_melp_decoder {
	struct sv_melp_synthesiser synthesiser;
	struct sv_melp_model last;
	float background_db;
	float fade_db; /* how much quieter the last frame was made, if it was lost */
};

void sv_melp_decoder_reset(struct sv_melp_decoder *decoder)
{
	sv_wipe(decoder, sizeof(*decoder));
	sv_melp_synthesiser_init(&decoder->synthesiser);
	sv_melp_dequantise(&decoder->last, &(struct sv_melp_fields){ 0 }, SV_MELP_SILENCE_DB);
}

struct sv_melp_decoder *sv_melp_decoder_new(void)
{
	struct sv_melp_decoder *decoder = malloc(sizeof(*decoder));

	if (decoder)
		sv_melp_decoder_reset(decoder);
	return decoder;
}

void sv_melp_decoder_free(struct sv_melp_decoder *decoder)
{
	if (decoder)
		sv_wipe(decoder, sizeof(*decoder));
	free(decoder);
}

void sv_melp_decoder_copy(struct sv_melp_decoder *to, const struct sv_melp_decoder *from)
{
	*to = *from;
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
	model.enhancement = sv_melp_enhance_strength(&decoder->background_db, model.gain);
	sv_melp_enhance_lsf(model.lsf, model.enhancement);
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
