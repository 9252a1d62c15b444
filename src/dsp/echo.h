/* Removes from the microphone what came out of the speaker.
 *
 * The playback thread calls sv_echo_played and the capture thread sv_echo_cancel. Neither
 * allocates, locks or waits for the other. */
#pragma once

#include "base/sound.h"

struct sv_echo;

/* NULL if memory is short. */
SV_MUST_USE struct sv_echo *sv_echo_new(void);
void sv_echo_free(struct sv_echo *echo); /* takes NULL */

/* Takes everything written to the speaker, tones and silence too, and the instant at which the
 * first of these samples will be heard. */
void sv_echo_played(struct sv_echo *echo, const float *samples, size_t count, sv_time heard_at);

/* Cleans a frame in place, adding no delay; `captured_at` is the instant of its last sample.
 * Until an echo is found the frame is left exactly as it is. Give it every frame, muted or not. */
void sv_echo_cancel(struct sv_echo *echo, float frame[static SV_FRAME_SAMPLES],
                    sv_time captured_at);
