#include "dsp/echo/filter.h"

#include <math.h>
#include <string.h>

#include "dsp/vector.h"

/* A room's sound dies away: the share of power expected in each partition after the last. */
#define DECAY 0.82F
#define FIRST_DECAY 0.3F /* after the direct sound */

/* The share of a step's information that is new, since the windows overlap. */
#define NOVELTY 0.75F

/* Cutting a step to length mixes neighbouring bins. Learning diverges, slowly, if they are treated
 * too differently, so every bin is given this share of the mean error, and doubt is blurred. */
#define LEAKAGE 0.007F
#define BLUR 0.2F

/* An estimate must stand out in about this many bins before its volume is doubted. */
#define LOUDER_DAMPING 300
#define MISMATCH_BINS (SV_BLOCK_BINS * 2 / 3) /* to 8 kHz */

#define STEP_MAX 3.0F
#define NOISE_MIN 1e-9F
#define DOUBT_MIN 1e-14F

#define SPEECH_GROUPS 10 /* to 3.75 kHz */
#define SPEECH_SHARE 0.1F
#define SHRINK_RATE 0.04F
#define STRENGTHS 1.5F /* to which doubt shrinks */
#define CARRY 0.5F     /* of a partition's strength, to the next */

static const struct sv_excitation_block *block_of(const struct sv_excitation *excitation,
                                                  size_t partition)
{
	return &excitation->blocks[(excitation->newest + partition) % SV_PARTITIONS];
}

SV_WIDE static void smooth_power(const struct sv_spectrum *spectrum, float *restrict power)
{
	power[0] = sv_spectrum_power(spectrum, 0);
	SV_SIMD
	for (size_t bin = 1; bin < SV_BLOCK_BINS; bin++)
		power[bin] =
			(sv_spectrum_power(spectrum, bin - 1) + sv_spectrum_power(spectrum, bin) +
		         sv_spectrum_power(spectrum, bin + 1)) /
			3;
}

void sv_excitation_add(struct sv_excitation *excitation, const struct sv_block_tools *tools,
                       const float played[static SV_BLOCK])
{
	excitation->newest = (excitation->newest + SV_PARTITIONS - 1) % SV_PARTITIONS;

	struct sv_excitation_block *block = &excitation->blocks[excitation->newest];

	sv_block_analyse(tools, played, SV_HALF_FRAME / 2, &block->spectrum);
	smooth_power(&block->spectrum, block->power);
	sv_fft_forward(&tools->fft, played, &block->spectrum);
}

void sv_filter_reset(struct sv_filter *filter, float gain)
{
	float doubt = gain * gain;

	memset(filter, 0, sizeof *filter);
	for (size_t partition = 0; partition < SV_PARTITIONS; partition++) {
		SV_SIMD
		for (size_t bin = 0; bin < SV_BLOCK_BINS; bin++)
			filter->doubt[partition][bin] = doubt;
		doubt *= partition ? DECAY : FIRST_DECAY;
	}
}

void sv_filter_predict(const struct sv_filter *filter, const struct sv_excitation *excitation,
                       const struct sv_block_tools *tools, float echo[static SV_BLOCK])
{
	struct sv_spectrum sum = { 0 };

	for (size_t i = 0; i < SV_PARTITIONS; i++)
		sv_block_add_product(&sum, &block_of(excitation, i)->spectrum, &filter->weights[i]);
	sv_fft_inverse(&tools->fft, &sum, echo);
}

SV_WIDE static void weigh_error(const struct sv_filter *filter,
                                const struct sv_excitation *excitation,
                                struct sv_innovation *restrict innovation)
{
	float least = NOISE_MIN;

	smooth_power(&innovation->error, innovation->noise);
	SV_SIMD_SUM(least)
	for (size_t bin = 0; bin < SV_BLOCK_BINS; bin++)
		least += innovation->noise[bin] * (LEAKAGE / SV_BLOCK * 2);
	SV_SIMD
	for (size_t bin = 0; bin < SV_BLOCK_BINS; bin++) {
		innovation->noise[bin] += least;
		innovation->weight[bin] = innovation->noise[bin];
	}
	for (size_t partition = 0; partition < SV_PARTITIONS; partition++) {
		const float *power = block_of(excitation, partition)->power;

		SV_SIMD
		for (size_t bin = 0; bin < SV_BLOCK_BINS; bin++)
			innovation->weight[bin] += filter->doubt[partition][bin] * power[bin];
	}
	SV_SIMD
	for (size_t bin = 0; bin < SV_BLOCK_BINS; bin++)
		innovation->weight[bin] = 1 / innovation->weight[bin];
}

/* A change of volume leaves an error that is in phase with the estimate, and a small shift in time
 * one that is its derivative. */
SV_WIDE static struct sv_mismatch measure_mismatch(const struct sv_block_tools *tools,
                                                   const float *echo,
                                                   const struct sv_innovation *innovation)
{
	const struct sv_spectrum *error = &innovation->error;
	struct sv_spectrum estimate;
	float along = 0, size = LOUDER_DAMPING, across = 0, certainty = 1e-9F;

	sv_block_analyse(tools, echo, 0, &estimate);
	SV_SIMD_SUM(along, size, across, certainty)
	for (int bin = 1; bin < MISMATCH_BINS; bin++) {
		float angle =
			(float)(M_PI / SV_BLOCK) * (float)bin; /* in a sample of the full rate */
		float weight = innovation->weight[bin];
		float re = estimate.re[bin], im = estimate.im[bin];

		along += weight * (re * error->re[bin] + im * error->im[bin]);
		size += weight * (re * re + im * im);
		across += angle * weight * (re * error->im[bin] - im * error->re[bin]);
		certainty += angle * angle * weight * (re * re + im * im);
	}
	return (struct sv_mismatch){ across / certainty, certainty, along / size };
}

static void find_pull(const struct sv_block_tools *tools, struct sv_innovation *innovation)
{
	struct sv_spectrum *pull = &innovation->pull;
	float samples[SV_BLOCK];

	pull->re[SV_BLOCK_BINS] = pull->im[SV_BLOCK_BINS] = 0;
	SV_SIMD
	for (size_t bin = 0; bin < SV_BLOCK_BINS; bin++) {
		pull->re[bin] = innovation->error.re[bin] * innovation->weight[bin];
		pull->im[bin] = innovation->error.im[bin] * innovation->weight[bin];
	}
	sv_fft_inverse(&tools->fft, pull, samples);
	sv_block_analyse(tools, samples, 0, pull);
}

/* One partition's step, cut to a frame of taps. Returns its product with the gradient. */
SV_WIDE static float find_step(const struct sv_block_tools *tools, const struct sv_spectrum *played,
                               const float *doubt, const struct sv_spectrum *pull,
                               struct sv_spectrum *restrict step)
{
	struct sv_spectrum gradient;
	float taps[SV_BLOCK];

	SV_SIMD
	for (size_t bin = 0; bin < SV_BLOCK_BINS; bin++) {
		gradient.re[bin] =
			played->re[bin] * pull->re[bin] + played->im[bin] * pull->im[bin];
		gradient.im[bin] =
			played->re[bin] * pull->im[bin] - played->im[bin] * pull->re[bin];
		step->re[bin] = doubt[bin] * gradient.re[bin];
		step->im[bin] = doubt[bin] * gradient.im[bin];
	}
	step->re[SV_BLOCK_BINS] = step->im[SV_BLOCK_BINS] = 0;
	sv_fft_inverse(&tools->fft, step, taps);
	memset(taps + SV_HALF_FRAME, 0, (SV_BLOCK - SV_HALF_FRAME) * sizeof *taps);
	sv_fft_forward(&tools->fft, taps, step);
	return sv_block_dot(&gradient, step);
}

/* Treating bins as independent gives only a direction. This is the best distance along it. */
SV_WIDE static float step_length(const struct sv_block_tools *tools,
                                 const struct sv_innovation *innovation, float curvature)
{
	float scale = tools->window_energy / SV_HALF_FRAME, slope = 0;

	curvature *= scale;
	SV_SIMD_SUM(slope, curvature)
	for (size_t bin = 0; bin < SV_BLOCK_BINS; bin++) {
		float surprise =
			sv_spectrum_power(&innovation->error, bin) * innovation->weight[bin];

		slope += surprise;
		curvature += surprise * innovation->noise[bin] * innovation->weight[bin];
	}
	return curvature > 0 ? scale * SV_MIN(slope / curvature, STEP_MAX) : 0;
}

SV_WIDE static void take_step(struct sv_spectrum *restrict path, float *restrict doubt,
                              const struct sv_spectrum *step, float length, const float *power,
                              const float *weight)
{
	SV_SIMD
	for (size_t bin = 0; bin < SV_BLOCK_BINS; bin++) {
		path->re[bin] += length * step->re[bin];
		path->im[bin] += length * step->im[bin];
		doubt[bin] *= 1 - NOVELTY * doubt[bin] * power[bin] * weight[bin];
	}
}

/* The path's mean power around each group of bins, and a little of that of speech's bins for the
 * groups that nothing has been played in yet. */
SV_WIDE static void measure_strength(const struct sv_spectrum *path,
                                     float strength[static SV_GROUPS])
{
	float own[SV_GROUPS], speech = 0;

	for (size_t group = 0; group < SV_GROUPS; group++) {
		float sum = 0;

		SV_SIMD_SUM(sum)
		for (size_t i = 0; i < SV_GROUP_BINS; i++)
			sum += sv_spectrum_power(path, group * SV_GROUP_BINS + i);
		own[group] = sum / SV_GROUP_BINS;
		speech += group < SPEECH_GROUPS ? own[group] / SPEECH_GROUPS : 0;
	}
	for (size_t group = 0; group < SV_GROUPS; group++)
		strength[group] =
			DOUBT_MIN + speech * SPEECH_SHARE + own[group] / 2 +
			(own[group ? group - 1 : 0] + own[SV_MIN(group + 1, SV_GROUPS - 1)]) / 4;
}

/* A weight is unlikely to be wrong by more than its neighbours are large. Finding the empty
 * partitions in this way leaves all the evidence to the rest. */
SV_WIDE static void shrink_doubt(const float *strength, const float *strength_before,
                                 float *restrict doubt)
{
	for (size_t group = 0; group < SV_GROUPS; group++, doubt += SV_GROUP_BINS) {
		float most = STRENGTHS * SV_MAX(strength[group], CARRY * strength_before[group]);

		SV_SIMD
		for (size_t i = 0; i < SV_GROUP_BINS; i++) {
			float shrunk = doubt[i] + SHRINK_RATE * (most - doubt[i]);

			doubt[i] = SV_MIN(doubt[i], shrunk);
		}
	}
}

SV_WIDE static void blur_doubt(float *restrict doubt)
{
	float before[SV_BLOCK_BINS + 2];

	memcpy(before + 1, doubt, SV_BLOCK_BINS * sizeof *doubt);
	before[0] = before[1];
	before[SV_BLOCK_BINS + 1] = before[SV_BLOCK_BINS];
	SV_SIMD
	for (size_t bin = 0; bin < SV_BLOCK_BINS; bin++)
		doubt[bin] += BLUR * (before[bin] + before[bin + 2] - 2 * doubt[bin]);
}

void sv_filter_learn(struct sv_filter *filter, struct sv_excitation *excitation,
                     const struct sv_block_tools *tools, const float heard[static SV_BLOCK],
                     const float echo[static SV_BLOCK], struct sv_innovation *innovation)
{
	struct sv_spectrum *steps = excitation->steps;
	float error[SV_BLOCK], curvature = 0;

	for (size_t i = 0; i < SV_BLOCK; i++)
		error[i] = heard[i] - echo[i];
	sv_block_analyse(tools, error, 0, &innovation->error);
	weigh_error(filter, excitation, innovation);
	find_pull(tools, innovation);
	for (size_t i = 0; i < SV_PARTITIONS; i++)
		curvature += find_step(tools, &block_of(excitation, i)->spectrum, filter->doubt[i],
		                       &innovation->pull, &steps[i]);

	float length = step_length(tools, innovation, curvature);

	for (size_t i = 0; i < SV_PARTITIONS; i++) {
		take_step(&filter->weights[i], filter->doubt[i], &steps[i], length,
		          block_of(excitation, i)->power, innovation->weight);
		blur_doubt(filter->doubt[i]);
		measure_strength(&filter->weights[i], filter->strength[i]);
		shrink_doubt(filter->strength[i], filter->strength[i ? i - 1 : 0],
		             filter->doubt[i]);
	}
	innovation->mismatch = measure_mismatch(tools, echo, innovation);
}

void sv_filter_scale(struct sv_filter *filter, float gain)
{
	for (size_t partition = 0; partition < SV_PARTITIONS; partition++)
		for (size_t bin = 0; bin < SV_BLOCK_BINS; bin++) {
			filter->weights[partition].re[bin] *= gain;
			filter->weights[partition].im[bin] *= gain;
		}
}

void sv_filter_loosen(struct sv_filter *filter, float share)
{
	float carried[SV_GROUPS] = { 0 }; /* a new reflection may come where there was none */

	for (size_t partition = 0; partition < SV_PARTITIONS; partition++) {
		float *strength = filter->strength[partition], *doubt = filter->doubt[partition];

		for (size_t group = 0; group < SV_GROUPS; group++, doubt += SV_GROUP_BINS) {
			float power = SV_MAX(strength[group], carried[group]);

			SV_SIMD
			for (size_t i = 0; i < SV_GROUP_BINS; i++)
				doubt[i] += share * power;
			carried[group] = power * CARRY;
		}
	}
}
