#include "frame/melp/contour.h"

#include "frame/melp/levels.h"

#define JITTER 0.1f
#define PITCH_GLIDE_MAX 1.3f /* a greater ratio is a jump, not a glide */
#define LOUD_PULL 0.02f
#define STEP_SHARE 0.5f
#define STEP_DB 6.0f
#define GAIN_EXP 0.3f
#define PERIODIC_LOW 1.0f
#define PERIODIC_VOICED 0.97f
#define PERIODIC_UNVOICED 0.2f
#define EASE 0.0f

static float between(float from, float to, float part)
{
	return from + part * (to - from);
}

static float gain_at(const struct sv_melp_model *from, const struct sv_melp_model *to, float time)
{
	float a = time < 0.5f ? from->gain : to->middle_gain,
	      b = time < 0.5f ? to->middle_gain : to->gain;
	float part = time < 0.5f ? 2 * time : 2 * time - 1, e = GAIN_EXP * 0.115f;

	return logf(between(expf(e * a), expf(e * b), part)) / e;
}

/* How far the spectrum has come. At an onset or an ending it changes when the gain does, and the
 * louder side reaches further. */
static float progress(const struct sv_melp_model *from, const struct sv_melp_model *to, float time,
                      float gain)
{
	float rise = to->gain - from->gain;

	time = between(time, time * time * (3 - 2 * time), EASE);
	if (fabsf(rise) > STEP_DB)
		time = between(time, SV_CLAMP((gain - from->gain) / rise, 0, 1), STEP_SHARE);

	float pull = time * expf(LOUD_PULL * rise);

	return pull / (pull + (1 - time));
}

static float pitch_at(const struct sv_melp_model *from, const struct sv_melp_model *to, float part)
{
	float ratio = to->pitch / from->pitch;

	if (part >= 1)
		return to->pitch;
	if (from->voiced[0] != to->voiced[0])
		return to->voiced[0] ? to->pitch : from->pitch;
	if (ratio > PITCH_GLIDE_MAX || ratio < 1 / PITCH_GLIDE_MAX)
		return part < 0.5f ? from->pitch : to->pitch;
	return between(from->pitch, to->pitch, part);
}

static float periodic_share(const struct sv_melp_model *model, int band)
{
	if (!model->voiced[0])
		return 0;
	if (band == 0)
		return PERIODIC_LOW;
	return model->voiced[band] ? PERIODIC_VOICED : PERIODIC_UNVOICED;
}

void sv_melp_contour_at(struct sv_melp_grain *grain, const struct sv_melp_model *from,
                        const struct sv_melp_model *to, float time)
{
	float gain = gain_at(from, to, time), part = progress(from, to, time, gain);

	for (int i = 0; i < SV_MELP_ORDER; i++)
		grain->lsf[i] = between(from->lsf[i], to->lsf[i], part);
	for (int i = 0; i < SV_MELP_MAGNITUDES; i++)
		grain->magnitudes[i] = between(from->magnitudes[i], to->magnitudes[i], part);
	for (int band = 0; band < SV_MELP_BANDS; band++)
		grain->periodic[band] =
			between(periodic_share(from, band), periodic_share(to, band), part);
	grain->pitch = pitch_at(from, to, part);
	grain->jitter = JITTER * between(from->aperiodic, to->aperiodic, part);
	grain->rms = gain > SV_MELP_SILENCE_DB ? powf(10, gain / 20) : 0;
}
