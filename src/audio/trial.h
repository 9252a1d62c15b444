/* A trial of a microphone and a speaker, run as a call runs them: the speaker beeps and the
 * microphone is measured. Nothing that it hears is kept. */
#pragma once

#include "audio/device.h"
#include "base/error.h"

struct sv_trial;

struct sv_trial_status {
	struct sv_device_status microphone, speaker;
	/* From 0 to 1: the microphone's greatest sample since the last look, and since the start.
	 */
	float level, peak;
};

/* Opens both devices and starts a thread for each. `channel` is the microphone's, or 0. NULL on
 * failure. */
SV_MUST_USE struct sv_trial *sv_trial_start(const char *capture, unsigned channel,
                                            const char *playback, struct sv_error *err);
void sv_trial_stop(struct sv_trial *trial); /* takes NULL */

/* Call a few times a second: it also reopens a lost device. */
struct sv_trial_status sv_trial_look(struct sv_trial *trial);
