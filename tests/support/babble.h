/* Seeded stand-ins for a talker and for noise, at SV_SAMPLE_RATE. */
#pragma once

#include "base/sound.h"

/* Syllables of a gliding, breathy voice, with pauses. Each seed has its own pitch and words. Its
 * level is about -24 dB. */
void babble(float *sound, size_t count, uint64_t seed);

/* Adds white noise with this root mean square. */
void add_hiss(float *sound, size_t count, float level, uint64_t seed);

/* The level of `sound` less `minus`, which may be NULL, between two times in seconds. */
double level_db(const float *sound, const float *minus, double from, double to);
