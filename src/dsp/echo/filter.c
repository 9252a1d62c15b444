#include "dsp/echo/filter.h"

#include <math.h>
#include <string.h>

/* A room's sound dies away: the share of power expected in each partition after the last. */
#define DECAY 0.5F

/* The share of a step's information that is new, since the windows overlap. */
#define NOVELTY 0.5F

/* Cutting a step to length mixes neighbouring bins. Learning diverges, slowly, if they are treated
 * too differently, so every bin is given this share of the mean error, and doubt is blurred. */
#define LEAKAGE 0.03F
#define BLUR 0.2F

/* An estimate must stand out in about this many bins before its volume is doubted. */
#define LOUDER_DAMPING 300

#define STEP_MAX 3.0F
#define NOISE_MIN 1e-9F
#define DOUBT_MIN 1e-14F

/* Neighbouring bins are taken to have paths of like strength. */
#define GROUP 32
#define GROUPS (SV_BLOCK_BINS / GROUP)
#define SPEECH_GROUPS 10 /* to 3.75 kHz */
#define SPEECH_SHARE 0.1F
#define SHRINK_RATE 0.05F
#define CARRY 0.2F /* of a partition's strength, to the next */

struct innovation {
	struct sv_spectrum error;
	float noise[SV_BLOCK_BINS];  /* the power that no filter could remove */
	float weight[SV_BLOCK_BINS]; /* 1 / the power that the error is expected to have */
};

static const struct sv_excitation_block *block_of(const struct sv_excitation *excitation,
                                                  size_t partition)
{
	return &excitation->blocks[(excitation->newest + partition) % SV_PARTITIONS];
}

static void smooth_power(const struct sv_spectrum *spectrum, float *restrict power)
{
	power[0] = sv_spectrum_power(spectrum, 0);
	for (size_t bin = 1; bin < SV_BLOCK_BINS; bin++)
		power[bin] =
			(sv_spectrum_power(spectrum, bin - 1) + sv_spectrum_power(spectrum, bin) +
		         sv_spectrum_power(spectrum, bin + 1)) /
			3;
}

void sv_excitation_add(struct sv_excitation *excitation, struct sv_block_tools *tools,
                       const float played[static SV_BLOCK])
{
	excitation->newest = (excitation->newest + SV_PARTITIONS - 1) % SV_PARTITIONS;

	struct sv_excitation_block *block = &excitation->blocks[excitation->newest];

	sv_block_analyse(tools, played, SV_FRAME_SAMPLES / 2, &block->spectrum);
	smooth_power(&block->spectrum, block->power);
	sv_fft_forward(&tools->fft, played, &block->spectrum);
}

void sv_filter_reset(struct sv_filter *filter, float gain)
{
	float doubt = gain * gain;

	memset(filter->weights, 0, sizeof filter->weights);
	for (size_t partition = 0; partition < SV_PARTITIONS; partition++) {
		for (size_t bin = 0; bin < SV_BLOCK_BINS; bin++)
			filter->doubt[partition][bin] = doubt;
		doubt *= DECAY;
	}
}

void sv_filter_predict(const struct sv_filter *filter, const struct sv_excitation *excitation,
                       struct sv_block_tools *tools, float echo[static SV_BLOCK])
{
	struct sv_spectrum sum = { 0 };

	for (size_t partition = 0; partition < SV_PARTITIONS; partition++) {
		const struct sv_spectrum *played = &block_of(excitation, partition)->spectrum;
		const struct sv_spectrum *path = &filter->weights[partition];

		for (size_t bin = 0; bin < SV_BLOCK_BINS; bin++) {
			sum.re[bin] +=
				played->re[bin] * path->re[bin] - played->im[bin] * path->im[bin];
			sum.im[bin] +=
				played->re[bin] * path->im[bin] + played->im[bin] * path->re[bin];
		}
	}
	sv_fft_inverse(&tools->fft, &sum, echo);
}

static void weigh_error(const struct sv_filter *filter, const struct sv_excitation *excitation,
                        struct innovation *restrict innovation)
{
	float least = NOISE_MIN;

	smooth_power(&innovation->error, innovation->noise);
	for (size_t bin = 0; bin < SV_BLOCK_BINS; bin++)
		least += innovation->noise[bin] * (LEAKAGE / SV_BLOCK * 2);
	for (size_t bin = 0; bin < SV_BLOCK_BINS; bin++) {
		innovation->noise[bin] += least;
		innovation->weight[bin] = innovation->noise[bin];
	}
	for (size_t partition = 0; partition < SV_PARTITIONS; partition++) {
		const float *power = block_of(excitation, partition)->power;

		for (size_t bin = 0; bin < SV_BLOCK_BINS; bin++)
			innovation->weight[bin] += filter->doubt[partition][bin] * power[bin];
	}
	for (size_t bin = 0; bin < SV_BLOCK_BINS; bin++)
		innovation->weight[bin] = 1 / innovation->weight[bin];
}

/* A change of volume leaves an error that is in phase with the estimate, and a small shift in time
 * one that is its derivative. */
static struct sv_mismatch measure_mismatch(struct sv_block_tools *tools, const float *echo,
                                           const struct innovation *innovation)
{
	const struct sv_spectrum *error = &innovation->error;
	struct sv_spectrum estimate;
	double along = 0, size = LOUDER_DAMPING, across = 0, certainty = 1e-9;

	sv_block_analyse(tools, echo, 0, &estimate);
	for (size_t bin = 1; bin < SV_BLOCK_BINS / 3; bin++) {
		double angle = M_PI * (double)bin / (SV_BLOCK / 2.0),
		       weight = innovation->weight[bin];
		double re = estimate.re[bin], im = estimate.im[bin];

		along += weight * (re * error->re[bin] + im * error->im[bin]);
		size += weight * (re * re + im * im);
		across += angle * weight * (re * error->im[bin] - im * error->re[bin]);
		certainty += angle * angle * weight * (re * re + im * im);
	}
	return (struct sv_mismatch){ across / certainty, certainty, (float)(along / size) };
}

/* The weighted error, passed back through the window. */
static void find_pull(struct sv_block_tools *tools, const struct innovation *innovation,
                      struct sv_spectrum *restrict pull)
{
	float samples[SV_BLOCK];

	*pull = (struct sv_spectrum){ 0 };
	for (size_t bin = 0; bin < SV_BLOCK_BINS; bin++) {
		pull->re[bin] = innovation->error.re[bin] * innovation->weight[bin];
		pull->im[bin] = innovation->error.im[bin] * innovation->weight[bin];
	}
	sv_fft_inverse(&tools->fft, pull, samples);
	sv_block_analyse(tools, samples, 0, pull);
}

/* One partition's step, cut to a frame of taps. Returns its product with the gradient. */
static float find_step(struct sv_block_tools *tools, const struct sv_spectrum *played,
                       const float *doubt, const struct sv_spectrum *pull,
                       struct sv_spectrum *restrict step)
{
	struct sv_spectrum gradient;
	float taps[SV_BLOCK];
	sv_lanes sum = { 0 };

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
	for (size_t i = SV_FRAME_SAMPLES; i < SV_BLOCK; i++)
		taps[i] = 0;
	sv_fft_forward(&tools->fft, taps, step);
	for (size_t bin = 0; bin < SV_BLOCK_BINS; bin += SV_LANES)
		sum += *(sv_lanes *)&gradient.re[bin] * *(sv_lanes *)&step->re[bin] +
		       *(sv_lanes *)&gradient.im[bin] * *(sv_lanes *)&step->im[bin];
	return sum[0] + sum[1] + sum[2] + sum[3];
}

/* Treating bins as independent gives only a direction. This is the best distance along it. */
static float step_length(const struct sv_block_tools *tools, const struct innovation *innovation,
                         float curvature)
{
	float scale = tools->window_energy / SV_FRAME_SAMPLES, slope = 0;

	curvature *= scale;
	for (size_t bin = 0; bin < SV_BLOCK_BINS; bin++) {
		float surprise =
			sv_spectrum_power(&innovation->error, bin) * innovation->weight[bin];

		slope += surprise;
		curvature += surprise * innovation->noise[bin] * innovation->weight[bin];
	}
	return curvature > 0 ? scale * SV_MIN(slope / curvature, STEP_MAX) : 0;
}

static void take_step(struct sv_spectrum *restrict path, float *restrict doubt,
                      const struct sv_spectrum *step, float length, const float *power,
                      const float *weight)
{
	for (size_t bin = 0; bin < SV_BLOCK_BINS; bin++) {
		path->re[bin] += length * step->re[bin];
		path->im[bin] += length * step->im[bin];
		doubt[bin] *= 1 - NOVELTY * doubt[bin] * power[bin] * weight[bin];
	}
}

/* The path's mean power around each group of bins, and a little of that of speech's bins for the
 * groups that nothing has been played in yet. */
static void measure_strength(const struct sv_spectrum *path, float strength[static GROUPS])
{
	float own[GROUPS], speech = 0;

	for (size_t group = 0; group < GROUPS; group++) {
		const sv_lanes *re = (const sv_lanes *)&path->re[group * GROUP];
		const sv_lanes *im = (const sv_lanes *)&path->im[group * GROUP];
		sv_lanes sum = { 0 };

		for (size_t i = 0; i < GROUP / SV_LANES; i++)
			sum += re[i] * re[i] + im[i] * im[i];
		own[group] = (sum[0] + sum[1] + sum[2] + sum[3]) / GROUP;
		speech += group < SPEECH_GROUPS ? own[group] / SPEECH_GROUPS : 0;
	}
	for (size_t group = 0; group < GROUPS; group++)
		strength[group] =
			DOUBT_MIN + speech * SPEECH_SHARE + own[group] / 2 +
			(own[group ? group - 1 : 0] + own[SV_MIN(group + 1, GROUPS - 1)]) / 4;
}

/* A weight is unlikely to be wrong by more than its neighbours are large. Finding the empty
 * partitions in this way leaves all the evidence to the rest. */
static void shrink_doubt(const struct sv_spectrum *path, float *restrict doubt)
{
	float strength[GROUPS];

	measure_strength(path, strength);
	for (size_t group = 0; group < GROUPS; group++, doubt += GROUP)
		for (size_t i = 0; i < GROUP; i++) {
			float shrunk = doubt[i] + SHRINK_RATE * (2 * strength[group] - doubt[i]);

			doubt[i] = SV_MIN(doubt[i], shrunk);
		}
}

static void blur_doubt(float *restrict doubt)
{
	float before[SV_BLOCK_BINS + 2];

	memcpy(before + 1, doubt, SV_BLOCK_BINS * sizeof *doubt);
	before[0] = before[1];
	before[SV_BLOCK_BINS + 1] = before[SV_BLOCK_BINS];
	for (size_t bin = 0; bin < SV_BLOCK_BINS; bin++)
		doubt[bin] += BLUR * (before[bin] + before[bin + 2] - 2 * doubt[bin]);
}

struct sv_mismatch sv_filter_learn(struct sv_filter *filter, const struct sv_excitation *excitation,
                                   struct sv_block_tools *tools, const float heard[static SV_BLOCK],
                                   const float echo[static SV_BLOCK])
{
	struct innovation innovation;
	struct sv_spectrum pull, *steps = filter->steps;
	float error[SV_BLOCK], curvature = 0;

	for (size_t i = 0; i < SV_BLOCK; i++)
		error[i] = heard[i] - echo[i];
	sv_block_analyse(tools, error, 0, &innovation.error);
	weigh_error(filter, excitation, &innovation);
	find_pull(tools, &innovation, &pull);
	for (size_t i = 0; i < SV_PARTITIONS; i++)
		curvature += find_step(tools, &block_of(excitation, i)->spectrum, filter->doubt[i],
		                       &pull, &steps[i]);

	float length = step_length(tools, &innovation, curvature);

	for (size_t i = 0; i < SV_PARTITIONS; i++) {
		take_step(&filter->weights[i], filter->doubt[i], &steps[i], length,
		          block_of(excitation, i)->power, innovation.weight);
		blur_doubt(filter->doubt[i]);
		shrink_doubt(&filter->weights[i], filter->doubt[i]);
	}
	return measure_mismatch(tools, echo, &innovation);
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
	float carried[GROUPS] = { 0 }; /* a new reflection may come where there was none */

	for (size_t partition = 0; partition < SV_PARTITIONS; partition++) {
		float strength[GROUPS], *doubt = filter->doubt[partition];

		measure_strength(&filter->weights[partition], strength);
		for (size_t group = 0; group < GROUPS; group++, doubt += GROUP) {
			float power = SV_MAX(strength[group], carried[group]);

			for (size_t i = 0; i < GROUP; i++)
				doubt[i] += share * power;
			carried[group] = power * CARRY;
		}
	}
}
