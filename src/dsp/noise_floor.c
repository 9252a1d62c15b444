#include "dsp/noise_floor.h"

#define SPAN_FRAMES 18
#define SMOOTHING 0.4F

/* Narrow bands waver more, so their minimum lies further under their mean. */
static float bias(size_t band)
{
	return 1.3F + 1.7F * (float)(SV_BANDS - band) / SV_BANDS;
}

void sv_noise_floor_update(struct sv_noise_floor *noise, const float power[static SV_BANDS],
                           const float *other)
{
	size_t spans = SV_MIN(noise->frames / SPAN_FRAMES + 1, SV_NOISE_SPANS);
	float *least = noise->least[noise->frames / SPAN_FRAMES % SV_NOISE_SPANS];
	bool is_new_span = noise->frames % SPAN_FRAMES == 0;

	for (size_t band = 0; band < SV_BANDS; band++) {
		/* Following a steep fall at once finds the floor in the briefest of pauses. */
		float smoothed = noise->frames ? SV_MIN(noise->smoothed[band], 8 * power[band])
		                               : power[band];

		smoothed += SMOOTHING * (power[band] - smoothed);
		noise->smoothed[band] = smoothed;
		if (other && other[band] > smoothed / 4 && smoothed > noise->power[band] / 10)
			smoothed = noise->power[band] / bias(band);
		least[band] = is_new_span ? smoothed : SV_MIN(least[band], smoothed);
		for (size_t span = 0; span < spans; span++)
			smoothed = SV_MIN(smoothed, noise->least[span][band]);
		noise->power[band] = bias(band) * smoothed;
	}
	noise->frames++;
}
