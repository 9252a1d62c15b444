/* The capture thread: microphone, echo canceller, encoder, seal, transport. */
#pragma once

#include "audio/capture.h"
#include "channel/sender.h"
#include "dsp/echo.h"
#include "engine/hooks.h"
#include "engine/level.h"
#include "frame/format.h"
#include "net/transport.h"

/* All that it points to must outlive the uplink. */
struct sv_uplink_config {
	struct sv_capture *capture;
	struct sv_echo *echo; /* or NULL */
	bool denoises;
	const atomic_bool *is_muted;
	struct sv_voice_format format;
	struct sv_sender *sender;
	struct sv_transport *transport;
	struct sv_hooks hooks;
};

struct sv_uplink_status {
	uint64_t packets;
	uint64_t unsent; /* packets that the system refused */
	float level;
	float peer_loss; /* the share of our packets that the peer lately missed */
	sv_time margin;  /* from a tick to its packet */
};

struct sv_uplink;

/* NULL on failure. */
struct sv_uplink *sv_uplink_start(const struct sv_uplink_config *config, struct sv_error *err);

/* Ends the thread, within about a frame; the status is then final. */
void sv_uplink_halt(struct sv_uplink *uplink);

/* Halts and frees it. Takes NULL. */
void sv_uplink_stop(struct sv_uplink *uplink);

struct sv_uplink_status sv_uplink_status(const struct sv_uplink *uplink);
