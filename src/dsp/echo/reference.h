/* What the speaker played, laid out along one line of positions, a sample apart. Gaps in the
 * playing become silence. The playback thread puts; the capture thread does the rest. */
#pragma once

#include "base/ring.h"
#include "dsp/echo/half_rate.h"

#define SV_REFERENCE_HISTORY 65536 /* samples */
#define SV_REFERENCE_TAPS 32
#define SV_REFERENCE_PHASES 64

/* Instants that miss by less than this are a clock being steered, and no sound was lost. */
#define SV_REFERENCE_JUMP (400 * SV_US)

struct sv_reference {
	struct sv_ring pieces;
	int64_t end;       /* the position after the newest sample */
	sv_time end_heard; /* when that will be heard */
	float history[SV_REFERENCE_HISTORY];
	float sinc[SV_REFERENCE_PHASES + 1][SV_REFERENCE_TAPS];
};

/* `reference` starts zeroed. False if memory is short. */
SV_MUST_USE bool sv_reference_init(struct sv_reference *reference);
void sv_reference_free(struct sv_reference *reference);

void sv_reference_put(struct sv_reference *reference, const float *samples, size_t count,
                      sv_time heard_at);

/* Takes in all that has been put. Returns whether it held a gap or an overlap. */
bool sv_reference_collect(struct sv_reference *reference);

/* The position that the devices' clocks say is heard at `instant`. */
double sv_reference_position(const struct sv_reference *reference, sv_time instant);

/* What is too old or not yet played reads as silence. */
void sv_reference_copy(const struct sv_reference *reference, int64_t first, float *samples,
                       size_t count);

/* Interpolates a frame at half rate, whose samples lie `step` apart: within 1 % of 2. */
void sv_reference_read(const struct sv_reference *reference, double first, double step,
                       float frame[static SV_HALF_FRAME]);
