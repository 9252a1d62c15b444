#include "dsp/echo/finder.h"

#include <math.h>
#include <string.h>

#include "dsp/bands.h"
#include "dsp/vector.h"

#define MEMORY 0.98F
#define SILENT 5e-4F /* a bin's size, in noise of about one 16-bit step */

/* How many times the correlation's mean size a peak must reach. */
#define PROMINENCE 7.0F
#define AGREEMENT 24 /* samples */
#define REST_FRAMES 2

static void take_phases(const struct sv_block_tools *tools, float *block, const float *frame,
                        struct sv_finder_phases *phases)
{
	struct sv_spectrum spectrum;
	float mean = 0;

	sv_slide_in(block, SV_BLOCK_HEARD, frame, SV_HALF_FRAME);
	sv_block_analyse(tools, block, 0, &spectrum);
	for (size_t i = 0; i < SV_FINDER_BINS; i++) {
		phases->size[i] = sqrtf(sv_spectrum_power(&spectrum, SV_FINDER_FIRST_BIN + i));
		mean += phases->size[i] / SV_FINDER_BINS;
	}
	phases->is_silent = mean < SILENT / 4;
	/* Bins that hold only the leakage of a tone would all agree on a false peak. */
	SV_SIMD
	for (size_t i = 0; i < SV_FINDER_BINS; i++) {
		phases->size[i] += SILENT + mean / 32;
		phases->re[i] = spectrum.re[SV_FINDER_FIRST_BIN + i] / phases->size[i];
		phases->im[i] = spectrum.im[SV_FINDER_FIRST_BIN + i] / phases->size[i];
	}
}

/* Returns how strong the evidence now is, for the frames that went into it. */
SV_WIDE static float gather(struct sv_finder_evidence *restrict evidence,
                            const struct sv_finder_phases *played,
                            const struct sv_finder_phases *heard)
{
	float strength = 0, ratio = 0;

	if (played->is_silent || heard->is_silent)
		return 0;
	SV_SIMD_SUM(strength, ratio)
	for (size_t i = 0; i < SV_FINDER_BINS; i++) {
		evidence->re[i] = MEMORY * evidence->re[i] + heard->re[i] * played->re[i] +
		                  heard->im[i] * played->im[i];
		evidence->im[i] = MEMORY * evidence->im[i] + heard->im[i] * played->re[i] -
		                  heard->re[i] * played->im[i];
		strength += evidence->re[i] * evidence->re[i] + evidence->im[i] * evidence->im[i];
		ratio += played->size[i] / heard->size[i];
	}
	evidence->at_unit_gain = MEMORY * evidence->at_unit_gain + ratio * 2 / SV_BLOCK;
	evidence->frames = MEMORY * evidence->frames + 1;
	return strength / (evidence->frames + 1);
}

/* Looks within a frame either way of one lag. */
static bool find_peak(const struct sv_finder *finder, const struct sv_block_tools *tools,
                      size_t lag, struct sv_sighting *peak)
{
	const struct sv_finder_evidence *evidence = &finder->evidence[lag];
	struct sv_spectrum spectrum = { 0 };
	float correlation[SV_BLOCK], energy = 0;
	size_t best = SV_BLOCK / 2;

	/* Turning every other bin round moves lag 0 to the middle. */
	for (size_t i = 0; i < SV_FINDER_BINS; i++) {
		spectrum.re[SV_FINDER_FIRST_BIN + i] = i % 2 ? -evidence->re[i] : evidence->re[i];
		spectrum.im[SV_FINDER_FIRST_BIN + i] = i % 2 ? -evidence->im[i] : evidence->im[i];
	}
	sv_fft_inverse(&tools->fft, &spectrum, correlation);
	for (size_t i = SV_BLOCK / 2 - SV_HALF_FRAME; i < SV_BLOCK / 2 + SV_HALF_FRAME; i++) {
		energy += correlation[i] * correlation[i];
		if (fabsf(correlation[i]) > fabsf(correlation[best]))
			best = i;
	}

	float before = correlation[best - 1], top = correlation[best],
	      after = correlation[best + 1];
	float bend = 2 * top - before - after;

	if (fabsf(top) <= PROMINENCE * sqrtf(energy / (2 * SV_HALF_FRAME)) || bend == 0)
		return false;
	peak->lag = ((double)lag - SV_FINDER_EARLY) * SV_FRAME_SAMPLES + 2 * (double)best -
	            SV_BLOCK + (after - before) / bend;
	peak->gain = fabsf(top) / evidence->at_unit_gain;
	return true;
}

static size_t likeliest_lag(struct sv_finder *finder)
{
	size_t best = SV_FINDER_LAGS;
	float strongest = 0;

	for (size_t lag = 0; lag < SV_FINDER_LAGS && lag <= finder->frames; lag++) {
		size_t ahead = finder->frames + SV_FINDER_EARLY - lag;
		size_t played = SV_MIN(ahead, finder->frames);
		size_t heard = finder->frames - SV_MIN(ahead - played, finder->frames);
		float strength =
			gather(&finder->evidence[lag], &finder->played[played % SV_FINDER_LAGS],
		               &finder->heard[heard % SV_COUNT(finder->heard)]);

		if (strength > strongest) {
			strongest = strength;
			best = lag;
		}
	}
	return best;
}

bool sv_finder_run(struct sv_finder *finder, const struct sv_block_tools *tools,
                   const float played[static SV_HALF_FRAME],
                   const float heard[static SV_HALF_FRAME], struct sv_sighting *sighting)
{
	finder->frames++;
	take_phases(tools, finder->played_block, played,
	            &finder->played[finder->frames % SV_FINDER_LAGS]);
	take_phases(tools, finder->heard_block, heard,
	            &finder->heard[finder->frames % SV_COUNT(finder->heard)]);
	if (finder->rest > 0) {
		finder->rest--;
		return false;
	}

	size_t lag = likeliest_lag(finder);

	if (lag == SV_FINDER_LAGS || !find_peak(finder, tools, lag, sighting))
		return false;

	bool agrees = finder->has_peak && fabs(sighting->lag - finder->last_peak) < AGREEMENT;

	finder->has_peak = true;
	finder->last_peak = sighting->lag;
	finder->rest = REST_FRAMES;
	memset(finder->evidence, 0, sizeof finder->evidence);
	return agrees;
}
