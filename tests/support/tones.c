#include "tones.h"

#include <math.h>

void tone_make(float *sound, size_t count, double frequency, double amplitude)
{
	for (size_t i = 0; i < count; i++)
		sound[i] = (float)(amplitude * sin(2 * M_PI * frequency * (double)i));
}

double tone_amplitude(const float *sound, size_t count, double frequency)
{
	double real = 0, imaginary = 0;

	for (size_t i = 0; i < count; i++) {
		double hann = 1 - cos(2 * M_PI * (double)i / (double)count);

		real += hann * sound[i] * cos(2 * M_PI * frequency * (double)i);
		imaginary += hann * sound[i] * sin(2 * M_PI * frequency * (double)i);
	}
	return 2 * hypot(real, imaginary) / (double)count;
}

static double mean_product(const float *a, const float *b, size_t count)
{
	double sum = 0;

	for (size_t i = 0; i < count; i++)
		sum += (double)a[i] * b[i];
	return sum / (double)count;
}

double sound_rms(const float *sound, size_t count)
{
	return sqrt(mean_product(sound, sound, count));
}

double sound_correlation(const float *a, const float *b, size_t count)
{
	return mean_product(a, b, count) / (sound_rms(a, count) * sound_rms(b, count) + 1e-20);
}

double sound_roughness(const float *sound, size_t count)
{
	double most = 0;

	for (size_t i = 2; i < count; i++)
		most = fmax(most, fabsf(sound[i] - 2 * sound[i - 1] + sound[i - 2]));
	return most;
}
