/* The playback thread: each peer's jitter buffer, the mixer, tones, speaker. It runs from the ring
 * on. */
#pragma once

#include "audio/playback.h"
#include "base/thread.h"
#include "dsp/echo.h"
#include "engine/voice_stream.h"

/* All that it points to must outlive the thread. */
struct sv_downlink_config {
	struct sv_playback *playback;
	unsigned channels;    /* streams that have others are not played */
	struct sv_echo *echo; /* or NULL */
	struct sv_stream_table *streams;
	struct sv_hooks hooks;
};

/* Starts zeroed. */
struct sv_downlink {
	/* For other threads, whether or not this one runs. */
	atomic_uint wanted_tone;  /* set by sv_downlink_play() */
	atomic_bool is_finishing; /* every stream fades out, as if removed */

	struct sv_downlink_config config;
	struct sv_thread thread;
	atomic_bool should_stop;
	unsigned tone;
	uint64_t tone_position;
	struct sv_limiter mix_limiter, speaker_limiter;
	struct sv_arrival arrival;
	float sound[SV_BLOCK_MAX * SV_CHANNELS_MAX], local[SV_BLOCK_MAX * SV_CHANNELS_MAX];
};

/* It may be started again after a stop. */
SV_MUST_USE bool sv_downlink_start(struct sv_downlink *downlink,
                                   const struct sv_downlink_config *config, struct sv_error *err);

/* Returns within about a frame. Harmless if it is not running. */
void sv_downlink_stop(struct sv_downlink *downlink);

/* Replaces the tone that is playing, or begins it again. */
void sv_downlink_play(struct sv_downlink *downlink, enum sv_tone tone);
