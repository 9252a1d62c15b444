/* Making and measuring simple sounds. Frequencies are in cycles a sample. */
#pragma once

#include <stddef.h>

void tone_make(float *sound, size_t count, double frequency, double amplitude);

/* The amplitude of one frequency, whatever its phase. */
double tone_amplitude(const float *sound, size_t count, double frequency);

double sound_rms(const float *sound, size_t count);
double sound_correlation(const float *a, const float *b, size_t count);

/* The largest second difference: a click stands far above that of a low tone. */
double sound_roughness(const float *sound, size_t count);
