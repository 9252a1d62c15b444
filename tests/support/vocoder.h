/* Sounds to give the MELP coder, and ways to measure what comes back. */
#pragma once

#include "frame/melp/melp.h"

enum {
	CLIP_FRAMES = 60,
	CLIP = CLIP_FRAMES * SV_MELP_SAMPLES,
	SETTLED = 10 * SV_MELP_SAMPLES, /* from here on, the start of a clip has died away */
};

struct vowel {
	double pitch_hz, formants_hz[3], decibels;
};

void clip_vowel(float clip[static CLIP], const struct vowel *vowel);
void clip_noise(float clip[static CLIP], double decibels, uint64_t seed);

void clip_encode(uint8_t frames[CLIP_FRAMES][SV_MELP_BYTES], const float clip[static CLIP]);

/* Encodes and decodes. Fails the test if a sample is NaN or beyond full scale. */
void clip_round_trip(float heard[static CLIP], const float said[static CLIP]);

/* Power, where a full-scale square wave has 0 dB and silence -200. */
double clip_decibels(const float *sound, int count);

/* Over the settled part: the power between two frequencies, and the correlation across a lag. */
double clip_band_decibels(const float clip[static CLIP], double low_hz, double high_hz);
double clip_correlation(const float clip[static CLIP], int lag);
