/* Where files, a program's callbacks, the mirror and the latency probe join the voice path. Every
 * hook is optional, and runs on an audio thread: it must not allocate, lock, print or block.
 *
 * Sound is `count` samples for each of `channels`, interleaved: one channel in a voice call, two in
 * music. `count` is at most SV_BLOCK_MAX, and may differ from one call to the next. */
#pragma once

#include "base/sound.h"

/* Replaces `samples`, or leaves them as they are. */
struct sv_pcm_source {
	void *context;
	void (*read)(void *context, float *samples, size_t count, unsigned channels, sv_time at);
};

struct sv_pcm_sink {
	void *context;
	void (*write)(void *context, const float *samples, size_t count, unsigned channels,
	              sv_time at);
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

/* Called for the packets of every peer, so they suit a call with one. */
struct sv_timing_hooks {
	void *context;
	void (*sent)(void *context, const struct sv_sent_times *times);
	void (*played)(void *context, const struct sv_played_times *times);
};

struct sv_hooks {
	/* On the capture thread, a frame at a time. `at` is when its last sample was captured. */
	struct sv_pcm_source source; /* is given the microphone's frame, less its echo */
	struct sv_pcm_sink sent;     /* what is encoded: silence while muted */

	/* On the playback thread. `at` is when the first sample leaves the speaker. */
	struct sv_pcm_sink sink;    /* the mix of the peers, while there are any; no tones */
	struct sv_pcm_source local; /* is given silence; only this end's speaker plays it */

	struct sv_timing_hooks timing;
};
