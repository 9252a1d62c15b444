/* What a network is told about each band. All are ratios, so that loudness alone means nothing.
 * The networks are trained on exactly these: a change needs tools/networks/train.sh to be run. */
#pragma once

#include "dsp/bands.h"

#define SV_FEATURES_MAX 16

/* Starts zeroed. */
struct sv_features {
	float power[SV_BANDS]; /* of the sound that is to be cleaned */
	float rows[SV_FEATURES_MAX][SV_BANDS];
	size_t count;

	/* Logarithms: of `power`, of its recent mean, and of the recent peaks of its total. */
	float log_power[SV_BANDS], log_mean[SV_BANDS], log_peak;
	bool has_begun;
};

/* Starts the next step's rows with three that compare the sound with its own past. */
void sv_features_begin(struct sv_features *features, const float power[static SV_BANDS]);

/* Adds a row that compares another power with the sound's. */
void sv_features_compare(struct sv_features *features, const float power[static SV_BANDS]);

/* Adds a row of values from about -1 to 1. */
void sv_features_add(struct sv_features *features, const float values[static SV_BANDS]);
