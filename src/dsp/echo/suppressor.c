#include "dsp/echo/suppressor.h"

#include <math.h>

/* The bands by which speech is judged: 140 Hz to 5 kHz. */
#define SPEECH_FIRST 3
#define SPEECH_END SV_BANDS_TOP

#define RINGING_DECAY 0.6F /* a frame: 60 dB in 0.6 s */
#define TAIL_DECAY 0.75F
#define DISTORTION_SPREAD 0.005F /* of the whole echo, into each band */

/* The leak falls quickly and rises slowly, since the near end's voice can only make it look
 * larger. */
#define LEAK_START 0.03F
#define LEAK_MIN 1e-5F
#define LEAK_USUAL 0.03F /* in a poor room */
#define LEAK_FALL 0.85F
#define LEAK_RISE 1.02F

/* Until it was found the echo passed for noise, and the floor takes seconds to come down. */
#define NOISE_TRUST_START 1e-4F
#define NOISE_TRUST_RISE 1.02F /* a frame: whole after 10 s */

#define COHERENCE_RATE 0.2F
#define LIKENESS_RATE 0.35F
#define LIKENESS_MISTAKEN 0.2F
#define MISTAKEN_FRAMES 8

#define NEAR_TO_BEGIN 0.75F /* probabilities */
#define NEAR_TO_KEEP 0.1F
#define NEAR_FRAMES 45

/* In limiting what may be taken away, the leak and the whole echo are overstated by these. */
#define LEAKS 10
#define ECHOES 30
#define LEAK_TRUSTED 0.003F

#define GAIN_MIN 3e-4F
#define TINY 1e-16F

/* One frame's power in each band. */
struct powers {
	float heard[SV_BANDS], echo[SV_BANDS], left[SV_BANDS];
	float modelled[SV_BANDS]; /* the echo, from the filter's strength without its phases */
	float unlearnt[SV_BANDS]; /* what the filter expects to have missed */
	float direct[SV_BANDS];   /* the echo, if the path were flat and short */
	float distortion[SV_BANDS];
};

void sv_suppressor_init(struct sv_suppressor *suppressor)
{
	sv_bands_init(&suppressor->bands);
}

void sv_suppressor_reset(struct sv_suppressor *suppressor, float path_gain)
{
	for (size_t band = 0; band < SV_BANDS; band++)
		suppressor->leak[band] = LEAK_START;
	suppressor->noise_trust = NOISE_TRUST_START;
	suppressor->path_gain = path_gain;
	suppressor->likeness = 0;
	suppressor->mistaken_frames = suppressor->near_frames = 0;
}

void sv_suppressor_distrust(struct sv_suppressor *suppressor)
{
	suppressor->mistaken_frames = suppressor->distrusted_frames = MISTAKEN_FRAMES;
}

void sv_suppressor_play(struct sv_suppressor *suppressor, const float played[static SV_HALF_FRAME])
{
	float frame[SV_FRAME_SAMPLES] = { 0 };

	/* The mirror image that the zeros make lies above the bands. */
	for (size_t i = 0; i < SV_HALF_FRAME; i++)
		frame[2 * i] = 2 * played[i];
	sv_slide_in(suppressor->played, SV_BANDS_FFT, frame, SV_FRAME_SAMPLES);
	memmove(suppressor->played_power[1], suppressor->played_power[0],
	        SV_PARTITIONS * sizeof suppressor->played_power[0]);
	sv_bands_measure(&suppressor->bands, suppressor->played, suppressor->played_power[0]);
}

/* A voice is unrelated to the estimate. The error of a filter whose room has changed keeps its
 * phase against it, and after a shift or a change of volume that phase is the same everywhere. */
static void compare_phases(struct sv_suppressor *suppressor, const struct sv_spectrum *left,
                           const struct sv_spectrum *echo, float coherence[static SV_BANDS])
{
	const size_t *edge = suppressor->bands.edge;
	struct sv_spectrum *mean = &suppressor->coherence;
	float likeness = 0;

	for (size_t band = 0; band < SV_BANDS; band++) {
		float sum = 0;

		for (size_t bin = edge[band]; bin < edge[band + 1]; bin++) {
			float of_left = sv_spectrum_power(left, bin);
			float of_echo = sv_spectrum_power(echo, bin);
			float re = left->re[bin] * echo->re[bin] + left->im[bin] * echo->im[bin];
			float im = left->im[bin] * echo->re[bin] - left->re[bin] * echo->im[bin];
			float scale = 1 / (sqrtf(of_left * of_echo) + TINY);

			mean->re[bin] += COHERENCE_RATE * (re * scale - mean->re[bin]);
			mean->im[bin] += COHERENCE_RATE * (im * scale - mean->im[bin]);
			sum += sv_spectrum_power(mean, bin);
			if (band >= SPEECH_FIRST && band < SPEECH_END)
				likeness += 2 * re / (of_left + of_echo + TINY);
		}
		coherence[band] = 3 * sum / (float)(edge[band + 1] - edge[band]);
	}
	likeness /= (float)(edge[SPEECH_END] - edge[SPEECH_FIRST]);
	suppressor->likeness += LIKENESS_RATE * (likeness - suppressor->likeness);
	if (fabsf(suppressor->likeness) > LIKENESS_MISTAKEN)
		suppressor->mistaken_frames = MISTAKEN_FRAMES;
	else if (suppressor->mistaken_frames > 0)
		suppressor->mistaken_frames--;
}

/* What is played goes on ringing after the filter's end, about as it did in its last partition. */
static void apply_model(struct sv_suppressor *suppressor, const struct sv_filter *filter,
                        struct powers *powers)
{
	const size_t *edge = suppressor->bands.edge;
	float last[SV_BANDS];

	for (size_t band = 0; band < SV_BANDS; band++)
		powers->modelled[band] = powers->unlearnt[band] = suppressor->tail[band];
	for (size_t partition = 0; partition < SV_PARTITIONS; partition++)
		for (size_t band = 0; band < SV_BANDS; band++) {
			size_t middle = edge[band] + edge[band + 1]; /* its bins are half as wide */
			float played = (suppressor->played_power[partition][band] +
			                suppressor->played_power[partition + 1][band]) /
			               2;

			last[band] = played * filter->strength[partition][middle / SV_GROUP_BINS];
			powers->modelled[band] += last[band];
			powers->unlearnt[band] += played * filter->doubt[partition][middle];
		}
	for (size_t band = 0; band < SV_BANDS; band++)
		suppressor->tail[band] = TAIL_DECAY * (suppressor->tail[band] + last[band]) + TINY;
}

static void follow_echo(struct sv_suppressor *suppressor, struct powers *powers)
{
	float distortion =
		DISTORTION_SPREAD * sv_bands_total(suppressor->ringing, 0) * RINGING_DECAY;
	float not_noise[SV_BANDS];

	distortion = SV_MAX(distortion, DISTORTION_SPREAD * sv_bands_total(powers->echo, 0));
	for (size_t band = 0; band < SV_BANDS; band++) {
		float *ringing = &suppressor->ringing[band], *leak = &suppressor->leak[band];

		*ringing = SV_MAX(powers->echo[band], RINGING_DECAY * *ringing);
		if (powers->left[band] < *leak * *ringing)
			*leak = SV_MAX(*leak * LEAK_FALL, LEAK_MIN);
		else if (*leak * *ringing > suppressor->noise.power[band] / 4)
			*leak = SV_MIN(*leak * LEAK_RISE, 1);
		powers->direct[band] = suppressor->path_gain * suppressor->path_gain *
		                       suppressor->played_power[0][band];
		powers->distortion[band] = distortion;
		not_noise[band] = LEAK_USUAL * *ringing + powers->unlearnt[band];
	}
	sv_noise_floor_update(&suppressor->noise, powers->left, not_noise);
	suppressor->noise_trust = SV_MIN(suppressor->noise_trust * NOISE_TRUST_RISE, 1);
}

static void describe(struct sv_suppressor *suppressor, const struct sv_filter *filter,
                     struct powers *powers)
{
	const struct sv_bands *bands = &suppressor->bands;
	struct sv_features *features = &suppressor->features;
	struct sv_spectrum left, echo;
	float in_phase[SV_BANDS], coherence[SV_BANDS], leaked[SV_BANDS], likeness[SV_BANDS];

	sv_bands_analyse(bands, suppressor->left, &left);
	sv_bands_analyse(bands, suppressor->echo, &echo);
	sv_bands_sum(bands, &left, powers->left);
	sv_bands_sum(bands, &echo, powers->echo);
	sv_bands_correlate(bands, &left, &echo, in_phase);
	compare_phases(suppressor, &left, &echo, coherence);
	apply_model(suppressor, filter, powers);
	follow_echo(suppressor, powers);
	for (size_t band = 0; band < SV_BANDS; band++) {
		float both = 2 * in_phase[band] * sqrtf(powers->left[band] * powers->echo[band]);

		powers->heard[band] = SV_MAX(powers->left[band] + powers->echo[band] + both, TINY);
		leaked[band] = suppressor->leak[band] * suppressor->ringing[band];
		likeness[band] = 3 * fabsf(suppressor->likeness);
	}

	const float *compared[] = { powers->heard,      powers->echo,           powers->modelled,
		                    powers->unlearnt,   powers->direct,         leaked,
		                    powers->distortion, suppressor->noise.power };

	sv_features_begin(features, powers->left);
	for (size_t i = 0; i < SV_COUNT(compared); i++)
		sv_features_compare(features, compared[i]);
	sv_features_add(features, in_phase);
	sv_features_add(features, coherence);
	sv_features_add(features, likeness);
}

/* It takes more to begin to believe in the near end than to go on. */
static void listen_for_near_end(struct sv_suppressor *suppressor, float probability)
{
	if (suppressor->distrusted_frames > 0) {
		suppressor->distrusted_frames--;
		suppressor->near_frames = 0;
	} else if (probability > (suppressor->near_frames > 0 ? NEAR_TO_KEEP : NEAR_TO_BEGIN)) {
		suppressor->near_frames = NEAR_FRAMES;
	} else if (suppressor->near_frames > 0) {
		suppressor->near_frames--;
	}
}

/* A voice hides a faint echo, so under one a good filter is trusted to do as well as usual. */
static bool is_filter_trusted(const struct sv_suppressor *suppressor)
{
	float log_leak = 0;

	for (size_t band = SPEECH_FIRST; band < SPEECH_END; band++)
		log_leak += logf(suppressor->leak[band]) / (SPEECH_END - SPEECH_FIRST);
	return suppressor->near_frames > 0 && suppressor->mistaken_frames == 0 &&
	       expf(log_leak) < LEAK_TRUSTED;
}

/* The most of a band's power that may be taken for echo. */
static float most_echo(const struct sv_suppressor *suppressor, const struct powers *powers,
                       size_t band, bool is_trusted)
{
	if (is_trusted)
		return LEAKS * suppressor->leak[band] * suppressor->ringing[band] +
		       powers->unlearnt[band];
	return ECHOES * (powers->modelled[band] + powers->unlearnt[band] + powers->direct[band] +
	                 powers->distortion[band]);
}

/* Returns the gain for the treble, which no filter has cleaned: as little of it is kept as of the
 * top bands, by filter and gains together. */
static float choose_gains(struct sv_suppressor *suppressor, const struct powers *powers,
                          float gain[static SV_BANDS])
{
	float kept[SV_BANDS];

	listen_for_near_end(suppressor, sv_network_run(&suppressor->network, sv_echo_weights,
	                                               &suppressor->features, gain));

	bool is_trusted = is_filter_trusted(suppressor);

	for (size_t band = 0; band < SV_BANDS; band++) {
		float not_echo =
			1 - most_echo(suppressor, powers, band, is_trusted) / powers->left[band];
		float noise = suppressor->noise_trust * suppressor->noise.power[band];
		float least = SV_MAX(not_echo, sqrtf(noise / powers->left[band]));

		if (suppressor->distrusted_frames > 0)
			gain[band] = 0;
		else if (suppressor->near_frames == 0)
			gain[band] *= gain[band] * gain[band];
		gain[band] = SV_CLAMP(SV_MAX(gain[band], least), GAIN_MIN, 1);
		kept[band] = gain[band] * gain[band] * powers->left[band];
	}

	float share =
		sv_bands_total(kept, SV_BANDS_TOP) / sv_bands_total(powers->heard, SV_BANDS_TOP);

	return SV_CLAMP(sqrtf(share), GAIN_MIN, 1);
}

void sv_suppressor_run(struct sv_suppressor *suppressor, const struct sv_filter *filter,
                       const float echo[static SV_FRAME_SAMPLES],
                       float frame[static SV_FRAME_SAMPLES])
{
	struct powers powers;
	float gain[SV_BANDS];

	for (size_t i = 0; i < SV_FRAME_SAMPLES; i++)
		frame[i] -= echo[i];
	sv_slide_in(suppressor->left, SV_BANDS_FFT, frame, SV_FRAME_SAMPLES);
	sv_slide_in(suppressor->echo, SV_BANDS_FFT, echo, SV_FRAME_SAMPLES);
	describe(suppressor, filter, &powers);

	float treble = choose_gains(suppressor, &powers, gain);

	sv_band_filter_run(&suppressor->band_filter, &suppressor->bands, suppressor->left, gain,
	                   treble, frame);
}

void sv_suppressor_rest(struct sv_suppressor *suppressor,
                        const float frame[static SV_FRAME_SAMPLES])
{
	float power[SV_BANDS];

	sv_slide_in(suppressor->left, SV_BANDS_FFT, frame, SV_FRAME_SAMPLES);
	sv_bands_measure(&suppressor->bands, suppressor->left, power);
	sv_noise_floor_update(&suppressor->noise, power, NULL);
	suppressor->band_filter.was_filtering = false;
}
