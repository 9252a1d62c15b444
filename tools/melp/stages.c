#include "stages.h"

#include <stdio.h>

#include "frame/melp/search.h"

enum {
	ORDER = SV_MELP_ORDER,
	EARLY_WIDTH = 2, /* paths that the search keeps */
	EARLY_ROUNDS = 8,
	FINAL_WIDTH = 8,
	FINAL_ROUNDS = 16,
};

/* What the first `stages` rows of an example's path leave of its LSFs, in hertz. */
static void lsf_miss(float miss[static ORDER], const struct sv_melp_codebooks *books,
                     const struct example *example, int stages)
{
	for (int i = 0; i < ORDER; i++)
		miss[i] = example->analysis.fit.lsf[i] / SV_MELP_HZ;
	for (int stage = 0; stage < stages; stage++)
		for (int i = 0; i < ORDER; i++)
			miss[i] -= books->lsf[sv_melp_stage_start(stage) + example->path[stage]][i];
}

/* Starts a stage from what the earlier ones leave of random examples. */
static void seed_stage(struct sv_melp_codebooks *books, struct corpus *corpus, int stage)
{
	for (int row = sv_melp_stage_start(stage); row < sv_melp_stage_start(stage + 1); row++) {
		size_t pick = sv_prng_below(&corpus->prng, corpus->count);
		float miss[ORDER];

		lsf_miss(miss, books, &corpus->examples[pick], stage);
		for (int i = 0; i < ORDER; i++)
			books->lsf[row][i] = (int16_t)lrintf(stage ? miss[i] / 2 : miss[i]);
	}
}

/* Gives each example its best path. Returns the mean error. */
static double assign_paths(const struct sv_melp_codebooks *books, struct corpus *corpus, int stages,
                           int width)
{
	struct sv_melp_search search;
	double error = 0, weight = 0;

	sv_melp_search_init(&search, books);
	for (size_t n = 0; n < corpus->count; n++) {
		struct example *example = &corpus->examples[n];
		struct sv_melp_path found[SV_MELP_PATHS];

		sv_melp_search_lsf(&search, found, width, stages, &example->analysis.fit);
		memcpy(example->path, found[0].indices, sizeof(example->path));
		error += example->weight * found[0].error;
		weight += example->weight;
	}
	return error / weight;
}

/* Moves each row of a stage to where it best serves its examples, the other stages being fixed. */
static void centre_stage(struct sv_melp_codebooks *books, const struct corpus *corpus, int stage,
                         int stages)
{
	struct sv_melp_matrix curvatures[SV_MELP_FIRST_STAGE_SIZE] = { 0 };
	float moves[SV_MELP_FIRST_STAGE_SIZE][ORDER] = { 0 };
	int start = sv_melp_stage_start(stage);

	for (size_t n = 0; n < corpus->count; n++) {
		const struct example *example = &corpus->examples[n];
		const struct sv_melp_matrix *curvature = &example->analysis.fit.curvature;
		int index = example->path[stage];
		float miss[ORDER];

		lsf_miss(miss, books, example, stages);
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

static void refine(struct sv_melp_codebooks *books, struct corpus *corpus, int stages, int width,
                   int rounds)
{
	double error = 0;

	for (int round = 0; round < rounds; round++) {
		error = assign_paths(books, corpus, stages, width);
		for (int stage = 0; stage < stages; stage++)
			centre_stage(books, corpus, stage, stages);
	}
	fprintf(stderr, "LSFs, %d stages, %d paths: error %.5f\n", stages, width, error);
}

void stages_train(struct sv_melp_codebooks *books, struct corpus *corpus)
{
	for (int stage = 0; stage < SV_MELP_STAGES; stage++) {
		seed_stage(books, corpus, stage);
		refine(books, corpus, stage + 1, EARLY_WIDTH, EARLY_ROUNDS);
	}
	refine(books, corpus, SV_MELP_STAGES, FINAL_WIDTH, FINAL_ROUNDS);
}
