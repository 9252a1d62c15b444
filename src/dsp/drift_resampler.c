#include "dsp/drift_resampler.h"

#include <math.h>
#include <string.h>

/* A sinc under a Blackman window. */
static double tap(double distance)
{
	double angle = M_PI * distance, edge = angle / SV_DRIFT_DELAY;

	if (fabs(distance) < 1e-9)
		return 1;
	return sin(angle) / angle * (0.42 + 0.5 * cos(edge) + 0.08 * cos(2 * edge));
}

void sv_drift_resampler_init(struct sv_drift_resampler *trim)
{
	*trim = (struct sv_drift_resampler){ 0 };
	for (int phase = 0; phase <= SV_DRIFT_PHASES; phase++)
		for (int i = 0; i < SV_DRIFT_TAPS; i++)
			trim->filters[phase][i] = (float)tap(i + 1 - SV_DRIFT_DELAY -
			                                     (double)phase / SV_DRIFT_PHASES);
}

static float interpolate(const struct sv_drift_resampler *trim)
{
	size_t step = (size_t)(trim->position * SV_DRIFT_PHASES), phase = step % SV_DRIFT_PHASES;
	float between = (float)(trim->position * SV_DRIFT_PHASES - (double)step);
	const float *samples = trim->window + step / SV_DRIFT_PHASES + 1;
	const float *before = trim->filters[phase], *after = trim->filters[phase + 1];
	float sums[4] = { 0 }; /* separate, so that they can share a vector */

	for (size_t i = 0; i < SV_DRIFT_TAPS; i += 4)
		for (size_t k = 0; k < 4; k++)
			sums[k] += samples[i + k] *
			           (before[i + k] + between * (after[i + k] - before[i + k]));
	return sums[0] + sums[1] + sums[2] + sums[3];
}

size_t sv_drift_resampler_run(struct sv_drift_resampler *trim, const float *in, size_t count,
                              double haste, float *out)
{
	size_t written = 0;

	memcpy(trim->window + SV_DRIFT_TAPS, in, count * sizeof *in);
	while (trim->position < (double)count) {
		out[written++] = interpolate(trim);
		trim->position += 1 + haste;
	}
	trim->position -= (double)count;
	memmove(trim->window, trim->window + count, SV_DRIFT_TAPS * sizeof *in);
	return written;
}
