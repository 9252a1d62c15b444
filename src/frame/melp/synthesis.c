#include "frame/melp/synthesis.h"

#include "frame/melp/enhance.h"

/* Pulse dispersion: the highest harmonics lag the lowest by this many samples, which takes the
 * buzz out of a pulse without touching its spectrum. */
#define DISPERSION 12.0f
#define SHAPE_RATE 0.08f /* the share of the way that a harmonic turns in one grain */
#define NOISE_PITCH                                                                                \
	128.0f /* spaces the lines of noise; longer than a grain, so it never repeats              \
	        */

enum {
	GRAIN = 2 * SV_MELP_HOP,
};

/* Sinusoids, each by its first sample and the one before it. Those not in use are 0. */
struct oscillators {
	float now[SV_MELP_LINES_MAX], before[SV_MELP_LINES_MAX];
};

static struct sv_melp_phasor at_angle(float angle)
{
	return (struct sv_melp_phasor){ cosf(angle), sinf(angle) };
}

static struct sv_melp_phasor times(struct sv_melp_phasor a, struct sv_melp_phasor b)
{
	return (struct sv_melp_phasor){ a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x };
}

static float random_signed(struct sv_prng *prng)
{
	return 2 * (float)sv_prng_unit(prng) - 1;
}

void sv_melp_synthesiser_init(struct sv_melp_synthesiser *synthesiser)
{
	*synthesiser = (struct sv_melp_synthesiser){ 0 };
	/* Where grains overlap, harmonics add in amplitude and noise adds in power. */
	for (int n = 0; n < GRAIN; n++) {
		float sine = sinf(SV_MELP_PI * ((float)n + 0.5f) / GRAIN);

		synthesiser->pulse_window[n] = sine * sine;
		synthesiser->noise_window[n] = sine;
	}
}

static void start(struct oscillators *bank, const struct sv_melp_lines *lines, int k, float power,
                  struct sv_melp_phasor phase)
{
	float amplitude = sqrtf(2 * SV_MAX(power, 0)), cosine = lines->cosine[k];

	bank->now[k] = amplitude * phase.x;
	bank->before[k] = amplitude * (phase.x * cosine + phase.y * sqrtf(1 - cosine * cosine));
}

/* Adds the oscillators' sum to `sound`, under `window`. */
static void run(struct oscillators *bank, const struct sv_melp_lines *lines,
                float sound[static GRAIN], const float window[static GRAIN])
{
	for (int n = 0; n < GRAIN; n += 2) {
		sv_lanes first = { 0 }, second = { 0 };

		for (int k = 0; k < lines->count; k += SV_LANES) {
			sv_lanes factor = 2 * sv_lanes_load(lines->cosine + k);
			sv_lanes now = sv_lanes_load(bank->now + k);
			sv_lanes next = factor * now - sv_lanes_load(bank->before + k);

			first += now;
			second += next;
			sv_lanes_store(bank->before + k, next);
			sv_lanes_store(bank->now + k, factor * next - now);
		}
		sound[n] += window[n] * sv_lanes_sum(first);
		sound[n + 1] += window[n + 1] * sv_lanes_sum(second);
	}
}

/* A grain's power, line by line. */
struct mix {
	struct sv_melp_lines lines;
	struct sv_melp_envelope envelope;
	float pulse[SV_MELP_LINES_MAX], noise[SV_MELP_LINES_MAX];
};

/* Yields the loudness of the lines: at the grain's gain, and then enhanced. */
static void render(float loudness[static SV_MELP_LINES_MAX], struct mix *mix,
                   const struct sv_melp_grain *grain)
{
	float total = 0;

	sv_melp_lines_init(&mix->lines, grain->pitch);
	sv_melp_envelope_at(&mix->envelope, &mix->lines, grain->lsf);
	for (int k = 0; k < mix->lines.count; k++) {
		loudness[k] = sv_melp_loudness(mix->envelope.power[k]);
		if (k < SV_MELP_MAGNITUDES)
			loudness[k] *= grain->magnitudes[k];
		total += sv_melp_power(loudness[k]);
	}

	float scale = sv_melp_loudness(grain->rms * grain->rms / total);

	for (int k = 0; k < mix->lines.count; k++)
		loudness[k] *= scale;
	sv_melp_enhance_lines(loudness, &mix->lines, grain->enhancement);
}

static void share_out(struct mix *mix, const struct sv_melp_grain *grain)
{
	float loudness[SV_MELP_LINES_MAX];

	render(loudness, mix, grain);
	for (int k = 0, band = 0; k < mix->lines.count; k++) {
		float power = sv_melp_power(loudness[k]);

		while ((float)(k + 1) * SV_MELP_RATE > sv_melp_band_edge(band + 1) * grain->pitch)
			band++;
		mix->pulse[k] = power * grain->periodic[band];
		mix->noise[k] = power * (1 - grain->periodic[band]);
	}
}

/* The phase of 1 / A at a line. */
static struct sv_melp_phasor envelope_phase(const struct mix *mix, int k)
{
	float cosine = mix->lines.cosine[k], power = mix->envelope.power[k];

	return (struct sv_melp_phasor){ mix->envelope.even[k] * sqrtf((1 + cosine) * power),
		                        -mix->envelope.odd[k] * sqrtf((1 - cosine) * power) };
}

/* A pulse takes the envelope's phase, but slowly: a harmonic whose phase followed each quantised
 * envelope at once would waver in frequency. */
static void reshape(struct sv_melp_synthesiser *synthesiser, const struct mix *mix)
{
	float rate = synthesiser->pulsed ? SHAPE_RATE : 1;

	for (int k = 0; k < mix->lines.count; k++) {
		struct sv_melp_phasor *shape = &synthesiser->shape[k],
				      goal = envelope_phase(mix, k);
		float x = shape->x + rate * (goal.x - shape->x),
		      y = shape->y + rate * (goal.y - shape->y);
		float length = sqrtf(x * x + y * y) + 1e-9f;

		*shape = (struct sv_melp_phasor){ x / length, y / length };
	}
}

static void add_pulses(struct sv_melp_synthesiser *synthesiser, float sound[static GRAIN],
                       const struct mix *mix)
{
	float spacing = mix->lines.spacing, chirp = -DISPERSION * spacing * spacing / SV_MELP_PI;
	struct sv_melp_phasor step =
		at_angle(synthesiser->phase - spacing * SV_MELP_HOP + chirp / 2);
	struct sv_melp_phasor bend = at_angle(chirp), pulse = step;
	struct oscillators bank = { 0 };

	for (int k = 0; k < mix->lines.count; k++) {
		start(&bank, &mix->lines, k, mix->pulse[k], times(pulse, synthesiser->shape[k]));
		step = times(step, bend);
		pulse = times(pulse, step);
	}
	run(&bank, &mix->lines, sound, synthesiser->pulse_window);
}

/* The noise power at `position`, in lines from the first, on a straight path between them. */
static float noise_between(const struct mix *mix, float position)
{
	if (position < 0)
		return mix->noise[0] * (1 + position);

	int last = mix->lines.count - 1, k = SV_MIN((int)position, last);
	float part = position - (float)(int)position;

	return (1 - part) * mix->noise[k] + part * mix->noise[SV_MIN(k + 1, last)];
}

static void add_noise(struct sv_melp_synthesiser *synthesiser, float sound[static GRAIN],
                      const struct mix *mix)
{
	struct oscillators bank = { 0 };
	struct sv_melp_lines lines;

	sv_melp_lines_init(&lines, NOISE_PITCH);

	float ratio = lines.spacing / mix->lines.spacing;

	for (int k = 0; k < lines.count; k++)
		start(&bank, &lines, k, ratio * noise_between(mix, (float)(k + 1) * ratio - 1),
		      at_angle(SV_MELP_PI * random_signed(&synthesiser->prng)));
	run(&bank, &lines, sound, synthesiser->noise_window);
}

static void advance_phase(struct sv_melp_synthesiser *synthesiser, float frequency, float jitter)
{
	float advance = (synthesiser->frequency + frequency) / 2 * SV_MELP_HOP;

	advance *= 1 + jitter * random_signed(&synthesiser->prng);
	synthesiser->phase = fmodf(synthesiser->phase + advance, 2 * SV_MELP_PI);
	synthesiser->frequency = frequency;
}

void sv_melp_synthesise(struct sv_melp_synthesiser *synthesiser, float samples[static SV_MELP_HOP],
                        const struct sv_melp_grain *grain)
{
	float sound[GRAIN] = { 0 };
	struct mix mix;

	share_out(&mix, grain);
	advance_phase(synthesiser, mix.lines.spacing, grain->jitter);
	memcpy(sound, synthesiser->tail, sizeof(synthesiser->tail));
	if (grain->periodic[0] > 0) {
		reshape(synthesiser, &mix);
		add_pulses(synthesiser, sound, &mix);
	}
	synthesiser->pulsed = grain->periodic[0] > 0;
	add_noise(synthesiser, sound, &mix);
	memcpy(samples, sound, sizeof(synthesiser->tail));
	memcpy(synthesiser->tail, sound + SV_MELP_HOP, sizeof(synthesiser->tail));
}
