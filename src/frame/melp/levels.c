#include "frame/melp/levels.h"

#include "frame/melp/envelope.h"

#define MIDDLE_REACH_DB 6.0f
#define MIDDLE_REACH_SLOPE 0.45f

/* Finest where speech usually lies. A full-scale sine has 87 dB. */
static const uint8_t gains_db[SV_MELP_GAIN_LEVELS] = {
	0,  12, 18, 23, 27, 31, 34, 37, 40, 42, 44, 46, 48, 50, 52, 54,
	56, 58, 60, 62, 64, 66, 68, 70, 72, 74, 76, 78, 80, 82, 84, 86,
};

static const float middle_offsets[SV_MELP_MIDDLE_GAIN_LEVELS] = {
	-1.0f, -0.5f, -0.2f, 0.0f, 0.18f, 0.38f, 0.64f, 1.0f,
};

static float pitch_step(void)
{
	return logf((float)SV_MELP_PITCH_MAX / SV_MELP_PITCH_MIN) / (SV_MELP_PITCH_LEVELS - 1);
}

float sv_melp_pitch_at(int level)
{
	return SV_MELP_PITCH_MIN * expf((float)level * pitch_step());
}

uint8_t sv_melp_pitch_level(float pitch)
{
	long level = lrintf(logf(pitch / SV_MELP_PITCH_MIN) / pitch_step());

	return (uint8_t)SV_CLAMP(level, 0, SV_MELP_PITCH_LEVELS - 1);
}

float sv_melp_gain_at(int level)
{
	return gains_db[level];
}

uint8_t sv_melp_gain_level(float gain)
{
	uint8_t level = 0;

	while (level + 1 < SV_MELP_GAIN_LEVELS &&
	       2 * gain > sv_melp_gain_at(level) + sv_melp_gain_at(level + 1))
		level++;
	return level;
}

/* The levels lie around the mean of the neighbours, and further apart the more those differ. */
static float middle_gain_at(int level, float before, float after)
{
	float reach = MIDDLE_REACH_DB + MIDDLE_REACH_SLOPE * fabsf(after - before);
	float gain = (before + after) / 2 + reach * middle_offsets[level];

	return SV_CLAMP(gain, SV_MELP_SILENCE_DB, sv_melp_gain_at(SV_MELP_GAIN_LEVELS - 1));
}

uint8_t sv_melp_middle_gain_level(float middle_gain, float before, float after)
{
	int best = 0;

	for (int level = 1; level < SV_MELP_MIDDLE_GAIN_LEVELS; level++)
		if (fabsf(middle_gain_at(level, before, after) - middle_gain) <
		    fabsf(middle_gain_at(best, before, after) - middle_gain))
			best = level;
	return (uint8_t)best;
}

void sv_melp_lsf_at(float lsf[static SV_MELP_ORDER], const struct sv_melp_codebooks *books,
                    const uint8_t indices[static SV_MELP_STAGES])
{
	for (int i = 0; i < SV_MELP_ORDER; i++) {
		int hertz = 0;

		for (int stage = 0; stage < SV_MELP_STAGES; stage++)
			hertz += books->lsf[sv_melp_stage_start(stage) + indices[stage]][i];
		lsf[i] = (float)hertz * SV_MELP_HZ;
	}
	sv_melp_lsf_separate(lsf);
}

void sv_melp_dequantise(struct sv_melp_model *model, const struct sv_melp_fields *fields,
                        float last_gain)
{
	const int16_t *magnitudes = sv_melp_codebooks.magnitudes[fields->magnitudes];

	sv_melp_lsf_at(model->lsf, &sv_melp_codebooks, fields->lsf);
	for (int i = 0; i < SV_MELP_MAGNITUDES; i++)
		model->magnitudes[i] =
			fields->voiced ? (float)magnitudes[i] / SV_MELP_MAGNITUDE_ONE : 1;
	model->gain = sv_melp_gain_at(fields->gain);
	model->middle_gain = middle_gain_at(fields->middle_gain, last_gain, model->gain);
	model->pitch = fields->voiced ? sv_melp_pitch_at(fields->pitch) : SV_MELP_PITCH_UNVOICED;
	model->voiced[0] = fields->voiced;
	for (int band = 1; band < SV_MELP_BANDS; band++)
		model->voiced[band] = fields->bands >> (SV_MELP_BANDS - 1 - band) & 1;
	model->aperiodic = fields->aperiodic;
	model->enhancement = 0;
}
