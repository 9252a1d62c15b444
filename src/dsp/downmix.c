#include "dsp/downmix.h"

#include <math.h>
#include <string.h>

#define BLOCK_FRAMES 256
#define MEMORY_SECONDS 1.0f
/* Spaced microphones disagree now and then; a channel is turned only when it plainly cancels. */
#define CANCELLING_CORRELATION (-0.5f)
/* Below this energy nothing is learnt, which also keeps denormal numbers out. */
#define SILENT 1e-12f

void sv_downmix_init(struct sv_downmix *mix, unsigned channels, unsigned rate)
{
	*mix = (struct sv_downmix){ .channels = channels, .rate = rate };
	for (unsigned c = 0; c < channels; c++)
		mix->weight[c] = 1 / (float)channels;
}

/* Each block's mean is taken out, so that a dead channel's DC offset does not pass for sound. */
static void observe(struct sv_downmix *mix, const float *in, size_t frames)
{
	unsigned channels = mix->channels;
	float keep = expf(-(float)frames / (MEMORY_SECONDS * (float)mix->rate));
	float mean[SV_DOWNMIX_CHANNELS_MAX] = { 0 };

	for (unsigned a = 0; a < channels; a++) {
		for (size_t i = 0; i < frames; i++)
			mean[a] += in[i * channels + a];
		mean[a] /= (float)frames;
		for (unsigned b = 0; b <= a; b++) {
			float sum = keep * mix->covariance[a][b];

			for (size_t i = 0; i < frames; i++)
				sum += (in[i * channels + a] - mean[a]) *
				       (in[i * channels + b] - mean[b]);
			mix->covariance[a][b] = fabsf(sum) < SILENT ? 0 : sum;
			mix->covariance[b][a] = mix->covariance[a][b];
		}
	}
}

static unsigned loudest_channel(const struct sv_downmix *mix)
{
	unsigned loudest = 0;

	for (unsigned c = 1; c < mix->channels; c++)
		if (mix->covariance[c][c] > mix->covariance[loudest][loudest])
			loudest = c;
	return loudest;
}

static float signed_covariance(const struct sv_downmix *mix, unsigned a, unsigned b)
{
	return mix->inverted[a] == mix->inverted[b] ? mix->covariance[a][b]
	                                            : -mix->covariance[a][b];
}

/* Leaves `weight` as it is while there is nothing to hear. */
static void choose_weights(struct sv_downmix *mix, float *weight)
{
	unsigned loudest = loudest_channel(mix);
	float level = sqrtf(mix->covariance[loudest][loudest]);
	float sum_energy = 0;

	if (level == 0)
		return;
	for (unsigned c = 0; c < mix->channels; c++)
		if (signed_covariance(mix, c, loudest) <
		    CANCELLING_CORRELATION * level * sqrtf(mix->covariance[c][c]))
			mix->inverted[c] = !mix->inverted[c];
	for (unsigned a = 0; a < mix->channels; a++)
		for (unsigned b = 0; b < mix->channels; b++)
			sum_energy += signed_covariance(mix, a, b);

	float gain = sum_energy > level * level ? level / sqrtf(sum_energy) : 1;
	for (unsigned c = 0; c < mix->channels; c++)
		weight[c] = mix->inverted[c] ? -gain : gain;
}

static void mix_block(struct sv_downmix *mix, float *mono, const float *in, size_t frames)
{
	unsigned channels = mix->channels;
	float target[SV_DOWNMIX_CHANNELS_MAX];

	memcpy(target, mix->weight, sizeof target);
	observe(mix, in, frames);
	choose_weights(mix, target);
	for (size_t i = 0; i < frames; i++) {
		float progress = mix->started ? (float)(i + 1) / (float)frames : 1;
		float sum = 0;

		for (unsigned c = 0; c < channels; c++)
			sum += in[i * channels + c] *
			       (mix->weight[c] + progress * (target[c] - mix->weight[c]));
		mono[i] = sum;
	}
	memcpy(mix->weight, target, sizeof target);
	mix->started = true;
}

void sv_downmix(struct sv_downmix *mix, float *mono, const float *interleaved, size_t frames)
{
	if (mix->channels == 1) {
		memmove(mono, interleaved, frames * sizeof *mono);
		return;
	}
	for (size_t done = 0; done < frames; done += BLOCK_FRAMES)
		mix_block(mix, mono + done, interleaved + done * mix->channels,
		          SV_MIN(frames - done, (size_t)BLOCK_FRAMES));
}
