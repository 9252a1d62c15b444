#include "babble.h"

#include <math.h>
#include <string.h>

#include "base/prng.h"

#define FORMANTS 4

static double between(struct sv_prng *prng, double low, double high)
{
	return low + (high - low) * sv_prng_unit(prng);
}

static void say_syllable(float *sound, size_t count, double pitch, struct sv_prng *prng)
{
	double pull[FORMANTS], ring[FORMANTS][2] = { { 0 } }, phase = 0, energy = 1e-9;
	double glide = between(prng, -0.25, 0.25), loudness = between(prng, 0.03, 0.12);
	const double damping = 0.99;

	pitch *= between(prng, 0.8, 1.2);
	for (int f = 0; f < FORMANTS; f++)
		pull[f] = 2 * damping *
		          cos(2 * M_PI * (1000 * f + between(prng, 250, 900)) / SV_SAMPLE_RATE);
	for (size_t i = 0; i < count; i++) {
		double along = (double)i / (double)count, push = between(prng, -0.02, 0.02),
		       sum = 0;

		phase += pitch * (1 + glide * along) / SV_SAMPLE_RATE;
		push += floor(phase);
		phase -= floor(phase);
		for (int f = 0; f < FORMANTS; f++) {
			double next = push + pull[f] * ring[f][0] - damping * damping * ring[f][1];

			ring[f][1] = ring[f][0];
			sum += ring[f][0] = next;
		}
		sound[i] = (float)(sum * 4 * along * (1 - along));
		energy += sound[i] * sound[i];
	}
	for (size_t i = 0; i < count; i++)
		sound[i] *= (float)(loudness / sqrt(energy / (double)count));
}

void babble(float *sound, size_t count, uint64_t seed)
{
	struct sv_prng prng = { seed };
	double pitch = between(&prng, 100, 220);

	memset(sound, 0, count * sizeof *sound);
	for (size_t done = 0, syllables = 1;; syllables++) {
		size_t length = (size_t)(between(&prng, 0.1, 0.3) * SV_SAMPLE_RATE);

		if (done + length > count)
			return;
		say_syllable(sound + done, length, pitch, &prng);
		done += length + (size_t)(between(&prng, 0.2, 1) * (syllables % 6 ? 0.05 : 0.5) *
		                          SV_SAMPLE_RATE);
	}
}

void add_hiss(float *sound, size_t count, float level, uint64_t seed)
{
	struct sv_prng prng = { seed };

	for (size_t i = 0; i < count; i++)
		sound[i] += level * (float)between(&prng, -sqrt(3), sqrt(3));
}

double level_db(const float *sound, const float *minus, double from, double to)
{
	size_t first = (size_t)(from * SV_SAMPLE_RATE), end = (size_t)(to * SV_SAMPLE_RATE);
	double energy = 0;

	for (size_t i = first; i < end; i++) {
		double sample = sound[i] - (minus ? minus[i] : 0);

		energy += sample * sample;
	}
	return 10 * log10(energy / (double)(end - first) + 1e-20);
}
