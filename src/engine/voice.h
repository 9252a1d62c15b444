/* The sound of one call, from its ring to its end: the devices and the two audio threads.
 * All functions are for the main thread. */
#pragma once

#include "engine/downlink.h"
#include "engine/uplink.h"

struct sv_voice_config {
	const char *capture, *playback; /* ALSA's names, or SV_DEVICE_NONE */
	bool cancels_echo, denoises;
	struct sv_hooks hooks;
};

struct sv_voice_status {
	struct sv_uplink_status up;
	struct sv_downlink_status down;
	struct sv_device_status microphone, speaker;
};

struct sv_voice_news {
	enum sv_device_news microphone, speaker;
};

struct sv_voice;

/* Opens the speaker, and checks that the microphone opens; plays nothing yet. NULL on failure. */
struct sv_voice *sv_voice_open(const struct sv_voice_config *config, struct sv_error *err);

/* Starts the speaker, for tones. `line` must outlive the voice. */
SV_MUST_USE bool sv_voice_attach(struct sv_voice *voice, struct sv_line *line, sv_call_number call,
                                 struct sv_error *err);

/* After attach, opens the microphone and starts the voice both ways. Takes over `sender`, on
 * failure too. */
SV_MUST_USE bool sv_voice_connect(struct sv_voice *voice, const struct sv_voice_format *format,
                                  struct sv_sender *sender, struct sv_error *err);

/* Stops the microphone at once, then waits until what has arrived is heard, and a closing tone. */
void sv_voice_finish(struct sv_voice *voice);

/* Takes NULL. */
void sv_voice_close(struct sv_voice *voice);

void sv_voice_play(struct sv_voice *voice, enum sv_tone tone); /* after attach */
void sv_voice_mute(struct sv_voice *voice, bool is_muted);

/* Call a few times a second: reopens lost devices. */
struct sv_voice_news sv_voice_maintain(struct sv_voice *voice);

struct sv_voice_status sv_voice_status(struct sv_voice *voice);
