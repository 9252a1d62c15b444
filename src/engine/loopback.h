/* A speaker wired to a microphone, in memory: what is heard at an instant is captured at that
 * instant. It is the mirror, and the latency probe's way back when there is no sound card. */
#pragma once

#include <stdatomic.h>

#include "engine/hooks.h"

#define SV_LOOPBACK_SAMPLES 16384

/* Ready when zeroed. */
struct sv_loopback {
	_Atomic float sound[SV_LOOPBACK_SAMPLES]
			   [SV_CHANNELS_MAX]; /* by the clock, round and round */
	int64_t next_heard, next_captured;    /* each its own thread's */
};

struct sv_pcm_sink sv_loopback_sink(struct sv_loopback *loopback);
struct sv_pcm_source sv_loopback_source(struct sv_loopback *loopback);
