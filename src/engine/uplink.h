/* The capture thread: microphone, echo canceller, encoders, and a sealed packet for each peer. */
#pragma once

#include "audio/capture.h"
#include "base/thread.h"
#include "dsp/denoise.h"
#include "dsp/echo.h"
#include "engine/send_delay.h"
#include "engine/voice_stream.h"

/* All that it points to must outlive the thread. */
struct sv_uplink_config {
	struct sv_capture *capture;
	struct sv_echo *echo; /* or NULL */
	bool denoises;
	struct sv_voice_format format;
	struct sv_stream_table *streams;
	struct sv_hooks hooks;
};

/* Starts zeroed. */
struct sv_uplink {
	/* For any thread, whether or not this one runs. */
	atomic_bool is_muted;
	struct sv_level level;
	atomic_int margin_us;

	struct sv_uplink_config config;
	struct sv_thread thread;
	atomic_bool should_stop;
	struct sv_denoise *denoise;
	struct sv_encoder_pool *encoders;
	struct sv_encoder *trial_encoder;
	struct sv_send_delay delay;
	float frame[SV_FRAME_SAMPLES * SV_CHANNELS_MAX];
	float last[SV_CHANNELS_MAX]; /* the end of the frame before */
	bool was_muted;
};

/* Call once, and stop it even if this fails. */
SV_MUST_USE bool sv_uplink_start(struct sv_uplink *uplink, const struct sv_uplink_config *config,
                                 struct sv_error *err);

/* Returns within about a frame. Harmless if it is not running. */
void sv_uplink_stop(struct sv_uplink *uplink);
