#include "frame/mixer.h"

#include <math.h>
#include <string.h>

/* Changes of gain in one sample. */
#define FADE_STEP (1.0F / 240)      /* 5 ms */
#define ATTACK_STEP (1.0F / 96)     /* 2 ms */
#define RELEASE_STEP (1.0F / 19200) /* 400 ms: slow enough not to follow a bass note's waves */

#define CEILING 0.999F

void sv_mixer_add(struct sv_mixer_input *input, float *mix, size_t count, unsigned channels)
{
	size_t i = 0, total = count * channels;

	while (i < total && input->gain != input->wanted_gain) {
		input->gain = SV_CLAMP(input->wanted_gain, input->gain - FADE_STEP,
		                       input->gain + FADE_STEP);
		for (size_t end = i + channels; i < end; i++)
			mix[i] += input->gain * input->sound[i];
	}
	for (float gain = input->gain; i < total; i++)
		mix[i] += gain * input->sound[i];
	input->queued -= count;
	memmove(input->sound, input->sound + total, input->queued * channels * sizeof *mix);
}

static float peak_of(const float *sound, size_t total)
{
	float peak = 0;

	for (size_t i = 0; i < total; i++)
		peak = SV_MAX(peak, fabsf(sound[i]));
	return peak;
}

/* The block in hand is the only look-ahead: working back from its end begins each cut before the
 * peak that needs it. */
void sv_limiter_run(struct sv_limiter *limiter, float *sound, size_t count, unsigned channels)
{
	float cuts[SV_BLOCK_MAX], later = 0;

	if (limiter->cut == 0 && peak_of(sound, count * channels) <= CEILING)
		return;
	for (size_t i = count; i--;) {
		float peak = peak_of(sound + i * channels, channels);

		later = cuts[i] = SV_MAX(1 - CEILING / SV_MAX(peak, CEILING), later - ATTACK_STEP);
	}
	for (size_t i = 0; i < count; i++) {
		limiter->cut = SV_MAX(cuts[i], limiter->cut - RELEASE_STEP);
		for (size_t channel = 0; channel < channels; channel++)
			sound[i * channels + channel] *= 1 - limiter->cut;
	}
}
