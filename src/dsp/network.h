/* A small recurrent network that tells a voice from what else a microphone hears. The same shape
 * serves against echo and against noise, with different weights.
 *
 * Most of it is applied to every band alike, and sees that band's neighbours; one part sees a
 * summary of them all. It only ever chooses gains, so it cannot add sound of its own. Its time
 * does not depend on the sound, and it never allocates. tools/networks trains it. */
#pragma once

#include "dsp/features.h"

#define SV_NETWORK_CHANNELS 24 /* of each band */
#define SV_NETWORK_SUMMARY 32

/* In 64ths, layer after layer in the order of their use. */
extern const int8_t sv_echo_weights[], sv_noise_weights[];

/* The memory of its two LSTMs. Starts zeroed. */
struct sv_network {
	float band_output[SV_NETWORK_CHANNELS * SV_BANDS],
		band_cell[SV_NETWORK_CHANNELS * SV_BANDS];
	float summary_output[SV_NETWORK_SUMMARY], summary_cell[SV_NETWORK_SUMMARY];
};

/* Takes one step. Writes the share of each band's amplitude that is to be kept, and returns the
 * probability that somebody at this end is speaking. */
float sv_network_run(struct sv_network *network, const int8_t *weights,
                     const struct sv_features *features, float gain[static SV_BANDS]);
