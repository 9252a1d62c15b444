#include "frame/melp/fit.h"

#define STRAYING_COST 0.1f /* for each squared radian */
#define DAMPING 0.2f /* of the first step; it falls after a success and rises after a failure */

enum {
	ORDER = SV_MELP_ORDER,
	STEPS = 3,
};

void sv_melp_matrix_solve(const struct sv_melp_matrix *matrix, float vector[static SV_MELP_ORDER])
{
	struct sv_melp_matrix rows = *matrix;

	for (int i = 0; i < ORDER; i++) {
		for (int j = i + 1; j < ORDER; j++) {
			float factor = rows.at[i][j] / rows.at[i][i];

			for (int k = j; k < ORDER; k++)
				rows.at[j][k] -= factor * rows.at[i][k];
			vector[j] -= factor * vector[i];
		}
	}
	for (int i = ORDER - 1; i >= 0; i--) {
		for (int j = i + 1; j < ORDER; j++)
			vector[i] -= rows.at[i][j] * vector[j];
		vector[i] /= rows.at[i][i];
	}
}

void sv_melp_fit_render(float loudness[static SV_MELP_LINES_MAX], const struct sv_melp_lines *lines,
                        const float lsf[static SV_MELP_ORDER])
{
	struct sv_melp_envelope envelope;

	sv_melp_envelope_at(&envelope, lines, lsf);
	for (int k = 0; k < lines->count; k++)
		loudness[k] = sv_melp_loudness(envelope.power[k]);
}

float sv_melp_fit_scale(float loudness[static SV_MELP_LINES_MAX],
                        const struct sv_melp_target *target)
{
	float match = 0, energy = 0;

	for (int k = 0; k < target->lines.count; k++) {
		match += target->weight[k] * loudness[k] * target->loudness[k];
		energy += target->weight[k] * loudness[k] * loudness[k];
	}
	for (int k = 0; k < target->lines.count; k++)
		loudness[k] *= match / energy;
	return 1 - match * match / energy;
}

float sv_melp_fit_straying(const float lsf[static SV_MELP_ORDER],
                           const float anchor[static SV_MELP_ORDER])
{
	float sum = 0;

	for (int i = 0; i < ORDER; i++)
		sum += (lsf[i] - anchor[i]) * (lsf[i] - anchor[i]);
	return STRAYING_COST * sum;
}

/* An envelope at its best scale. */
struct trial {
	float lsf[ORDER];
	struct sv_melp_envelope envelope;
	float loudness[SV_MELP_LINES_MAX];
	float error;
};

static void evaluate(struct trial *trial, const struct sv_melp_target *target, const float *anchor)
{
	sv_melp_envelope_at(&trial->envelope, &target->lines, trial->lsf);
	for (int k = 0; k < target->lines.count; k++)
		trial->loudness[k] = sv_melp_loudness(trial->envelope.power[k]);
	trial->error = sv_melp_fit_scale(trial->loudness, target) +
	               sv_melp_fit_straying(trial->lsf, anchor);
}

/* How the logarithm of each line's loudness changes with LSF `i`. */
static void differentiate(float *slopes, const struct trial *trial,
                          const struct sv_melp_lines *lines, int i)
{
	const float *product = i % 2 ? trial->envelope.odd : trial->envelope.even;
	float sign = i % 2 ? -1 : 1, root = cosf(trial->lsf[i]), sine = sinf(trial->lsf[i]);

	for (int k = 0; k < lines->count; k += SV_LANES) {
		sv_lanes x = sv_lanes_load(lines->cosine + k), p = sv_lanes_load(product + k);
		sv_lanes share = (1 + sign * x) * p * p * sv_lanes_load(trial->envelope.power + k);

		/* The small term only matters at the root itself, where the share is 0. */
		sv_lanes_store(slopes + k, -sine / 2 * share / (x - root + 1e-20f));
	}
}

/* Sets up the equations `curvature` step = `descent` for the step that would minimise the error if
 * loudness were linear in the LSFs. */
static void linearise(struct sv_melp_matrix *curvature, float descent[static ORDER],
                      const struct trial *trial, const struct sv_melp_target *target,
                      const float *anchor)
{
	int count = target->lines.count;
	float slopes[ORDER][SV_MELP_LINES_MAX], weighted[SV_MELP_LINES_MAX];
	float weight[SV_MELP_LINES_MAX], miss[SV_MELP_LINES_MAX], total = 0;

	for (int k = 0; k < count; k++) {
		float pull = target->weight[k] * trial->loudness[k];

		weight[k] = pull * trial->loudness[k];
		miss[k] = pull * (target->loudness[k] - trial->loudness[k]);
		total += weight[k];
	}
	for (int i = 0; i < ORDER; i++) {
		differentiate(slopes[i], trial, &target->lines, i);

		/* What all lines do alike is free: the gain makes up for it. */
		float common = sv_dot(slopes[i], weight, count) / total;

		for (int k = 0; k < count; k++) {
			slopes[i][k] -= common;
			weighted[k] = weight[k] * slopes[i][k];
		}
		for (int j = 0; j <= i; j++)
			curvature->at[i][j] = curvature->at[j][i] =
				sv_dot(weighted, slopes[j], count);
		curvature->at[i][i] += STRAYING_COST;
		descent[i] = sv_dot(slopes[i], miss, count) +
		             STRAYING_COST * (anchor[i] - trial->lsf[i]);
	}
}

void sv_melp_fit_envelope(struct sv_melp_fit *fit, const struct sv_melp_target *target)
{
	const float *anchor = fit->lsf;
	float descent[ORDER], damping = DAMPING;
	struct trial best, next;

	memcpy(best.lsf, anchor, sizeof(best.lsf));
	evaluate(&best, target, anchor);
	linearise(&fit->curvature, descent, &best, target, anchor);
	for (int step = 0; step < STEPS; step++) {
		struct sv_melp_matrix damped = fit->curvature;

		memcpy(next.lsf, descent, sizeof(next.lsf));
		for (int i = 0; i < ORDER; i++)
			damped.at[i][i] *= 1 + damping;
		sv_melp_matrix_solve(&damped, next.lsf);
		for (int i = 0; i < ORDER; i++)
			next.lsf[i] += best.lsf[i];
		sv_melp_lsf_separate(next.lsf);
		evaluate(&next, target, anchor);
		if (next.error < best.error) {
			best = next;
			damping /= 4;
			linearise(&fit->curvature, descent, &best, target, anchor);
		} else {
			damping *= 8;
		}
	}
	memcpy(fit->lsf, best.lsf, sizeof(fit->lsf));
}
