/* A steady upper bound on a noisy duration: above nearly all of its recent values, blind to a rare
 * freak, and slow to come down. Zero it to begin. */
#pragma once

#include "base/clock.h"

#define SV_ENVELOPE_VALUES 128

struct sv_envelope {
	sv_time bound;
	sv_time values[SV_ENVELOPE_VALUES];
	unsigned next;
};

void sv_envelope_add(struct sv_envelope *envelope, sv_time value);
