#include "dsp/echo/suppressor.h"

#include <math.h>

/* The bands by which speech is judged: 140 Hz to 5 kHz. */
#define SPEECH_FIRST 2
#define SPEECH_END 35

#define RINGING_DECAY 0.6F /* a frame: 60 dB in 0.6 s */
#define TAIL_DECAY 0.7F
#define DISTORTION_SPREAD 0.005F /* of the whole echo, into each band */

#define LEAK_START 0.01F
#define LEAK_MIN 1e-5F
#define LEAK_USUAL 0.03F /* in a poor room */
#define LEAK_MAX 0.1F
#define LEAK_FALL 0.2F /* of the way, in decibels */
#define LEAK_RISE 1.2F
#define LEAK_RISE_UNDER_NEAR 1.02F

#define LIKENESS_RATE 0.35F
#define LIKENESS_MISTAKEN 0.2F
#define MISTAKEN_FRAMES 8
#define NEAR_FRAMES 16

#define GAIN_MIN 3e-4F
#define TINY 1e-16F

/* One frame's power in each band. */
struct powers {
	float left[SV_BANDS];
	float ringing[SV_BANDS];  /* the echo, with its reverberation and distortion */
	float unlearnt[SV_BANDS]; /* what the filter expects to have missed */
};

/* By how much to overstate the echo that is left. */
struct caution {
	float leaks, least_leak, unlearnt;
};

/* It takes more to begin to believe in the near end than to go on. */
static const struct caution to_begin_near = { 30, 0.03F, 4 };
static const struct caution to_keep_near = { 10, 0.003F, 4 };
#define EXCESS_TO_BEGIN 2.0F
#define EXCESS_TO_KEEP 0.5F
#define NOISE_PEAK 4 /* over its mean */

static const struct caution under_near = { 0.5F, 0, 0.2F };
static const struct caution far_alone = { 30, 0.1F, 16 };
static const struct caution when_mistaken = { 0, 10, 16 };

void sv_suppressor_init(struct sv_suppressor *suppressor)
{
	sv_bands_init(&suppressor->bands);
}

void sv_suppressor_reset(struct sv_suppressor *suppressor)
{
	for (size_t level = 0; level < SV_SUPPRESSOR_LEVELS; level++)
		suppressor->leak[level] = LEAK_START;
	suppressor->likeness = 0;
	suppressor->mistaken_frames = suppressor->near_frames = 0;
}

void sv_suppressor_distrust(struct sv_suppressor *suppressor)
{
	suppressor->mistaken_frames = MISTAKEN_FRAMES;
}

void sv_suppressor_play(struct sv_suppressor *suppressor,
                        const float played[static SV_FRAME_SAMPLES])
{
	sv_slide_in(suppressor->played, SV_BANDS_FFT, played);
	memmove(suppressor->played_power[1], suppressor->played_power[0],
	        SV_PARTITIONS * sizeof suppressor->played_power[0]);
	sv_bands_measure(&suppressor->bands, suppressor->played, suppressor->played_power[0]);
}

static float speech_sum(const float power[static SV_BANDS])
{
	float sum = 0;

	for (size_t band = SPEECH_FIRST; band < SPEECH_END; band++)
		sum += power[band];
	return sum;
}

/* A voice is unrelated to the estimate; the error of a filter whose room has changed is not. */
static void watch_for_mistakes(struct sv_suppressor *suppressor, const struct sv_spectrum *left,
                               const struct sv_spectrum *echo)
{
	const size_t *edge = suppressor->bands.edge;
	float sum = 0;

	for (size_t bin = edge[SPEECH_FIRST]; bin < edge[SPEECH_END]; bin++)
		sum += 2 * (left->re[bin] * echo->re[bin] + left->im[bin] * echo->im[bin]) /
		       (sv_spectrum_power(left, bin) + sv_spectrum_power(echo, bin) + TINY);
	sum /= (float)(edge[SPEECH_END] - edge[SPEECH_FIRST]);
	suppressor->likeness += LIKENESS_RATE * (sum - suppressor->likeness);
	if (fabsf(suppressor->likeness) > LIKENESS_MISTAKEN)
		suppressor->mistaken_frames = MISTAKEN_FRAMES;
	else if (suppressor->mistaken_frames > 0)
		suppressor->mistaken_frames--;
}

static void measure_unlearnt(const struct sv_suppressor *suppressor, const struct sv_filter *filter,
                             float unlearnt[static SV_BANDS])
{
	const size_t *edge = suppressor->bands.edge;

	for (size_t band = 0; band < SV_BANDS; band++) {
		unlearnt[band] = 0;
		for (size_t partition = 0; partition < SV_PARTITIONS; partition++) {
			float doubt = 0, played = suppressor->played_power[partition][band] +
			                          suppressor->played_power[partition + 1][band];

			for (size_t bin = edge[band]; bin < edge[band + 1]; bin++)
				doubt += filter->doubt[partition][bin * (SV_BLOCK / SV_BANDS_FFT)];
			unlearnt[band] += played / 2 * doubt / (float)(edge[band + 1] - edge[band]);
		}
	}
}

/* What is played goes on ringing after the filter's end, about as it did in its last partition. */
static void add_tail(struct sv_suppressor *suppressor, const struct sv_filter *filter,
                     float unlearnt[static SV_BANDS])
{
	const size_t *edge = suppressor->bands.edge;

	for (size_t band = 0; band < SV_BANDS; band++) {
		float gain = 0, *tail = &suppressor->tail[band];

		for (size_t bin = edge[band]; bin < edge[band + 1]; bin++)
			gain += sv_spectrum_power(&filter->weights[SV_PARTITIONS - 1],
			                          bin * (SV_BLOCK / SV_BANDS_FFT));
		gain /= (float)(edge[band + 1] - edge[band]);
		*tail = TAIL_DECAY * (*tail + gain * suppressor->played_power[SV_PARTITIONS][band]);
		*tail = SV_MAX(*tail, TINY);
		unlearnt[band] += *tail;
	}
}

static void measure(struct sv_suppressor *suppressor, const struct sv_filter *filter,
                    struct powers *powers)
{
	struct sv_spectrum left, echo;
	float echo_power[SV_BANDS];

	sv_bands_analyse(&suppressor->bands, suppressor->left, &left);
	sv_bands_analyse(&suppressor->bands, suppressor->echo, &echo);
	watch_for_mistakes(suppressor, &left, &echo);
	sv_bands_sum(&suppressor->bands, &left, powers->left);
	sv_bands_sum(&suppressor->bands, &echo, echo_power);
	measure_unlearnt(suppressor, filter, powers->unlearnt);
	add_tail(suppressor, filter, powers->unlearnt);
	for (size_t band = 0; band < SV_BANDS; band++)
		suppressor->ringing[band] =
			SV_MAX(echo_power[band], RINGING_DECAY * suppressor->ringing[band]);

	float spread = DISTORTION_SPREAD * speech_sum(suppressor->ringing);

	for (size_t band = 0; band < SV_BANDS; band++)
		powers->ringing[band] = suppressor->ringing[band] + spread;
}

/* What is left of an echo must not pass for the room's noise, which is let through. */
static void follow_noise(struct sv_suppressor *suppressor, const struct powers *powers)
{
	float echo[SV_BANDS];

	for (size_t band = 0; band < SV_BANDS; band++)
		echo[band] = LEAK_USUAL * suppressor->ringing[band] + powers->unlearnt[band];
	sv_noise_floor_update(&suppressor->noise, powers->left, echo);
}

/* The leak at this level of echo. It falls quickly and rises slowly, since the near end's voice
 * can only make it look larger. */
static float follow_leak(struct sv_suppressor *suppressor, const struct powers *powers)
{
	float ringing = speech_sum(powers->ringing), noise = speech_sum(suppressor->noise.power);
	size_t level = (size_t)SV_CLAMP(-2 * log10f(ringing) - 2, 0, SV_SUPPRESSOR_LEVELS - 1);
	float *leak = &suppressor->leak[level];
	float seen = SV_MAX(speech_sum(powers->left) - noise, noise / 4) / ringing;

	if (seen < *leak)
		*leak *= powf(seen / *leak, LEAK_FALL);
	else if (seen < LEAK_MAX)
		*leak *= suppressor->near_frames > 0 ? LEAK_RISE_UNDER_NEAR : LEAK_RISE;
	*leak = SV_CLAMP(*leak, LEAK_MIN, LEAK_MAX);
	return *leak;
}

static float echo_left(const struct powers *powers, size_t band, float leak,
                       const struct caution *caution)
{
	return SV_MAX(caution->leaks * leak, caution->least_leak) * powers->ringing[band] +
	       caution->unlearnt * powers->unlearnt[band];
}

static void listen_for_near_end(struct sv_suppressor *suppressor, const struct powers *powers,
                                float leak)
{
	bool was_near = suppressor->near_frames > 0;
	const struct caution *caution = was_near ? &to_keep_near : &to_begin_near;
	float excess = 0, explained = 0;

	for (size_t band = SPEECH_FIRST; band < SPEECH_END; band++) {
		float most = echo_left(powers, band, leak, caution) +
		             NOISE_PEAK * suppressor->noise.power[band];

		excess += SV_MAX(powers->left[band] - most, 0);
		explained += most;
	}
	if (suppressor->mistaken_frames > 0)
		suppressor->near_frames = 0;
	else if (excess > (was_near ? EXCESS_TO_KEEP : EXCESS_TO_BEGIN) * explained)
		suppressor->near_frames = NEAR_FRAMES;
	else if (was_near)
		suppressor->near_frames--;
}

static void choose_gains(const struct sv_suppressor *suppressor, const struct powers *powers,
                         float leak, float gain[static SV_BANDS])
{
	const struct caution *caution = suppressor->near_frames > 0 ? &under_near : &far_alone;

	if (suppressor->mistaken_frames > 0)
		caution = &when_mistaken;
	for (size_t band = 0; band < SV_BANDS; band++) {
		float voice = 1 - echo_left(powers, band, leak, caution) / powers->left[band];
		float noise = sqrtf(suppressor->noise.power[band] / powers->left[band]);

		gain[band] = SV_CLAMP(fmaxf(voice, noise), GAIN_MIN, 1);
	}
}

void sv_suppressor_run(struct sv_suppressor *suppressor, const struct sv_filter *filter,
                       const float echo[static SV_FRAME_SAMPLES],
                       float frame[static SV_FRAME_SAMPLES])
{
	struct powers powers;
	float gain[SV_BANDS];

	for (size_t i = 0; i < SV_FRAME_SAMPLES; i++)
		frame[i] -= echo[i];
	sv_slide_in(suppressor->left, SV_BANDS_FFT, frame);
	sv_slide_in(suppressor->echo, SV_BANDS_FFT, echo);
	measure(suppressor, filter, &powers);
	follow_noise(suppressor, &powers);

	float leak = follow_leak(suppressor, &powers);

	listen_for_near_end(suppressor, &powers, leak);
	choose_gains(suppressor, &powers, leak, gain);
	sv_band_filter_run(&suppressor->shaper, &suppressor->bands, suppressor->left, gain, frame);
}

void sv_suppressor_rest(struct sv_suppressor *suppressor,
                        const float frame[static SV_FRAME_SAMPLES])
{
	float power[SV_BANDS];

	sv_slide_in(suppressor->left, SV_BANDS_FFT, frame);
	sv_bands_measure(&suppressor->bands, suppressor->left, power);
	sv_noise_floor_update(&suppressor->noise, power, NULL);
	suppressor->shaper.was_shaping = false;
}
