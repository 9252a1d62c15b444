#include "frame/delay_histogram.h"

#include <math.h>

enum {
	NEVER_BIN = SV_WAIT_BINS - 1,
	HINDSIGHT_FRAMES = 16,
	LUMP_FRAMES = 8,
	TROUBLE_MS = 5,
	STATS_PACKETS = 200,
};

#define MEMORY_SECONDS 20.0
#define MISHAP_SPAN (300 * SV_MS)
#define ROUGH_COPY_WORTH 0.88F

/* The memory shortens after a calm of this long, in which this many troubles were to be expected.
 */
#define STALE_MEMORY_SECONDS 2.0
#define CALM_SECONDS 5.0
#define TROUBLES_OVERDUE 12.0

void sv_delay_histogram_init(struct sv_delay_histogram *survey,
                             const struct sv_voice_format *format)
{
	*survey = (struct sv_delay_histogram){ .format = *format };
	sv_arrivals_init(&survey->arrivals, sv_voice_tick(format));
}

/* How many packets to wait before taking one for lost. */
static int64_t hindsight(const struct sv_delay_histogram *survey)
{
	return SV_MAX(HINDSIGHT_FRAMES / (int64_t)survey->format.frames_per_packet,
	              2 * (int64_t)SV_SCHEME_REACH);
}

static size_t bin_of(sv_time transit, sv_time least)
{
	if (transit == SV_NEVER)
		return NEVER_BIN;
	return (size_t)SV_CLAMP((transit - least + SV_MS / 2) / SV_MS, 0, NEVER_BIN);
}

/* Enters a packet whose own transit was `own`, and which protection had to offer by `spare`. */
static void enter(struct sv_delay_histogram *survey, enum sv_scheme_id id, size_t own, size_t spare,
                  float weight)
{
	float saved = weight;

	/* A rough copy undoes most of the harm of a loss, but only for a packet's last frame. */
	if (id == SV_SCHEME_ROUGH_COPY)
		saved *= ROUGH_COPY_WORTH / (float)survey->format.frames_per_packet;
	survey->needed[id][SV_MIN(own, spare)] += saved;
	survey->needed[id][own] += weight - saved;
}

static sv_time spare_transit(const struct sv_delay_histogram *survey, enum sv_scheme_id id,
                             int64_t counter)
{
	if (id != SV_SCHEME_ROUGH_COPY)
		return sv_arrivals_by_parity(&survey->arrivals, id, counter);

	sv_time next = sv_arrivals_transit(&survey->arrivals, counter + 1);

	return next == SV_NEVER ? SV_NEVER : next + SV_FRAME_NS;
}

static void count_mishap(struct sv_delay_histogram *survey, int64_t counter, size_t needed_ms)
{
	for (size_t ms = 0; ms < needed_ms; ms++)
		if (counter >= survey->next_mishap[ms]) {
			survey->mishaps[ms]++;
			survey->next_mishap[ms] = counter + MISHAP_SPAN / survey->arrivals.tick;
		}
}

static void track_calm(struct sv_delay_histogram *survey, bool is_troubled)
{
	survey->calm += sv_seconds(survey->arrivals.tick);
	if (is_troubled) {
		survey->troubles = survey->troubles * exp(-survey->calm / MEMORY_SECONDS) + 1;
		survey->calm = 0;
	}
}

static void judge(struct sv_delay_histogram *survey, int64_t counter)
{
	const struct sv_arrivals *arrivals = &survey->arrivals;
	int64_t span = hindsight(survey);

	/* The later of the two floors keeps a lasting step in delay from passing for jitter. */
	sv_time before = sv_arrivals_least_transit(arrivals, counter - 2 * span, counter);
	sv_time after = sv_arrivals_least_transit(arrivals, counter, counter + span);
	sv_time least = SV_MAX(before, after), own = sv_arrivals_transit(arrivals, counter);

	if (least == SV_NEVER)
		return;

	/* Double losses are too rare to learn from quickly, so each packet also counts a little as
	 * if it had been lost, and a real loss counts half. */
	float imagined = (float)survey->loss;

	survey->weight += 1 + imagined;
	for (enum sv_scheme_id id = 0; id < SV_SCHEME_COUNT; id++) {
		size_t spare = bin_of(spare_transit(survey, id, counter), least);

		enter(survey, id, bin_of(own, least), spare, own == SV_NEVER ? 0.5F : 1);
		enter(survey, id, NEVER_BIN, spare, imagined);
	}

	count_mishap(survey, counter, bin_of(own, least));
	track_calm(survey, bin_of(own, least) > TROUBLE_MS);

	double share = 1 / SV_CLAMP(survey->weight, 1, STATS_PACKETS);

	survey->loss += share * ((own == SV_NEVER) - survey->loss);
	if (own != SV_NEVER)
		survey->jitter_ns += share * ((double)(own - least) - survey->jitter_ns);
}

static void fade(float histogram[static SV_WAIT_BINS], float kept)
{
	for (size_t ms = 0; ms < SV_WAIT_BINS; ms++) {
		float left = histogram[ms] * kept;

		histogram[ms] = left > 1e-6F ? left : 0; /* denormals are slow */
	}
}

static void forget(struct sv_delay_histogram *survey, double elapsed)
{
	/* A calm too long to be chance means that the network has changed. */
	bool is_stale = survey->calm > CALM_SECONDS &&
	                survey->troubles * survey->calm / MEMORY_SECONDS > TROUBLES_OVERDUE;
	float kept = (float)(1 - elapsed / (is_stale ? STALE_MEMORY_SECONDS : MEMORY_SECONDS));

	survey->weight *= kept;
	fade(survey->mishaps, kept);
	for (size_t id = 0; id < SV_SCHEME_COUNT; id++)
		fade(survey->needed[id], kept);
}

double sv_delay_histogram_note(struct sv_delay_histogram *survey, uint32_t counter, sv_time arrival)
{
	int64_t packets = LUMP_FRAMES / survey->format.frames_per_packet;
	double lump = sv_seconds(packets * survey->arrivals.tick), added = 0;

	sv_arrivals_note(&survey->arrivals, counter, arrival);
	survey->judged = SV_MAX(survey->judged, survey->arrivals.first);
	while (survey->judged + hindsight(survey) <= survey->arrivals.newest) {
		judge(survey, survey->judged++);
		if (survey->judged % packets == 0 && survey->weight > 0) {
			forget(survey, lump);
			added += lump;
		}
	}
	return added;
}

sv_time sv_delay_histogram_quickest(const struct sv_delay_histogram *survey)
{
	int64_t newest = survey->arrivals.newest;

	return sv_arrivals_least_transit(&survey->arrivals, newest - 2 * hindsight(survey), newest);
}
