#include "engine/loopback.h"

#include <stdlib.h>

enum {
	SLIP_MAX_SAMPLES = 8
};

static _Atomic float *next_slot(struct sv_loopback *cable, int64_t *position)
{
	return &cable->sound[(uint64_t)(*position)++ % SV_LOOPBACK_SAMPLES];
}

/* Rounding must not drop or repeat a sample, so only a real jump of the clock is followed. */
static void follow(int64_t *position, int64_t by_the_clock)
{
	if (llabs(by_the_clock - *position) > SLIP_MAX_SAMPLES)
		*position = by_the_clock;
}

static void hear(void *context, const float *samples, size_t count, sv_time heard_at)
{
	struct sv_loopback *cable = context;

	follow(&cable->next_heard, sv_time_to_samples(heard_at));
	for (size_t i = 0; i < count; i++)
		atomic_store_explicit(next_slot(cable, &cable->next_heard), samples[i],
		                      memory_order_relaxed);
}

static void speak(void *context, float frame[static SV_FRAME_SAMPLES], sv_time captured_at)
{
	struct sv_loopback *cable = context;

	follow(&cable->next_captured, sv_time_to_samples(captured_at) - SV_FRAME_SAMPLES);
	for (size_t i = 0; i < SV_FRAME_SAMPLES; i++)
		frame[i] = atomic_exchange_explicit(next_slot(cable, &cable->next_captured), 0,
		                                    memory_order_relaxed);
}

struct sv_pcm_sink sv_loopback_sink(struct sv_loopback *cable)
{
	return (struct sv_pcm_sink){ cable, hear };
}

struct sv_pcm_source sv_loopback_source(struct sv_loopback *cable)
{
	return (struct sv_pcm_source){ cable, speak };
}
