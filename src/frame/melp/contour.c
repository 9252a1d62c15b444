#include "frame/melp/contour.h"

#include "frame/melp/levels.h"

#define JITTER 0.1f
#define PITCH_GLIDE_MAX 1.3f /* a greater ratio is a jump, not a glide */
#define EASE 0.5f            /* how much a frame's spectrum lingers around its point */
#define STEP_DB 6.0f         /* a greater change of gain is an onset or an ending */
#define STEP_SHARE 0.4f
#define LOUD_PULL 0.02f       /* for each dB */
#define DB_PER_NEPER 29.0f    /* gains move in straight lines on a scale close to loudness */
#define APERIODIC_SHARE 0.93f /* of the harmonics, which an aperiodic frame keeps */
#define SILENCE_MARGIN_DB 0.01f

static float between(float from, float to, float part)
{
	return from + part * (to - from);
}

static float gain_between(float from, float to, float part)
{
	return from + DB_PER_NEPER * logf(between(1, expf((to - from) / DB_PER_NEPER), part));
}

static float gain_at(const struct sv_melp_model *from, const struct sv_melp_model *to, float time)
{
	return time < 0.5f ? gain_between(from->gain, to->middle_gain, 2 * time)
	                   : gain_between(to->middle_gain, to->gain, 2 * time - 1);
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

static float pitch_at(const struct sv_melp_model *from, const struct sv_melp_model *to, float time,
                      float part)
{
	float ratio = to->pitch / from->pitch;

	if (time >= 1)
		return to->pitch;
	if (from->voiced[0] != to->voiced[0])
		return to->voiced[0] ? to->pitch : from->pitch;
	if (ratio > PITCH_GLIDE_MAX || ratio < 1 / PITCH_GLIDE_MAX)
		return part < 0.5f ? from->pitch : to->pitch;
	return between(from->pitch, to->pitch, part);
}

/* Beside a voiced lowest band, a band that failed the test of voicing still has some harmonics. */
static float periodic_share(const struct sv_melp_model *model, int band)
{
	static const float unvoiced[SV_MELP_BANDS] = { 0, 0.8f, 0.7f, 0.4f, 0.1f };

	if (!model->voiced[0])
		return 0;
	return (model->voiced[band] ? 1 : unvoiced[band]) *
	       (model->aperiodic ? APERIODIC_SHARE : 1);
}

void sv_melp_contour_at(struct sv_melp_grain *grain, const struct sv_melp_model *from,
                        const struct sv_melp_model *to, float time)
{
	float gain = gain_at(from, to, time), part = progress(from, to, time, gain);
	float voicing_part = part;

	/* Voicing comes early and leaves late: noise on a vowel's edge is worse than the reverse.
	 */
	if (from->voiced[0] != to->voiced[0])
		voicing_part = to->voiced[0] ? part * (2 - part) : part * part;
	for (int i = 0; i < SV_MELP_ORDER; i++)
		grain->lsf[i] = between(from->lsf[i], to->lsf[i], part);
	for (int i = 0; i < SV_MELP_MAGNITUDES; i++)
		grain->magnitudes[i] = between(from->magnitudes[i], to->magnitudes[i], part);
	for (int band = 0; band < SV_MELP_BANDS; band++)
		grain->periodic[band] =
			between(periodic_share(from, band), periodic_share(to, band), voicing_part);
	grain->pitch = pitch_at(from, to, time, part);
	grain->jitter = JITTER * between(from->aperiodic, to->aperiodic, part);
	grain->enhancement = between(from->enhancement, to->enhancement, part);
	grain->rms = gain > SV_MELP_SILENCE_DB + SILENCE_MARGIN_DB ? powf(10, gain / 20) : 0;
}
