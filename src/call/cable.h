/* A speaker wired to a microphone, in memory: what is heard at an instant is captured at that
 * instant. It is the mirror, and the latency probe's way back when there is no sound card. */
#pragma once

#include <stdatomic.h>

#include "call/taps.h"

#define SV_CABLE_SAMPLES 16384

/* Ready when zeroed. */
struct sv_cable {
	_Atomic float sound[SV_CABLE_SAMPLES]; /* by the clock, round and round */
	int64_t next_heard, next_captured;     /* each its own thread's */
};

struct sv_ear sv_cable_ear(struct sv_cable *cable);
struct sv_mouth sv_cable_mouth(struct sv_cable *cable);
