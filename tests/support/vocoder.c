#include "vocoder.h"

#include <complex.h>
#include <math.h>

#include "base/prng.h"
#include "check.h"

static void set_level(float clip[static CLIP], double decibels)
{
	double scale = pow(10, (decibels - clip_decibels(clip, CLIP)) / 20);

	for (int n = 0; n < CLIP; n++)
		clip[n] = (float)(clip[n] * scale);
}

static double complex turn(double hertz)
{
	return cexp(2 * M_PI * I * hertz / SV_MELP_RATE);
}

void clip_vowel(float clip[static CLIP], const struct vowel *vowel)
{
	for (int n = 0; n < CLIP; n++)
		clip[n] = 0;
	for (int k = 1; k * vowel->pitch_hz < 3800; k++) {
		double complex step = turn(k * vowel->pitch_hz), line = 1 / (1 - 0.7 / step);

		for (size_t i = 0; i < SV_COUNT(vowel->formants_hz); i++) {
			double complex pole = 0.95 * turn(vowel->formants_hz[i]);

			line /= (1 - pole / step) * (1 - conj(pole) / step);
		}
		for (int n = 0; n < CLIP; n++, line *= step)
			clip[n] += (float)creal(line);
	}
	set_level(clip, vowel->decibels);
}

void clip_noise(float clip[static CLIP], double decibels, uint64_t seed)
{
	struct sv_prng prng = { seed };

	for (int n = 0; n < CLIP; n++)
		clip[n] = (float)(sv_prng_unit(&prng) - sv_prng_unit(&prng));
	set_level(clip, decibels);
}

void clip_encode(uint8_t frames[CLIP_FRAMES][SV_MELP_BYTES], const float clip[static CLIP])
{
	struct sv_melp_encoder *encoder = sv_melp_encoder_new();

	assert_non_null(encoder);
	for (int i = 0; i < CLIP_FRAMES; i++)
		sv_melp_encode(encoder, frames[i], clip + i * SV_MELP_SAMPLES);
	sv_melp_encoder_free(encoder);
}

void clip_round_trip(float heard[static CLIP], const float said[static CLIP])
{
	struct sv_melp_decoder *decoder = sv_melp_decoder_new();
	uint8_t frames[CLIP_FRAMES][SV_MELP_BYTES];

	assert_non_null(decoder);
	clip_encode(frames, said);
	for (int i = 0; i < CLIP_FRAMES; i++)
		sv_melp_decode(decoder, heard + i * SV_MELP_SAMPLES, frames[i]);
	for (int n = 0; n < CLIP; n++)
		assert_true(fabsf(heard[n]) <= 1);
	sv_melp_decoder_free(decoder);
}

double clip_decibels(const float *sound, int count)
{
	double energy = 0;

	for (int n = 0; n < count; n++)
		energy += (double)sound[n] * sound[n];
	return 10 * log10(energy / count + 1e-20);
}

double clip_band_decibels(const float clip[static CLIP], double low_hz, double high_hz)
{
	enum {
		WINDOW = 200,
		BIN_HZ = SV_MELP_RATE / WINDOW
	};
	double window[WINDOW], power = 1e-20;

	for (int n = 0; n < WINDOW; n++)
		window[n] = 1 - cos(2 * M_PI * n / WINDOW);
	for (int bin = (int)(low_hz / BIN_HZ); bin * BIN_HZ < high_hz; bin++) {
		double complex step = turn(bin * BIN_HZ);

		for (int start = SETTLED; start + WINDOW <= CLIP; start += WINDOW) {
			double complex sum = 0;

			for (int n = 0; n < WINDOW; n++)
				sum = sum * step + window[n] * clip[start + n];
			power += creal(sum * conj(sum));
		}
	}
	return 10 * log10(power * 2 / (1.5 * WINDOW * (CLIP - SETTLED)));
}

double clip_correlation(const float clip[static CLIP], int lag)
{
	double product = 0, energy = 0;

	for (int n = SETTLED; n < CLIP; n++) {
		product += clip[n] * clip[n - lag];
		energy += clip[n] * clip[n];
	}
	return product / energy;
}
