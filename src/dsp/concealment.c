#include "dsp/concealment.h"

#include <math.h>
#include <string.h>

#include "dsp/stretch.h"

#define SHARE 0.6F
#define LIKENESS_MIN 0.4F
#define DECAY_PER_FRAME 0.9F

enum {
	FADE_IN = 110, /* samples */
	FADE_OUT = 270,
};

static float energy(const float *sound, int count)
{
	float sum = 1e-12F;

	for (int i = 0; i < count; i++)
		sum += sound[i] * sound[i];
	return sum;
}

static void find_pitch(struct sv_concealment *sustain)
{
	const int count = SV_FRAME_SAMPLES - SV_PERIOD_MAX;
	const float *tail = sustain->last + SV_PERIOD_MAX;
	struct sv_splice splice = sv_splice_find(tail, -SV_PERIOD_MAX, -SV_PERIOD_MIN);
	float trend = sqrtf(energy(tail, count) / energy(tail + splice.offset, count));

	sustain->period = splice.likeness >= LIKENESS_MIN ? -splice.offset : 0;
	sustain->decay =
		SV_MIN(trend, 1) * powf(DECAY_PER_FRAME, (float)sustain->period / SV_FRAME_SAMPLES);
}

static float share_at(const struct sv_concealment *sustain, int i, bool is_missing)
{
	if (!is_missing)
		return SHARE * SV_MAX(1 - (float)i / FADE_OUT, 0);
	return sustain->was_missing ? SHARE : SHARE * SV_MIN((float)i / FADE_IN, 1);
}

void sv_concealment_run(struct sv_concealment *sustain, float frame[static SV_FRAME_SAMPLES],
                        bool is_missing)
{
	if (is_missing && !sustain->was_missing)
		find_pitch(sustain);
	if (sustain->period && (is_missing || sustain->was_missing))
		for (int i = 0; i < SV_FRAME_SAMPLES; i++) {
			int back = i - sustain->period;
			float earlier =
				back < 0 ? sustain->last[SV_FRAME_SAMPLES + back] : frame[back];

			/* Left to decay for ever, it would reach the slow denormals. */
			if (fabsf(earlier) > 1e-9F)
				frame[i] += share_at(sustain, i, is_missing) *
				            (earlier * sustain->decay - frame[i]);
		}
	memcpy(sustain->last, frame, sizeof sustain->last);
	sustain->was_missing = is_missing;
}
