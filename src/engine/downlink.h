/* The playback thread: arrivals, jitter buffer, decoder, tones, speaker. It runs from the ring on,
 * and plays only tones until it is connected. */
#pragma once

#include "audio/playback.h"
#include "dsp/echo.h"
#include "engine/hooks.h"
#include "engine/line.h"
#include "engine/tones.h"
#include "frame/playout.h"

/* All that these two point to must outlive the downlink. */
struct sv_downlink_config {
	struct sv_playback *playback;
	struct sv_echo *echo; /* or NULL */
	struct sv_ring *arrivals;
	sv_call_number call;
	struct sv_hooks hooks;
};

struct sv_downlink_status {
	struct sv_playout_stats playout;
	float level;
};

struct sv_downlink;

/* NULL on failure. */
struct sv_downlink *sv_downlink_start(const struct sv_downlink_config *config,
                                      struct sv_error *err);

/* Call once. Reception reports go to `sender`, which must outlive the downlink. */
SV_MUST_USE bool sv_downlink_connect(struct sv_downlink *downlink,
                                     const struct sv_voice_format *format, struct sv_sender *sender,
                                     struct sv_error *err);

/* Goes back to tones alone, for good. */
void sv_downlink_disconnect(struct sv_downlink *downlink);

/* Replaces the tone that is playing. */
void sv_downlink_play(struct sv_downlink *downlink, enum sv_tone tone);

/* Returns within about a frame. Takes NULL. */
void sv_downlink_stop(struct sv_downlink *downlink);

/* Fresh if it is asked for twice a second or more. */
struct sv_downlink_status sv_downlink_status(struct sv_downlink *downlink);
