#include "bench/latency/probe.h"

#include <math.h>
#include <stdlib.h>

#include "base/prng.h"

/* The least correlation that counts as found. Unrelated sound reaches about 0.6 and 0.25. */
#define CONTOUR_ALONE_MIN 0.8
#define WAVEFORM_MIN 0.35

enum {
	MS = SV_SAMPLE_RATE / 1000,
	BURST_MS_MIN = 40,
	GAP_MS_MIN = 25,
	SPREAD_MS = 50,
	FADE_SAMPLES = 3 * MS,

	WAVE_STEP = 6, /* waveforms are compared at 8 kHz */
	WAVE_MS = MS / WAVE_STEP,
	SMOOTHING_MS = 9,
	CONTEXT_MS = 400, /* on each side of a burst, for the contour */
	REFINEMENT_MS = 60,
};

/* White noise through two poles at about 3 kHz and a zero at about 300 Hz. */
static void fill_burst(float *sound, size_t len, float gain, struct sv_prng *prng)
{
	float once = 0, twice = 0, rumble = 0;

	for (size_t i = 0; i < len; i++) {
		once += 0.3f * ((float)sv_prng_unit(prng) - 0.5f - once);
		twice += 0.3f * (once - twice);
		rumble += 0.04f * (twice - rumble);
		sound[i] = gain * (twice - rumble) *
		           fminf((float)SV_MIN(i, len - i) / FADE_SAMPLES, 1);
	}
}

bool sv_probe_make(struct sv_probe *probe, size_t len, uint64_t seed)
{
	struct sv_prng prng = { seed };

	*probe = (struct sv_probe){
		.sound = calloc(len, sizeof *probe->sound),
		.len = len,
		.bursts = calloc(len / MS / (BURST_MS_MIN + GAP_MS_MIN) + 1, sizeof *probe->bursts),
	};
	if (!probe->sound || !probe->bursts)
		return false;
	for (size_t at = 0;;) {
		size_t start = at + MS * (GAP_MS_MIN + sv_prng_below(&prng, SPREAD_MS));

		at = start + MS * (BURST_MS_MIN + sv_prng_below(&prng, SPREAD_MS));
		if (at > len)
			return true;
		fill_burst(probe->sound + start, at - start, 0.6f + (float)sv_prng_unit(&prng),
		           &prng);
		probe->bursts[probe->burst_count++] = (struct sv_burst){ start, at - start };
	}
}

void sv_probe_free(struct sv_probe *probe)
{
	free(probe->sound);
	free(probe->bursts);
}

/* A sound as it is compared: its waveform at 8 kHz, and its loudness each millisecond. */
struct outline {
	float *wave, *contour;
	size_t ms;
};

static bool make_outline(struct outline *outline, const float *sound, size_t len)
{
	size_t ms = len / MS, wave_len = ms * WAVE_MS, reach = SMOOTHING_MS * WAVE_MS / 2;

	*outline =
		(struct outline){ calloc(wave_len, sizeof(float)), calloc(ms, sizeof(float)), ms };
	if (!outline->wave || !outline->contour)
		return false;
	for (size_t i = 0; i < wave_len * WAVE_STEP; i++)
		outline->wave[i / WAVE_STEP] += sound[i];
	for (size_t i = 0, middle = 0; i < ms; i++, middle += WAVE_MS)
		for (size_t at = SV_MAX(middle, reach) - reach;
		     at < SV_MIN(middle + reach, wave_len); at++)
			outline->contour[i] += fabsf(outline->wave[at]);
	return true;
}

static void free_outline(struct outline *outline)
{
	free(outline->wave);
	free(outline->contour);
}

/* Pearson's; 0 if either is flat. */
static double correlation(const float *a, const float *b, size_t len)
{
	double sum_a = 0, sum_b = 0, aa = 0, bb = 0, ab = 0, n = (double)len;

	for (size_t i = 0; i < len; i++) {
		sum_a += a[i];
		sum_b += b[i];
		aa += (double)a[i] * a[i];
		bb += (double)b[i] * b[i];
		ab += (double)a[i] * b[i];
	}
	double spread = (aa - sum_a * sum_a / n) * (bb - sum_b * sum_b / n);

	return spread > 1e-12 ? (ab - sum_a * sum_b / n) / sqrt(spread) : 0;
}

struct match {
	size_t lag;
	double score;
};

/* A speaker may be wired either way round, so a waveform's sign does not count. */
static struct match best_match(const float *said, const float *heard, size_t len, size_t first_lag,
                               size_t last_lag, bool ignores_sign)
{
	struct match best = { 0, 0 };

	for (size_t lag = first_lag; lag <= last_lag; lag++) {
		double score = correlation(said, heard + lag, len);

		if (ignores_sign)
			score = fabs(score);
		if (score > best.score)
			best = (struct match){ lag, score };
	}
	return best;
}

/* The contour around the burst says roughly where it is, and its waveform exactly. NAN if lost. */
static double delay_of(const struct sv_burst *burst, const struct outline *said,
                       const struct outline *heard, bool keeps_waveform)
{
	size_t start = burst->start / MS, len = burst->len / MS, longest = heard->ms - said->ms;
	size_t from = SV_MAX(start, CONTEXT_MS) - CONTEXT_MS;
	size_t to = SV_MIN(start + len + CONTEXT_MS, said->ms);
	struct match rough = best_match(said->contour + from, heard->contour + from, to - from, 0,
	                                longest, false);

	if (!keeps_waveform)
		return rough.score >= CONTOUR_ALONE_MIN ? (double)rough.lag : NAN;
	struct match exact = best_match(
		said->wave + start * WAVE_MS, heard->wave + start * WAVE_MS, len * WAVE_MS,
		(SV_MAX(rough.lag, REFINEMENT_MS) - REFINEMENT_MS) * WAVE_MS,
		SV_MIN(rough.lag + REFINEMENT_MS, longest) * WAVE_MS, true);

	return exact.score >= WAVEFORM_MIN ? (double)exact.lag / WAVE_MS : NAN;
}

bool sv_probe_find(const struct sv_probe *probe, const struct sv_probe_search *search,
                   double *delays_ms, size_t *count)
{
	struct outline said = { .ms = 0 }, heard = { .ms = 0 };
	bool ok = make_outline(&said, probe->sound, probe->len) &&
	          make_outline(&heard, search->heard, search->len);

	*count = 0;
	for (size_t i = search->first_burst; ok && i < probe->burst_count; i++) {
		double delay = delay_of(&probe->bursts[i], &said, &heard, search->keeps_waveform);

		if (isfinite(delay))
			delays_ms[(*count)++] = delay;
	}
	free_outline(&said);
	free_outline(&heard);
	return ok;
}
