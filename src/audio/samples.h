/* Between floats and the sample formats of sound cards. */
#pragma once

#include <alsa/asoundlib.h>

#include "base/base.h"

#define SV_SAMPLE_BYTES_MAX 4

/* The formats that can be converted, best first; SND_PCM_FORMAT_UNKNOWN past the last. */
snd_pcm_format_t sv_samples_format(size_t index);

/* The results are finite and within full scale, whatever the bytes are. */
void sv_samples_decode(snd_pcm_format_t format, const uint8_t *bytes, float *samples, size_t count);

/* Clips at full scale. */
void sv_samples_encode(snd_pcm_format_t format, const float *samples, size_t count, uint8_t *bytes);
