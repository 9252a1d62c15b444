#include "frame/melp/spectrum.h"

#define WEIGHT_KNEE_HZ 1500.0f /* above it the ear's bands widen, so each hertz counts less */
#define WEIGHT_BASS_HZ 200.0f  /* below it the ear, and small loudspeakers, lose sensitivity */

enum {
	SIZE = SV_MELP_FFT_SIZE,
	BINS = SIZE / 2 + 1,
};

_Static_assert((int)SV_MELP_SPAN <= (int)SIZE, "a span must fit the transform");

void sv_melp_window(float windowed[static SV_MELP_SPAN], const float span[static SV_MELP_SPAN],
                    float length)
{
	enum {
		HALF = SV_MELP_SPAN / 2
	};
	double step = 2 * M_PI / length, twice_cosine = 2 * cos(step);
	double now = cos(step / 2), before = now;

	memset(windowed, 0, SV_MELP_SPAN * sizeof(*windowed));
	for (int n = 0; n < HALF && (float)(2 * n + 1) < length; n++) {
		double next = twice_cosine * now - before;
		float height = (float)(1 + now) / 2;

		windowed[HALF + n] = height * span[HALF + n];
		windowed[HALF - 1 - n] = height * span[HALF - 1 - n];
		before = now;
		now = next;
	}
}

/* Yields the power in all bins below each. */
static void cumulative_power(const struct sv_fft *fft, double below[static BINS + 1],
                             const float windowed[static SV_MELP_SPAN])
{
	float padded[SIZE] = { 0 };
	struct sv_spectrum spectrum;

	memcpy(padded, windowed, SV_MELP_SPAN * sizeof(*windowed));
	sv_fft_forward(fft, padded, &spectrum);
	below[0] = 0;
	for (size_t i = 0; i < BINS; i++)
		below[i + 1] = below[i] + sv_spectrum_power(&spectrum, i);
}

static double power_below(const double below[static BINS + 1], float frequency)
{
	float position = SV_MIN(frequency, SV_MELP_PI) * (SIZE / (2 * SV_MELP_PI)) + 0.5f;
	int bin = (int)position;

	return below[bin] + (position - (float)bin) * (below[bin + 1] - below[bin]);
}

static float importance(float hertz)
{
	float bass = WEIGHT_BASS_HZ * WEIGHT_BASS_HZ / (hertz * hertz);

	return 1 / ((1 + hertz / WEIGHT_KNEE_HZ) * (1 + bass * bass));
}

void sv_melp_target_measure(struct sv_melp_target *target, const struct sv_fft *fft,
                            const float windowed[static SV_MELP_SPAN], float pitch)
{
	double below[BINS + 1];
	float total = 0;

	cumulative_power(fft, below, windowed);
	sv_melp_lines_init(&target->lines, pitch);

	float reach = target->lines.spacing / 2;

	for (int k = 0; k < target->lines.count; k++) {
		float frequency = (float)(k + 1) * target->lines.spacing;
		double power = power_below(below, frequency + reach) -
		               power_below(below, frequency - reach);

		target->loudness[k] = sv_melp_loudness(fmaxf((float)power, 1));
		/* The same difference is more audible in a valley than on a peak. */
		target->weight[k] = importance(frequency / SV_MELP_HZ) / target->loudness[k];
		total += target->weight[k] * target->loudness[k] * target->loudness[k];
	}
	for (int k = 0; k < target->lines.count; k++)
		target->loudness[k] /= sqrtf(total);
}
