#include "frame/melp/search.h"

#include "frame/melp/levels.h"

enum {
	ORDER = SV_MELP_ORDER,
};

void sv_melp_search_init(struct sv_melp_search *search, const struct sv_melp_codebooks *books)
{
	search->books = books;
	for (int row = 0; row < SV_MELP_LSF_ROWS; row++)
		for (int i = 0; i < ORDER; i++)
			search->lsf[i][row] = (float)books->lsf[row][i] * SV_MELP_HZ;
	for (int row = 0; row < SV_MELP_MAGNITUDE_ROWS; row++)
		for (int i = 0; i < SV_MELP_MAGNITUDES; i++)
			search->magnitudes[i][row] =
				(float)books->magnitudes[row][i] / SV_MELP_MAGNITUDE_ONE;
}

/* The products of `vector` with the LSF rows from `row` on, from element `first` on. */
static sv_lanes project(const struct sv_melp_search *search, int row, const float *vector,
                        int first)
{
	sv_lanes sum = { 0 };

#pragma GCC unroll 10
	for (int i = first; i < ORDER; i++)
		sum += vector[i] * sv_lanes_load(search->lsf[i] + row);
	return sum;
}

/* Yields c' curvature c for each row c of a stage. */
static void weigh_rows(const struct sv_melp_search *search, float *norms, int stage,
                       const struct sv_melp_matrix *curvature)
{
	int start = sv_melp_stage_start(stage), end = sv_melp_stage_start(stage + 1);

	for (int row = start; row < end; row += SV_LANES) {
		sv_lanes sum = { 0 };

#pragma GCC unroll 10
		for (int i = 0; i < ORDER; i++) {
			sv_lanes own = sv_lanes_load(search->lsf[i] + row);

			sum += own * (curvature->at[i][i] * own +
			              2 * project(search, row, curvature->at[i], i + 1));
		}
		sv_lanes_store(norms + row, sum);
	}
}

/* Adds `path` to a sorted list, whose last one drops out. */
static void insert(struct sv_melp_path *paths, int width, struct sv_melp_path path)
{
	int i = width - 1;

	for (; i > 0 && paths[i - 1].error > path.error; i--)
		paths[i] = paths[i - 1];
	paths[i] = path;
}

/* Tries `path` with each row of the next stage, and keeps in `best` those that deserve it. */
static void extend(const struct sv_melp_search *search, struct sv_melp_path *best, int width,
                   struct sv_melp_path path, int stage, const float *norms,
                   const struct sv_melp_fit *fit)
{
	int start = sv_melp_stage_start(stage), end = sv_melp_stage_start(stage + 1);
	float miss[ORDER], pull[ORDER];

	memcpy(miss, fit->lsf, sizeof(miss));
	for (int past = 0; past < stage; past++)
		for (int i = 0; i < ORDER; i++)
			miss[i] -= search->lsf[i][sv_melp_stage_start(past) + path.indices[past]];
	for (int i = 0; i < ORDER; i++)
		pull[i] = sv_dot(fit->curvature.at[i], miss, ORDER);

	float error = sv_dot(miss, pull, ORDER);

	for (int row = start; row < end; row += SV_LANES) {
		sv_lanes errors =
			error - 2 * project(search, row, pull, 0) + sv_lanes_load(norms + row);

		for (int lane = 0; lane < SV_LANES; lane++) {
			if (errors[lane] < best[width - 1].error) {
				path.error = errors[lane];
				path.indices[stage] = (uint8_t)(row + lane - start);
				insert(best, width, path);
			}
		}
	}
}

void sv_melp_search_lsf(const struct sv_melp_search *search, struct sv_melp_path *paths, int width,
                        int stages, const struct sv_melp_fit *fit)
{
	float norms[SV_MELP_LSF_ROWS];

	paths[0] = (struct sv_melp_path){ 0 };
	for (int stage = 0; stage < stages; stage++) {
		struct sv_melp_path best[SV_MELP_PATHS];

		for (int i = 0; i < SV_MELP_PATHS; i++)
			best[i] = (struct sv_melp_path){ .error = INFINITY };
		weigh_rows(search, norms, stage, &fit->curvature);
		for (int i = 0; i < (stage ? width : 1); i++)
			extend(search, best, width, paths[i], stage, norms, fit);
		memcpy(paths, best, (size_t)width * sizeof(*paths));
	}
}

uint8_t sv_melp_search_magnitudes(const struct sv_melp_search *search,
                                  const float loudness[static SV_MELP_LINES_MAX],
                                  const struct sv_melp_target *target)
{
	/* At its best scale a spectrum has the error 1 - match^2 / energy. The last element of
	 * these is for all the lines that have no magnitude. */
	float matches[SV_MELP_MAGNITUDES + 1] = { 0 }, energies[SV_MELP_MAGNITUDES + 1] = { 0 };
	float best_merit = 0;
	int best = 0;

	for (int k = 0; k < target->lines.count; k++) {
		float weighted = target->weight[k] * loudness[k];

		matches[SV_MIN(k, SV_MELP_MAGNITUDES)] += weighted * target->loudness[k];
		energies[SV_MIN(k, SV_MELP_MAGNITUDES)] += weighted * loudness[k];
	}
	for (int row = 0; row < SV_MELP_MAGNITUDE_ROWS; row += SV_LANES) {
		sv_lanes match = { 0 }, energy = { 0 };

#pragma GCC unroll 10
		for (int k = 0; k < SV_MELP_MAGNITUDES; k++) {
			sv_lanes factor = sv_lanes_load(search->magnitudes[k] + row);

			match += matches[k] * factor;
			energy += energies[k] * factor * factor;
		}
		match += matches[SV_MELP_MAGNITUDES];

		sv_lanes merits = match * match / (energy + energies[SV_MELP_MAGNITUDES]);

		for (int lane = 0; lane < SV_LANES; lane++) {
			if (merits[lane] > best_merit) {
				best_merit = merits[lane];
				best = row + lane;
			}
		}
	}
	return (uint8_t)best;
}

void sv_melp_search_spectrum(const struct sv_melp_search *search, struct sv_melp_fields *fields,
                             float loudness[static SV_MELP_LINES_MAX],
                             const struct sv_melp_fit *fit, const struct sv_melp_target *target)
{
	struct sv_melp_path paths[SV_MELP_PATHS];
	float least = 0;

	sv_melp_search_lsf(search, paths, SV_MELP_PATHS, SV_MELP_STAGES, fit);
	for (int i = 0; i < SV_MELP_PATHS; i++) {
		float lsf[ORDER], trial[SV_MELP_LINES_MAX] = { 0 };
		uint8_t row = 0;

		sv_melp_lsf_at(lsf, search->books, paths[i].indices);
		sv_melp_fit_render(trial, &target->lines, lsf);
		if (fields->voiced) {
			row = sv_melp_search_magnitudes(search, trial, target);
			for (int k = 0; k < SV_MELP_MAGNITUDES; k++)
				trial[k] *= search->magnitudes[k][row];
		}

		float error =
			sv_melp_fit_scale(trial, target) + sv_melp_fit_straying(lsf, fit->lsf);

		if (i == 0 || error < least) {
			least = error;
			fields->magnitudes = row;
			memcpy(fields->lsf, paths[i].indices, sizeof(fields->lsf));
			memcpy(loudness, trial, sizeof(trial));
		}
	}
}
