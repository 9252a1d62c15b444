#include "bench/babble.h"

#include <math.h>

#define FRAMES_PER_SOUND 7
#define POLE_RADIUS 0.993 /* a bandwidth near 100 Hz */

/* Formants in hertz: four vowels and a fricative. */
static const struct sound {
	double formants[SV_FORMANTS];
	bool voiced;
} sounds[] = {
	{ { 730, 1090, 2440 }, true }, { { 270, 2290, 3010 }, true },
	{ { 570, 840, 2410 }, true },  { { 2600, 3500, 5200 }, false },
	{ { 530, 1840, 2480 }, true },
};

static double excite(struct sv_babble *babble, bool voiced, double pitch)
{
	double noise = sv_prng_unit(&babble->prng) - 0.5;

	babble->phase += pitch / SV_SAMPLE_RATE;
	if (babble->phase < 1)
		return noise * (voiced ? 0.01 : 0.1);
	babble->phase -= 1;
	return voiced;
}

void sv_babble_next(struct sv_babble *babble, float sound[static SV_FRAME_SAMPLES])
{
	const struct sound *now = &sounds[babble->frame / FRAMES_PER_SOUND % SV_COUNT(sounds)];
	double pitch = 140 + 35 * sin(0.23 * babble->frame++);

	for (size_t t = 0; t < SV_FRAME_SAMPLES; t++) {
		double source = excite(babble, now->voiced, pitch), sum = 0;

		for (size_t i = 0; i < SV_FORMANTS; i++) {
			double *past = babble->memory[i];
			double angle = 2 * M_PI * now->formants[i] / SV_SAMPLE_RATE;
			double value = source + POLE_RADIUS * (2 * cos(angle) * past[0] -
			                                       POLE_RADIUS * past[1]);

			past[1] = past[0];
			past[0] = value;
			sum += value;
		}
		sound[t] = (float)(0.01 * sum);
	}
}
