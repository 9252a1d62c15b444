/* Opening an ALSA device on the terms that suit a call best. */
#pragma once

#include "audio/stream.h"

/* Returns a prepared, non-blocking, interleaved stream that starts only when told to, or NULL.
 * The period asked for is a short one, doubled `doublings` times. */
SV_MUST_USE snd_pcm_t *sv_negotiate(const char *name, snd_pcm_stream_t direction,
                                    unsigned doublings, struct sv_stream_format *format,
                                    struct sv_error *err);

/* Stops ALSA from printing its own messages, in the whole process. */
void sv_alsa_silence(void);
