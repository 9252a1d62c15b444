#include "dsp/features.h"

#include <math.h>

/* Shares of the way, in each step. */
#define MEAN_RATE 0.01F
#define PEAK_RISE 0.15F
#define PEAK_FALL 0.003F

#define FIRST_BAND 2     /* under it is rumble */
#define BAND_OF_PEAK 7   /* how far a typical band lies under the peaks: 30 dB */
#define SCALE 0.25F      /* 17 dB becomes 1 */
#define LIMIT 3.5F       /* 60 dB */
#define POWER_MIN 1e-13F /* about a tenth of the rounding noise of 16 bits */

static float scaled(float log_ratio)
{
	return SV_CLAMP(log_ratio * SCALE, -LIMIT, LIMIT);
}

void sv_features_begin(struct sv_features *features, const float power[static SV_BANDS])
{
	float log_total = logf(sv_bands_total(power, FIRST_BAND) + POWER_MIN);
	float rate = log_total > features->log_peak ? PEAK_RISE : PEAK_FALL;

	features->log_peak += (features->has_begun ? rate : 1) * (log_total - features->log_peak);
	for (size_t band = 0; band < SV_BANDS; band++) {
		float now = logf(power[band] + POWER_MIN);

		if (!features->has_begun)
			features->log_mean[band] = features->log_power[band] = now;
		features->rows[0][band] = scaled(now - features->log_peak + BAND_OF_PEAK);
		features->rows[1][band] = scaled(now - features->log_mean[band]);
		features->rows[2][band] = scaled(now - features->log_power[band]);
		features->log_mean[band] += MEAN_RATE * (now - features->log_mean[band]);
		features->log_power[band] = now;
		features->power[band] = power[band];
	}
	features->count = 3;
	features->has_begun = true;
}

void sv_features_compare(struct sv_features *features, const float power[static SV_BANDS])
{
	float *row = features->rows[features->count++];

	for (size_t band = 0; band < SV_BANDS; band++)
		row[band] = scaled(logf(power[band] + POWER_MIN) - features->log_power[band]);
}

void sv_features_add(struct sv_features *features, const float values[static SV_BANDS])
{
	memcpy(features->rows[features->count++], values, sizeof features->rows[0]);
}
