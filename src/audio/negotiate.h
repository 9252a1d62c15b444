/* Opening an ALSA device on the terms that suit a call best. */
#pragma once

#include "audio/stream.h"

/* Returns a prepared, non-blocking, interleaved stream, or NULL.
 * The period is as near `period` samples at SV_SAMPLE_RATE as the device allows. */
SV_MUST_USE snd_pcm_t *sv_negotiate(const struct sv_device_config *config,
                                    snd_pcm_stream_t direction, size_t period,
                                    struct sv_stream_format *format, struct sv_error *err);

/* Makes a speaker start by itself once it holds `threshold` frames. Returns ALSA's error code. */
int sv_negotiate_start(snd_pcm_t *handle, snd_pcm_uframes_t threshold);

/* Stops ALSA from printing its own messages, in the whole process. */
void sv_alsa_silence(void);
