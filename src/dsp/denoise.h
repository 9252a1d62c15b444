/* Noise suppression and gain control, for a microphone in a noisy or distant place. */
#pragma once

#include "base/sound.h"

#define SV_DENOISE_DELAY 480 /* samples: 10 ms */

struct sv_denoise;

/* NULL if memory is short. */
SV_MUST_USE struct sv_denoise *sv_denoise_new(void);
void sv_denoise_free(struct sv_denoise *denoise); /* takes NULL */

/* Works in place, after echo cancellation, and delays the sound by SV_DENOISE_DELAY. Never
 * allocates. The result is within full scale. A frame of zeros, as when muted, stays so and teaches
 * it nothing. */
void sv_denoise_run(struct sv_denoise *denoise, float frame[static SV_FRAME_SAMPLES]);
