#include "frame/delay_histogram.h"

#include <math.h>
#include <string.h>

enum {
	NEVER_BIN = SV_WAIT_BINS - 1,
	HINDSIGHT_FRAMES = 16,
	LUMP_FRAMES = 8,
	TROUBLE_MS = 5,
	STATS_PACKETS = 200,
};

#define MEMORY_SECONDS 20.0
#define MISHAP_SPAN (300 * SV_MS)
#define KEPT_AT_REBUNDLING 0.05F /* parity now takes another time to come */
#define ROUGH_COPY_WORTH 0.88F

/* The memory shortens after a calm of this long, in which this many troubles were to be expected.
 */
#define STALE_MEMORY_SECONDS 2.0
#define CALM_SECONDS 5.0
#define TROUBLES_OVERDUE 12.0

void sv_delay_histogram_init(struct sv_delay_histogram *histogram,
                             const struct sv_voice_format *format)
{
	*histogram = (struct sv_delay_histogram){ .frames = format->frames_per_packet };
	sv_arrivals_init(&histogram->arrivals, sv_voice_tick(format));
}

/* How many packets to wait before taking one for lost. */
static int64_t hindsight(const struct sv_delay_histogram *histogram)
{
	return SV_MAX(HINDSIGHT_FRAMES / (int64_t)histogram->frames, 2 * (int64_t)SV_SCHEME_REACH);
}

static size_t bin_of(sv_time transit, sv_time least)
{
	if (transit == SV_NEVER)
		return NEVER_BIN;
	return (size_t)SV_CLAMP((transit - least + SV_MS / 2) / SV_MS, 0, NEVER_BIN);
}

/* Enters a packet whose own transit was `own`, and which protection had to offer by `spare`. */
static void enter(struct sv_delay_histogram *histogram, enum sv_scheme_id id, size_t own,
                  size_t spare, float weight)
{
	float saved = weight;

	/* A rough copy undoes most of the harm of a loss, but only for a packet's last frame. */
	if (id == SV_SCHEME_ROUGH_COPY)
		saved *= ROUGH_COPY_WORTH / (float)histogram->frames;
	histogram->needed[id][SV_MIN(own, spare)] += saved;
	histogram->needed[id][own] += weight - saved;
}

static sv_time spare_transit(const struct sv_delay_histogram *histogram, enum sv_scheme_id id,
                             int64_t counter)
{
	if (id != SV_SCHEME_ROUGH_COPY)
		return sv_arrivals_by_parity(&histogram->arrivals, id, counter);

	sv_time next = sv_arrivals_transit(&histogram->arrivals, counter + 1);

	return next == SV_NEVER ? SV_NEVER : next + histogram->arrivals.tick / histogram->frames;
}

static void count_mishap(struct sv_delay_histogram *histogram, int64_t counter, size_t needed_ms)
{
	for (size_t ms = 0; ms < needed_ms; ms++)
		if (counter >= histogram->next_mishap[ms]) {
			histogram->mishaps[ms]++;
			histogram->next_mishap[ms] =
				counter + MISHAP_SPAN / histogram->arrivals.tick;
		}
}

static void track_calm(struct sv_delay_histogram *histogram, bool is_troubled)
{
	histogram->calm += sv_seconds(histogram->arrivals.tick);
	if (is_troubled) {
		histogram->troubles =
			histogram->troubles * exp(-histogram->calm / MEMORY_SECONDS) + 1;
		histogram->calm = 0;
	}
}

static void judge(struct sv_delay_histogram *histogram, int64_t counter)
{
	const struct sv_arrivals *arrivals = &histogram->arrivals;
	int64_t span = hindsight(histogram);

	/* The later of the two floors keeps a lasting step in delay from passing for jitter. */
	sv_time before = sv_arrivals_least_transit(arrivals, counter - 2 * span, counter);
	sv_time after = sv_arrivals_least_transit(arrivals, counter, counter + span);
	sv_time least = SV_MAX(before, after), own = sv_arrivals_transit(arrivals, counter);

	if (least == SV_NEVER)
		return;

	/* Double losses are too rare to learn from quickly, so each packet also counts a little as
	 * if it had been lost, and a real loss counts half. */
	float imagined = (float)histogram->loss;

	/* So does a packet that a stall held up, since it is played all the same. */
	float weight = own == SV_NEVER || sv_arrivals_is_bunched(arrivals, counter) ? 0.5F : 1;

	histogram->weight += 1 + imagined;
	for (enum sv_scheme_id id = 0; id < SV_SCHEME_COUNT; id++) {
		size_t spare = bin_of(spare_transit(histogram, id, counter), least);

		enter(histogram, id, bin_of(own, least), spare, weight);
		enter(histogram, id, NEVER_BIN, spare, imagined);
	}

	count_mishap(histogram, counter, bin_of(own, least));
	track_calm(histogram, bin_of(own, least) > TROUBLE_MS);

	double share = 1 / SV_CLAMP(histogram->weight, 1, STATS_PACKETS);

	histogram->loss += share * ((own == SV_NEVER) - histogram->loss);
	if (own != SV_NEVER)
		histogram->jitter_ns += share * ((double)(own - least) - histogram->jitter_ns);
}

static void fade(float bins[static SV_WAIT_BINS], float kept)
{
	for (size_t ms = 0; ms < SV_WAIT_BINS; ms++) {
		float left = bins[ms] * kept;

		bins[ms] = left > 1e-6F ? left : 0; /* denormals are slow */
	}
}

static void fade_all(struct sv_delay_histogram *histogram, float kept)
{
	histogram->weight *= kept;
	for (size_t id = 0; id < SV_SCHEME_COUNT; id++)
		fade(histogram->needed[id], kept);
}

static void forget(struct sv_delay_histogram *histogram, double elapsed)
{
	/* A calm too long to be chance means that the network has changed. */
	bool is_stale = histogram->calm > CALM_SECONDS &&
	                histogram->troubles * histogram->calm / MEMORY_SECONDS > TROUBLES_OVERDUE;
	float kept = (float)(1 - elapsed / (is_stale ? STALE_MEMORY_SECONDS : MEMORY_SECONDS));

	fade_all(histogram, kept);
	fade(histogram->mishaps, kept);
}

void sv_delay_histogram_rebundle(struct sv_delay_histogram *histogram, unsigned frames)
{
	sv_arrivals_init(&histogram->arrivals,
	                 histogram->arrivals.tick / histogram->frames * frames);
	histogram->frames = frames;
	histogram->judged = 0;
	memset(histogram->next_mishap, 0, sizeof histogram->next_mishap);
	fade_all(histogram, KEPT_AT_REBUNDLING);
}

void sv_delay_histogram_excuse(struct sv_delay_histogram *histogram)
{
	histogram->judged = histogram->arrivals.newest + 1;
}

double sv_delay_histogram_note(struct sv_delay_histogram *histogram, uint32_t counter,
                               sv_time arrival)
{
	int64_t packets = LUMP_FRAMES / histogram->frames;
	double lump = sv_seconds(packets * histogram->arrivals.tick), added = 0;

	sv_arrivals_note(&histogram->arrivals, counter, arrival);
	histogram->judged = SV_MAX(histogram->judged, histogram->arrivals.first);
	while (histogram->judged + hindsight(histogram) <= histogram->arrivals.newest) {
		judge(histogram, histogram->judged++);
		if (histogram->judged % packets == 0 && histogram->weight > 0) {
			forget(histogram, lump);
			added += lump;
		}
	}
	return added;
}

sv_time sv_delay_histogram_quickest(const struct sv_delay_histogram *histogram)
{
	int64_t newest = histogram->arrivals.newest;

	return sv_arrivals_least_transit(&histogram->arrivals, newest - 2 * hindsight(histogram),
	                                 newest);
}
