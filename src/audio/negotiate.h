/* Opening an ALSA device on the terms that suit a call best. */
#pragma once

#include "audio/stream.h"

/* Returns a prepared, non-blocking, interleaved stream, or NULL.
 * The period is as near `period` samples at SV_SAMPLE_RATE as the device allows. It may never
 * return. */
SV_MUST_USE snd_pcm_t *sv_negotiate(const struct sv_device_config *config,
                                    snd_pcm_stream_t direction, size_t period,
                                    struct sv_stream_format *format, struct sv_error *err);

/* Fills in why a device did not open, from ALSA's error code. */
void sv_negotiate_explain(int rc, const char *name, snd_pcm_stream_t direction,
                          struct sv_error *err);

/* Makes a speaker start by itself once it holds `threshold` frames. Returns ALSA's error code. */
int sv_negotiate_start(snd_pcm_t *handle, snd_pcm_uframes_t threshold);

/* Whether this machine has sound cards that this user may not open. ALSA calls those missing. */
bool sv_cards_are_denied(void);

#define SV_JOIN_AUDIO_GROUP "join the audio group (sudo usermod -aG audio $USER) and log in again"
