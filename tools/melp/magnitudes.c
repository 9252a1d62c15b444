#include "magnitudes.h"

#include <stdio.h>

#include "frame/melp/levels.h"
#include "frame/melp/search.h"

enum {
	MAGNITUDE_MIN = SV_MELP_MAGNITUDE_ONE / 5,
	MAGNITUDE_MAX = SV_MELP_MAGNITUDE_ONE * 3,
	SEED_SPREAD = SV_MELP_MAGNITUDE_ONE / 10,
	SEARCHES = 4, /* of both codebooks together, which is slow */
	ROUNDS_PER_SEARCH = 8,
};

/* For each magnitude, the two sums whose ratio is its best value. */
struct tally {
	double matches[SV_MELP_MAGNITUDE_ROWS][SV_MELP_MAGNITUDES];
	double energies[SV_MELP_MAGNITUDE_ROWS][SV_MELP_MAGNITUDES];
};

static void seed_magnitudes(struct sv_melp_codebooks *books, struct sv_prng *prng)
{
	for (int row = 0; row < SV_MELP_MAGNITUDE_ROWS; row++)
		for (int k = 0; k < SV_MELP_MAGNITUDES; k++)
			books->magnitudes[row][k] =
				(int16_t)(SV_MELP_MAGNITUDE_ONE - SEED_SPREAD +
			                  (int)sv_prng_below(prng, 2 * SEED_SPREAD + 1));
}

static int corrected_lines(const struct sv_melp_target *target)
{
	return SV_MIN(target->lines.count, SV_MELP_MAGNITUDES);
}

/* Finds the best magnitudes for a voiced example's path, and counts it towards their row. */
static void tally_example(struct tally *tally, const struct sv_melp_search *search,
                          const struct example *example)
{
	const struct sv_melp_target *target = &example->analysis.target;
	float lsf[SV_MELP_ORDER], loudness[SV_MELP_LINES_MAX];

	sv_melp_lsf_at(lsf, search->books, example->path);
	sv_melp_fit_render(loudness, &target->lines, lsf);

	int row = sv_melp_search_magnitudes(search, loudness, target);

	for (int k = 0; k < corrected_lines(target); k++)
		loudness[k] *= search->magnitudes[k][row];
	sv_melp_fit_scale(loudness, target);
	for (int k = 0; k < corrected_lines(target); k++) {
		float plain = loudness[k] / search->magnitudes[k][row];
		float pull = example->weight * target->weight[k] * plain;

		tally->matches[row][k] += pull * target->loudness[k];
		tally->energies[row][k] += pull * plain;
	}
}

static void centre_magnitudes(struct sv_melp_codebooks *books, const struct corpus *corpus)
{
	struct sv_melp_search search;
	struct tally tally = { 0 };

	sv_melp_search_init(&search, books);
	for (size_t n = 0; n < corpus->count; n++)
		if (corpus->examples[n].analysis.model.voiced[0])
			tally_example(&tally, &search, &corpus->examples[n]);
	for (int row = 0; row < SV_MELP_MAGNITUDE_ROWS; row++) {
		for (int k = 0; k < SV_MELP_MAGNITUDES; k++) {
			if (tally.energies[row][k] == 0)
				continue;

			long level = lrint(SV_MELP_MAGNITUDE_ONE * tally.matches[row][k] /
			                   tally.energies[row][k]);

			books->magnitudes[row][k] =
				(int16_t)SV_CLAMP(level, MAGNITUDE_MIN, MAGNITUDE_MAX);
		}
	}
}

/* Gives each example the path that the encoder would. Returns the mean error. */
static double encode_all(const struct sv_melp_codebooks *books, struct corpus *corpus)
{
	struct sv_melp_search search;
	double error = 0, weight = 0;

	sv_melp_search_init(&search, books);
	for (size_t n = 0; n < corpus->count; n++) {
		struct example *example = &corpus->examples[n];
		const struct sv_melp_analysis *analysis = &example->analysis;
		struct sv_melp_fields fields = { .voiced = analysis->model.voiced[0] };
		float loudness[SV_MELP_LINES_MAX];

		sv_melp_search_spectrum(&search, &fields, loudness, &analysis->fit,
		                        &analysis->target);
		memcpy(example->path, fields.lsf, sizeof(example->path));
		error += example->weight * sv_melp_fit_scale(loudness, &analysis->target);
		weight += example->weight;
	}
	return error / weight;
}

void magnitudes_train(struct sv_melp_codebooks *books, struct corpus *corpus)
{
	seed_magnitudes(books, &corpus->prng);
	for (int round = 0; round < (SEARCHES + 1) * ROUNDS_PER_SEARCH; round++) {
		if (round > 0 && round % ROUNDS_PER_SEARCH == 0)
			fprintf(stderr, "both codebooks: error %.5f\n", encode_all(books, corpus));
		centre_magnitudes(books, corpus);
	}
}
