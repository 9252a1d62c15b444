#include "frame/melp/enhance.h"

#define BACKGROUND_RISE_DB 0.07f /* each frame */
#define BACKGROUND_FALL_DB 0.5f
#define ENHANCE_FROM_DB 12.0f /* above the background */
#define ENHANCE_RANGE_DB 18.0f

#define NARROWING 0.1f
#define CONTRAST 0.4f
#define REACH_HZ 700.0f /* of the surroundings against which a line is a peak or a valley */

float sv_melp_enhance_strength(float *background_db, float gain)
{
	*background_db += SV_CLAMP(gain - *background_db, -BACKGROUND_FALL_DB, BACKGROUND_RISE_DB);
	return SV_CLAMP((gain - *background_db - ENHANCE_FROM_DB) / ENHANCE_RANGE_DB, 0, 1);
}

/* Each LSF moves towards its nearer neighbour. */
void sv_melp_enhance_lsf(float lsf[static SV_MELP_ORDER], float strength)
{
	float below = lsf[1] - lsf[0];

	for (int i = 1; i < SV_MELP_ORDER - 1; i++) {
		float above = lsf[i + 1] - lsf[i];
		float lean = (below - above) / (below * below + above * above);

		lsf[i] += NARROWING * strength * below * above * lean;
		below = above;
	}
	sv_melp_lsf_separate(lsf);
}

/* The mean around each line, under a weight that falls by a factor of e every REACH_HZ. */
static void smooth(float *means, const float *values, const struct sv_melp_lines *lines)
{
	float decay = expf(-lines->spacing / (REACH_HZ * SV_MELP_HZ));
	float weights[SV_MELP_LINES_MAX], sum = 0, weight = 0;
	int k = 0;

	for (; k < lines->count; k++) {
		means[k] = sum = decay * sum + values[k];
		weights[k] = weight = decay * weight + 1;
	}
	sum = weight = 0;
	while (k-- > 0) {
		means[k] = (means[k] + sum) / (weights[k] + weight);
		sum = decay * (sum + values[k]);
		weight = decay * (weight + 1);
	}
}

void sv_melp_enhance_lines(float loudness[static SV_MELP_LINES_MAX],
                           const struct sv_melp_lines *lines, float strength)
{
	float before[SV_MELP_LINES_MAX], after[SV_MELP_LINES_MAX];

	smooth(before, loudness, lines);
	for (int k = 0; k < lines->count; k++)
		loudness[k] *= 1 + CONTRAST * strength * (sqrtf(loudness[k] / before[k]) - 1);
	smooth(after, loudness, lines);
	for (int k = 0; k < lines->count; k++)
		loudness[k] *= before[k] / after[k];
}
