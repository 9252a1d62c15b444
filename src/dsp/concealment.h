/* Improves a codec's concealment of missing frames by mixing in a repetition of the last pitch
 * period. The two guesses err differently, so their mean is nearer the truth than either. */
#pragma once

#include "base/sound.h"

/* Starts as all zeros. */
struct sv_concealment {
	float last[SV_FRAME_SAMPLES];
	bool was_missing;
	int period;  /* 0 if the sound before the gap had no pitch */
	float decay; /* from one period to the next */
};

/* Takes every frame in turn, and changes those that are missing and the start of the next. */
void sv_concealment_run(struct sv_concealment *sustain, float frame[static SV_FRAME_SAMPLES],
                        bool is_missing);
