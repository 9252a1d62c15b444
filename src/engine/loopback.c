#include "engine/loopback.h"

#include <stdlib.h>

enum {
	SLIP_MAX_SAMPLES = 8
};

static _Atomic float *next_slot(struct sv_loopback *loopback, int64_t *position)
{
	return loopback->sound[(uint64_t)(*position)++ % SV_LOOPBACK_SAMPLES];
}

/* Rounding must not drop or repeat a sample, so only a real jump of the clock is followed. */
static void follow(int64_t *position, int64_t by_the_clock)
{
	if (llabs(by_the_clock - *position) > SLIP_MAX_SAMPLES)
		*position = by_the_clock;
}

static void write_sound(void *context, const float *samples, size_t count, unsigned channels,
                        sv_time heard_at)
{
	struct sv_loopback *loopback = context;

	follow(&loopback->next_heard, sv_time_to_samples(heard_at));
	for (size_t i = 0; i < count; i++) {
		_Atomic float *slot = next_slot(loopback, &loopback->next_heard);

		for (size_t channel = 0; channel < channels; channel++)
			atomic_store_explicit(slot + channel, *samples++, memory_order_relaxed);
	}
}

static void read_sound(void *context, float *samples, size_t count, unsigned channels,
                       sv_time captured_at)
{
	struct sv_loopback *loopback = context;

	follow(&loopback->next_captured, sv_time_to_samples(captured_at) - (int64_t)count);
	for (size_t i = 0; i < count; i++) {
		_Atomic float *slot = next_slot(loopback, &loopback->next_captured);

		for (size_t channel = 0; channel < channels; channel++)
			*samples++ =
				atomic_exchange_explicit(slot + channel, 0, memory_order_relaxed);
	}
}

struct sv_pcm_sink sv_loopback_sink(struct sv_loopback *loopback)
{
	return (struct sv_pcm_sink){ loopback, write_sound };
}

struct sv_pcm_source sv_loopback_source(struct sv_loopback *loopback)
{
	return (struct sv_pcm_source){ loopback, read_sound };
}
