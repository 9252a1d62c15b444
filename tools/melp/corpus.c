#include "corpus.h"

#include <sndfile.h>
#include <speex/speex_resampler.h>
#include <stdlib.h>

#define QUIETEST_DB 25.0f
#define LEVEL_DB_PER_DECADE 40.0f /* of weight: quiet frames count less, but do count */
#define TILT_MAX 0.7f
#define BUMP_MAX_DB 9.0f

enum {
	EXCERPT_FRAMES = 32,
	SETTLING_FRAMES = 2,
	EXCERPT = EXCERPT_FRAMES * SV_MELP_SAMPLES,
	SOURCE_MAX = 8 * EXCERPT,
	RESAMPLER_QUALITY = 4,
	BUMPS = 3,
	EXCERPTS_IN_VAIN_MAX = 1000,
};

static double uniform(struct sv_prng *prng, double low, double high)
{
	return low + (high - low) * sv_prng_unit(prng);
}

static bool read_excerpt(float sound[static EXCERPT], SNDFILE *file, const SF_INFO *info,
                         double speed, struct sv_prng *prng)
{
	static float source[SOURCE_MAX];
	spx_uint32_t rate = (spx_uint32_t)(info->samplerate * speed / 100) * 100;
	spx_uint32_t taken = SV_MIN(rate * EXCERPT / SV_MELP_RATE, SOURCE_MAX), made = EXCERPT;

	if (info->channels != 1 || info->frames <= taken)
		return false;
	sf_seek(file, (sf_count_t)sv_prng_below(prng, (size_t)(info->frames - taken)), SEEK_SET);
	if (sf_readf_float(file, source, taken) != taken)
		return false;

	SpeexResamplerState *resampler =
		speex_resampler_init(1, rate, SV_MELP_RATE, RESAMPLER_QUALITY, NULL);

	if (!resampler)
		return false;
	memset(sound, 0, EXCERPT * sizeof(*sound));
	speex_resampler_process_float(resampler, 0, source, &taken, sound, &made);
	speex_resampler_destroy(resampler);
	return true;
}

static void biquad(float sound[static EXCERPT], const double b[static 3], const double a[static 3])
{
	double first = 0, second = 0;

	for (int n = 0; n < EXCERPT; n++) {
		double state = (sound[n] - a[1] * first - a[2] * second) / a[0];

		sound[n] = (float)(b[0] * state + b[1] * first + b[2] * second);
		second = first;
		first = state;
	}
}

static void tilt(float sound[static EXCERPT], double amount)
{
	const double flat[3] = { 1 }, sloped[3] = { 1, -fabs(amount) };

	biquad(sound, amount > 0 ? sloped : flat, amount > 0 ? flat : sloped);
}

static void bump(float sound[static EXCERPT], double hertz, double decibels)
{
	double angle = hertz * SV_MELP_HZ, width = sin(angle) / 2, height = pow(10, decibels / 40);

	biquad(sound, (double[]){ 1 + width * height, -2 * cos(angle), 1 - width * height },
	       (double[]){ 1 + width / height, -2 * cos(angle), 1 - width / height });
}

/* `zero` is 1 for a high-pass and -1 for a low-pass. */
static void cut(float sound[static EXCERPT], double hertz, double zero)
{
	double angle = hertz * SV_MELP_HZ, width = sin(angle) * M_SQRT1_2;
	double gain = (1 + zero * cos(angle)) / 2;

	biquad(sound, (double[]){ gain, -2 * zero * gain, gain },
	       (double[]){ 1 + width, -2 * cos(angle), 1 - width });
}

static void disguise(float sound[static EXCERPT], struct sv_prng *prng)
{
	double hiss = pow(10, uniform(prng, -90, -45) / 20);

	for (int n = 0; n < EXCERPT; n++)
		sound[n] += (float)uniform(prng, -hiss, hiss);
	tilt(sound, uniform(prng, -TILT_MAX / 2, TILT_MAX));
	for (int i = 0; i < BUMPS; i++) {
		double hertz = 150 * pow(25, sv_prng_unit(prng));

		bump(sound, hertz, uniform(prng, -BUMP_MAX_DB, BUMP_MAX_DB));
	}
	if (sv_prng_below(prng, 2) == 0)
		cut(sound, uniform(prng, 80, 400), 1);
	if (sv_prng_below(prng, 4) == 0)
		cut(sound, uniform(prng, 2800, 3700), -1);
	/* Leaves room, so that the analysis does not clip. */
	for (int n = 0; n < EXCERPT; n++)
		sound[n] /= 2;
}

static void analyse_excerpt(struct corpus *corpus, const float sound[static EXCERPT], size_t end)
{
	static struct sv_melp_analyser analyser;

	sv_melp_analyser_init(&analyser);
	for (int frame = 0; frame < EXCERPT_FRAMES && corpus->count < end; frame++) {
		struct example *example = &corpus->examples[corpus->count];

		sv_melp_analyse(&analyser, &example->analysis, sound + frame * SV_MELP_SAMPLES);

		float level = example->analysis.model.gain - QUIETEST_DB;

		example->weight = powf(10, level / LEVEL_DB_PER_DECADE);
		if (frame >= SETTLING_FRAMES && level > 0)
			corpus->count++;
	}
}

bool corpus_add(struct corpus *corpus, const char *path, size_t count, double slowest,
                double fastest, struct sv_error *err)
{
	const char *remedy = "give a mono recording of speech, a minute or longer";
	size_t end = corpus->count + count;
	struct example *examples = reallocarray(corpus->examples, end, sizeof(*examples));

	if (!examples)
		return sv_fail_memory(err);
	corpus->examples = examples;

	SF_INFO info = { 0 };
	SNDFILE *file = sf_open(path, SFM_READ, &info);

	if (!file)
		return sv_fail(err, SV_EXIT_FAILURE, remedy, "cannot read %s: %s", path,
		               sf_strerror(NULL));
	for (int in_vain = 0; corpus->count < end && in_vain < EXCERPTS_IN_VAIN_MAX;) {
		size_t before = corpus->count;
		double speed = uniform(&corpus->prng, slowest, fastest);
		float sound[EXCERPT];

		if (!read_excerpt(sound, file, &info, speed, &corpus->prng))
			break;
		disguise(sound, &corpus->prng);
		analyse_excerpt(corpus, sound, end);
		in_vain = corpus->count == before ? in_vain + 1 : 0;
	}
	sf_close(file);
	return corpus->count == end ||
	       sv_fail(err, SV_EXIT_FAILURE, remedy, "found no usable speech in %s", path);
}
