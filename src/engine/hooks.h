/* Where files, the mirror and the latency probe join the voice path. Every hook is optional, and
 * runs on an audio thread: it must not allocate, lock, print or block. */
#pragma once

#include "base/sound.h"

/* May replace the microphone's frame, whose last sample was captured at `captured_at`. */
struct sv_pcm_source {
	void *context;
	void (*speak)(void *context, float frame[static SV_FRAME_SAMPLES], sv_time captured_at);
};

/* Gets the peer's voice, without tones. The first sample leaves the speaker at `heard_at`. */
struct sv_pcm_sink {
	void *context;
	void (*hear)(void *context, const float *samples, size_t count, sv_time heard_at);
};

/* A packet's way out. The first instants are those of its last frame. */
struct sv_sent_times {
	uint32_t counter;
	sv_time captured_at, read_at, encoded_at, sealed_at, sent_at;
};

/* A packet's way in. The last instants are those of its first frame. */
struct sv_played_times {
	uint32_t counter;
	sv_time received_at, opened_at, taken_at, decoded_at, heard_at;
};

struct sv_timing_hooks {
	void *context;
	void (*sent)(void *context, const struct sv_sent_times *times);
	void (*played)(void *context, const struct sv_played_times *times);
};

struct sv_hooks {
	struct sv_pcm_source mouth;
	struct sv_pcm_sink ear;
	struct sv_timing_hooks stopwatch;
};
