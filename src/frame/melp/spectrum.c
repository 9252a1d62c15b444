#include "frame/melp/spectrum.h"

#define WEIGHT_KNEE_HZ 1500.0f /* above it the ear's bands widen, so each hertz counts less */
#define WEIGHT_BASS_HZ 200.0f  /* below it the ear, and small loudspeakers, lose sensitivity */

enum {
	SIZE = SV_MELP_FFT_SIZE,
	BINS = SIZE / 2 + 1,
};

_Static_assert((int)SV_MELP_SPAN <= (int)SIZE, "a span must fit the transform");

void sv_melp_fft_init(struct sv_melp_fft *fft)
{
	fft->reversed[0] = 0;
	for (int half = 1; half < SIZE; half *= 2) {
		for (int i = 0; i < half; i++) {
			fft->cosine[half + i] = (float)cos(M_PI * i / half);
			fft->sine[half + i] = (float)sin(M_PI * i / half);
			fft->reversed[half + i] = (uint16_t)(fft->reversed[i] + SIZE / 2 / half);
		}
	}
}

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

/* The first two passes, whose twiddles are trivial, on real input in bit-reversed order. */
static void transform_fours(float real[static SIZE], float imaginary[static SIZE])
{
	for (int i = 0; i < SIZE; i += 4) {
		float a = real[i], b = real[i + 1], c = real[i + 2], d = real[i + 3];

		sv_lanes_store(real + i, (sv_lanes){ a + b + c + d, a - b, a + b - c - d, a - b });
		sv_lanes_store(imaginary + i, (sv_lanes){ 0, c - d, 0, d - c });
	}
}

static void join(const struct sv_melp_fft *fft, float *real, float *imaginary, int half)
{
	for (int i = 0; i < half; i += SV_LANES) {
		sv_lanes cosine = sv_lanes_load(fft->cosine + half + i);
		sv_lanes sine = sv_lanes_load(fft->sine + half + i);
		sv_lanes x = sv_lanes_load(real + half + i),
			 y = sv_lanes_load(imaginary + half + i);
		sv_lanes turned_x = x * cosine - y * sine, turned_y = x * sine + y * cosine;

		x = sv_lanes_load(real + i);
		y = sv_lanes_load(imaginary + i);
		sv_lanes_store(real + i, x + turned_x);
		sv_lanes_store(imaginary + i, y + turned_y);
		sv_lanes_store(real + half + i, x - turned_x);
		sv_lanes_store(imaginary + half + i, y - turned_y);
	}
}

/* Yields the power in all bins below each. */
static void cumulative_power(const struct sv_melp_fft *fft, double below[static BINS + 1],
                             const float windowed[static SV_MELP_SPAN])
{
	float real[SIZE] = { 0 }, imaginary[SIZE];

	for (int n = 0; n < SV_MELP_SPAN; n++)
		real[fft->reversed[n]] = windowed[n];
	transform_fours(real, imaginary);
	for (int half = 4; half < SIZE; half *= 2)
		for (int start = 0; start < SIZE; start += 2 * half)
			join(fft, real + start, imaginary + start, half);
	below[0] = 0;
	for (int i = 0; i < BINS; i++)
		below[i + 1] = below[i] + (real[i] * real[i] + imaginary[i] * imaginary[i]);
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

void sv_melp_target_measure(struct sv_melp_target *target, const struct sv_melp_fft *fft,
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
