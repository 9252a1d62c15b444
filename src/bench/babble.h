/* A sound enough like speech to make a codec work as hard: vowels on a wandering pitch, and hiss.
 */
#pragma once

#include "base/prng.h"
#include "base/sound.h"

#define SV_FORMANTS 3

/* Start it as zeros. */
struct sv_babble {
	struct sv_prng prng;
	unsigned frame;
	double phase, memory[SV_FORMANTS][2];
};

void sv_babble_next(struct sv_babble *babble, float sound[static SV_FRAME_SAMPLES]);
