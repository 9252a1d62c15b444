#include "cluster.h"

#include <stdio.h>
#include <stdlib.h>

#include "frame/melp/levels.h"
#include "frame/melp/search.h"

#define STAGE_ROUNDS 5.0f /* after each stage is added */
#define FINAL_ROUNDS 8.0f
#define MAGNITUDE_ROUNDS 15.0f

enum {
	ORDER = SV_MELP_ORDER,
	EARLY_WIDTH = 2,
	FINAL_WIDTH = 8,
	MAGNITUDE_MIN = SV_MELP_MAGNITUDE_ONE / 5,
	MAGNITUDE_MAX = SV_MELP_MAGNITUDE_ONE * 3,
};

static struct sv_melp_search search;

/* What the first `stages` rows of `path` leave of an example's LSFs, in hertz. */
static void lsf_miss(float miss[static ORDER], const struct sv_melp_codebooks *books,
                     const struct example *example, const struct sv_melp_path *path, int stages)
{
	for (int i = 0; i < ORDER; i++)
		miss[i] = example->analysis.fit.lsf[i] / SV_MELP_HZ;
	for (int stage = 0; stage < stages; stage++)
		for (int i = 0; i < ORDER; i++)
			miss[i] -= books->lsf[sv_melp_stage_start(stage) + path->indices[stage]][i];
}

/* Starts a stage from what the earlier ones leave of random examples. */
static void seed_stage(struct sv_melp_codebooks *books, struct corpus *corpus,
                       const struct sv_melp_path *paths, int stage)
{
	for (int row = sv_melp_stage_start(stage); row < sv_melp_stage_start(stage + 1); row++) {
		size_t pick = sv_dice_below(&corpus->dice, corpus->count);
		float miss[ORDER];

		lsf_miss(miss, books, &corpus->examples[pick], &paths[pick], stage);
		for (int i = 0; i < ORDER; i++)
			books->lsf[row][i] = (int16_t)lrintf(stage ? miss[i] / 2 : miss[i]);
	}
}

/* Gives each example its best path. Returns the mean error. */
static double assign_paths(const struct sv_melp_codebooks *books, const struct corpus *corpus,
                           struct sv_melp_path *paths, int stages, int width)
{
	double error = 0, weight = 0;

	sv_melp_search_init(&search, books);
	for (size_t n = 0; n < corpus->count; n++) {
		const struct example *example = &corpus->examples[n];
		struct sv_melp_path found[SV_MELP_PATHS];

		sv_melp_search_lsf(&search, found, width, stages, &example->analysis.fit);
		paths[n] = found[0];
		error += example->weight * found[0].error;
		weight += example->weight;
	}
	return error / weight;
}

/* Moves each row of a stage to where it best serves its examples, the other stages being fixed. */
static void centre_stage(struct sv_melp_codebooks *books, const struct corpus *corpus,
                         const struct sv_melp_path *paths, int stage, int stages)
{
	struct sv_melp_matrix curvatures[SV_MELP_FIRST_STAGE_SIZE] = { 0 };
	float moves[SV_MELP_FIRST_STAGE_SIZE][ORDER] = { 0 };
	int start = sv_melp_stage_start(stage);

	for (size_t n = 0; n < corpus->count; n++) {
		const struct example *example = &corpus->examples[n];
		const struct sv_melp_matrix *curvature = &example->analysis.fit.curvature;
		int index = paths[n].indices[stage];
		float miss[ORDER];

		lsf_miss(miss, books, example, &paths[n], stages);
		for (int i = 0; i < ORDER; i++) {
			moves[index][i] += example->weight * sv_dot(curvature->at[i], miss, ORDER);
			for (int j = 0; j < ORDER; j++)
				curvatures[index].at[i][j] += example->weight * curvature->at[i][j];
		}
	}
	for (int index = 0; start + index < sv_melp_stage_start(stage + 1); index++) {
		int16_t *row = books->lsf[start + index];

		if (curvatures[index].at[0][0] == 0)
			continue;
		sv_melp_matrix_solve(&curvatures[index], moves[index]);
		for (int i = 0; i < ORDER; i++)
			row[i] = (int16_t)(row[i] + lrintf(moves[index][i]));
	}
}

static void refine_stages(struct sv_melp_codebooks *books, const struct corpus *corpus,
                          struct sv_melp_path *paths, int stages, int width, int rounds)
{
	double error = 0;

	for (int round = 0; round < rounds; round++) {
		error = assign_paths(books, corpus, paths, stages, width);
		for (int stage = 0; stage < stages; stage++)
			centre_stage(books, corpus, paths, stage, stages);
	}
	fprintf(stderr, "LSFs, %d stages, %d paths: error %.5f\n", stages, width, error);
}

bool cluster_lsf(struct sv_melp_codebooks *books, struct corpus *corpus, struct sv_error *err)
{
	struct sv_melp_path *paths = calloc(corpus->count, sizeof(*paths));

	if (!paths)
		return sv_fail_memory(err);
	for (int stage = 0; stage < SV_MELP_STAGES; stage++) {
		seed_stage(books, corpus, paths, stage);
		refine_stages(books, corpus, paths, stage + 1, EARLY_WIDTH, STAGE_ROUNDS);
	}
	refine_stages(books, corpus, paths, SV_MELP_STAGES, FINAL_WIDTH, FINAL_ROUNDS);
	free(paths);
	return true;
}

/* A voiced example, with the loudness that its quantised envelope gives the lines. */
struct voiced {
	const struct example *example;
	float loudness[SV_MELP_LINES_MAX];
};

static size_t gather_voiced(struct voiced *voiced, const struct sv_melp_codebooks *books,
                            const struct corpus *corpus)
{
	size_t count = 0;

	sv_melp_search_init(&search, books);
	for (size_t n = 0; n < corpus->count; n++) {
		const struct sv_melp_analysis *analysis = &corpus->examples[n].analysis;
		struct sv_melp_fields fields = { .voiced = false };

		if (!analysis->model.voiced[0] || analysis->target.lines.count < SV_MELP_MAGNITUDES)
			continue;
		sv_melp_search_spectrum(&search, &fields, voiced[count].loudness, &analysis->fit,
		                        &analysis->target);
		voiced[count++].example = &corpus->examples[n];
	}
	return count;
}

static int16_t magnitude_level(double factor)
{
	long level = lrint(factor * SV_MELP_MAGNITUDE_ONE);

	return (int16_t)SV_CLAMP(level, MAGNITUDE_MIN, MAGNITUDE_MAX);
}

static void seed_magnitudes(int16_t row[static SV_MELP_MAGNITUDES], const struct voiced *voiced)
{
	const float *wanted = voiced->example->analysis.target.loudness;

	for (int k = 0; k < SV_MELP_MAGNITUDES; k++)
		row[k] = magnitude_level(sqrtf(wanted[k] / voiced->loudness[k]));
}

/* One round. Returns the mean error before it. */
static double refine_magnitudes(struct sv_melp_codebooks *books, const struct voiced *voiced,
                                size_t count)
{
	double matches[SV_MELP_MAGNITUDE_ROWS][SV_MELP_MAGNITUDES] = { 0 }, error = 0, weight = 0;
	double energies[SV_MELP_MAGNITUDE_ROWS][SV_MELP_MAGNITUDES] = { 0 };

	sv_melp_search_init(&search, books);
	for (size_t n = 0; n < count; n++) {
		const struct example *example = voiced[n].example;
		const struct sv_melp_target *target = &example->analysis.target;
		int row = sv_melp_search_magnitudes(&search, voiced[n].loudness, target);
		float loudness[SV_MELP_LINES_MAX];

		memcpy(loudness, voiced[n].loudness, sizeof(loudness));
		for (int k = 0; k < SV_MELP_MAGNITUDES; k++)
			loudness[k] *= search.magnitudes[k][row];
		error += example->weight * sv_melp_fit_scale(loudness, target);
		weight += example->weight;
		for (int k = 0; k < SV_MELP_MAGNITUDES; k++) {
			float plain = loudness[k] / search.magnitudes[k][row];

			matches[row][k] +=
				example->weight * target->weight[k] * plain * target->loudness[k];
			energies[row][k] += example->weight * target->weight[k] * plain * plain;
		}
	}
	for (int row = 0; row < SV_MELP_MAGNITUDE_ROWS; row++)
		for (int k = 0; k < SV_MELP_MAGNITUDES; k++)
			if (energies[row][k] > 0)
				books->magnitudes[row][k] =
					magnitude_level(matches[row][k] / energies[row][k]);
	return error / weight;
}

bool cluster_magnitudes(struct sv_melp_codebooks *books, struct corpus *corpus,
                        struct sv_error *err)
{
	struct voiced *voiced = calloc(corpus->count, sizeof(*voiced));
	double error = 0;

	if (!voiced)
		return sv_fail_memory(err);

	size_t count = gather_voiced(voiced, books, corpus);

	if (count == 0) {
		free(voiced);
		return sv_fail(err, SV_EXIT_FAILURE, "give recordings of speech",
		               "no frame is voiced");
	}
	for (int row = 0; row < SV_MELP_MAGNITUDE_ROWS; row++)
		seed_magnitudes(books->magnitudes[row],
		                &voiced[sv_dice_below(&corpus->dice, count)]);
	for (int round = 0; round < MAGNITUDE_ROUNDS; round++)
		error = refine_magnitudes(books, voiced, count);
	fprintf(stderr, "magnitudes, %zu voiced frames: error %.5f\n", count, error);
	free(voiced);
	return true;
}
