/* Trains MELP's codebooks and prints them as C. The same input gives the same output. train.sh
 * runs it on the project's speech. */
#include <stdio.h>
#include <stdlib.h>

#include "magnitudes.h"
#include "stages.h"

enum {
	WORDS_PER_VOICE = 4,
	FRAMES_MAX = 1000000, /* from one voice */
};

static const char usage[] =
	"melp_train FILE FRAMES SLOWEST FASTEST [FILE FRAMES ...] > codebooks.c";

static const char preamble[] =
	"/* Written by tools/melp/train.sh: do not edit.\n"
	" *\n"
	" * These are averages over speech by Carlo Flora and Maxim Topal (CC BY 3.0) and by "
	"Nickolay V.\n"
	" * Shmyrev. NOTICE has the credits and the terms. */\n"
	"#include \"frame/melp/codebooks.h\"\n"
	"\n"
	"const struct sv_melp_codebooks sv_melp_codebooks = {\n";

static bool parse(double *value, const char *word, double low, double high, struct sv_error *err)
{
	char *end;

	*value = strtod(word, &end);
	return (!*end && *value >= low && *value <= high) ||
	       sv_fail(err, SV_EXIT_USAGE, usage, "'%s' is not a number from %g to %g", word, low,
	               high);
}

static bool add_voice(struct corpus *corpus, char **words, struct sv_error *err)
{
	double frames, slowest, fastest;

	return parse(&frames, words[1], 1, FRAMES_MAX, err) &&
	       parse(&slowest, words[2], 0.5, 2, err) &&
	       parse(&fastest, words[3], slowest, 2, err) &&
	       corpus_add(corpus, words[0], (size_t)frames, slowest, fastest, err);
}

static void print_row(const int16_t *row, int count)
{
	for (int i = 0; i < count; i++)
		printf("%s%d", i ? ", " : "\t\t{ ", row[i]);
	printf(" },\n");
}

static bool print_books(const struct sv_melp_codebooks *books, struct sv_error *err)
{
	printf("%s\t.lsf = {\n", preamble);
	for (int row = 0; row < SV_MELP_LSF_ROWS; row++)
		print_row(books->lsf[row], SV_MELP_ORDER);
	printf("\t},\n\t.magnitudes = {\n");
	for (int row = 0; row < SV_MELP_MAGNITUDE_ROWS; row++)
		print_row(books->magnitudes[row], SV_MELP_MAGNITUDES);
	printf("\t},\n};\n");
	return fflush(stdout) == 0 ||
	       sv_fail(err, SV_EXIT_FAILURE, "check the disk", "cannot write the codebooks");
}

static bool train(struct corpus *corpus, int argc, char **argv, struct sv_error *err)
{
	static struct sv_melp_codebooks books;

	if (argc == 1 || argc % WORDS_PER_VOICE != 1)
		return sv_fail(err, SV_EXIT_USAGE, usage, "each voice takes four arguments");
	for (int i = 1; i < argc; i += WORDS_PER_VOICE)
		if (!add_voice(corpus, argv + i, err))
			return false;
	stages_train(&books, corpus);
	magnitudes_train(&books, corpus);
	return print_books(&books, err);
}

int main(int argc, char **argv)
{
	struct corpus corpus = { 0 };
	struct sv_error err;
	bool trained = train(&corpus, argc, argv, &err);

	if (!trained)
		fprintf(stderr, "melp_train: %s\n%s\n", err.cause, err.remedy);
	free(corpus.examples);
	return trained ? SV_EXIT_OK : (int)err.status;
}
