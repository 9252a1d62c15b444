/* Changes the length of speech without changing its pitch, by repeating or leaving out whole pitch
 * periods. It needs no sound beyond the frame in hand. */
#pragma once

#include "base/sound.h"

#define SV_PERIOD_MIN 120 /* 2.5 ms */
#define SV_PERIOD_MAX 720 /* 15 ms */

/* A place from which a frame could go on instead of from its start. */
struct sv_splice {
	int offset;     /* samples left out; if negative, samples played again */
	float likeness; /* the correlation across the seam, up to 1 */
};

/* Here `frame` has SV_FRAME_SAMPLES, and the SV_PERIOD_MAX samples that went before it lie before
 * it in memory. Offsets go no further than SV_PERIOD_MAX either way. */

/* The best splice with an offset from `low` to `high`. */
struct sv_splice sv_splice_find(const float *frame, int low, int high);

/* Writes the spliced frame and returns its length, SV_FRAME_SAMPLES - offset. */
size_t sv_splice_apply(const float *frame, int offset, float *out);

/* Turns `from` gradually into `to`. `out` may be either. */
void sv_crossfade(const float *from, const float *to, size_t count, float *out);
