#include "frame/planner.h"

#include <math.h>

enum {
	NEVER_BIN = SV_WAIT_BINS - 1,
	WAIT_MAX_MS = 400,
	PLAN_EVERY = 8,   /* frames */
	STEP_PACKETS = 4, /* all as late as each other, and the route has changed */
	NUDGE_MS = 3,     /* a change of delay so small that resampling makes it unheard */
	MEND_MS = 80,     /* a packet up to this late still helps those after it */
	TROUBLE_MS = 5,
	YOUNG_PACKETS = 400, /* until it knows this many, it changes its mind more readily */
	STATS_PACKETS = 200,
};

#define MEMORY_SECONDS 20
#define MISHAP_SPAN (300 * SV_MS)
#define CUSHION_MAX (5 * SV_MS)
#define ROUGH_COPY_WORTH 0.88F
#define AFTERMATH_SHARE 0.15 /* of the harm of a loss, done to the frames after it */
#define STALE_MEMORY_SECONDS 2.0
#define CALM_SECONDS 5.0
#define TROUBLES_OVERDUE 12.0
#define REGRET_MAX 0.3   /* about what a change of delay costs, in points x seconds */
#define REPAIR_TICKS 2.4 /* the longest wait for parity, beyond that for jitter */

void sv_planner_init(struct sv_planner *planner, const struct sv_voice_format *format)
{
	*planner = (struct sv_planner){ .format = *format, .plan.wait_ms = NUDGE_MS };
	sv_arrivals_init(&planner->arrivals, sv_voice_tick(format));
}

/* How many packets to wait before taking one for lost. */
static int64_t hindsight(const struct sv_planner *planner)
{
	return SV_MAX(16 / (int64_t)planner->format.frames_per_packet,
	              2 * (int64_t)SV_SCHEME_REACH);
}

static size_t bin_of(sv_time transit, sv_time least)
{
	if (transit == SV_NEVER)
		return NEVER_BIN;
	return (size_t)SV_CLAMP((transit - least + SV_MS / 2) / SV_MS, 0, NEVER_BIN);
}

/* Enters a packet whose own transit was `own`, and which protection had to offer by `spare`. */
static void enter(struct sv_planner *planner, enum sv_scheme_id id, size_t own, size_t spare,
                  float weight)
{
	float saved = weight;

	/* A rough copy undoes most of the harm of a loss, but only for a packet's last frame. */
	if (id == SV_SCHEME_ROUGH_COPY)
		saved *= ROUGH_COPY_WORTH / (float)planner->format.frames_per_packet;
	planner->needed[id][SV_MIN(own, spare)] += saved;
	planner->needed[id][own] += weight - saved;
}

static sv_time spare_transit(const struct sv_planner *planner, enum sv_scheme_id id,
                             int64_t counter)
{
	if (id != SV_SCHEME_ROUGH_COPY)
		return sv_arrivals_by_parity(&planner->arrivals, id, counter);

	sv_time next = sv_arrivals_transit(&planner->arrivals, counter + 1);

	return next == SV_NEVER ? SV_NEVER : next + SV_FRAME_NS;
}

static void count_mishap(struct sv_planner *planner, int64_t counter, size_t needed_ms)
{
	for (size_t ms = 0; ms < needed_ms; ms++)
		if (counter >= planner->next_mishap[ms]) {
			planner->mishaps[ms]++;
			planner->next_mishap[ms] = counter + MISHAP_SPAN / planner->arrivals.tick;
		}
}

static void track_calm(struct sv_planner *planner, bool is_troubled)
{
	planner->calm += sv_seconds(planner->arrivals.tick);
	if (is_troubled) {
		planner->troubles = planner->troubles * exp(-planner->calm / MEMORY_SECONDS) + 1;
		planner->calm = 0;
	}
}

static void judge(struct sv_planner *planner, int64_t counter)
{
	const struct sv_arrivals *arrivals = &planner->arrivals;
	int64_t span = hindsight(planner);

	/* The later of the two floors keeps a lasting step in delay from passing for jitter. */
	sv_time before = sv_arrivals_least_transit(arrivals, counter - 2 * span, counter);
	sv_time after = sv_arrivals_least_transit(arrivals, counter, counter + span);
	sv_time least = SV_MAX(before, after), own = sv_arrivals_transit(arrivals, counter);

	if (least == SV_NEVER)
		return;

	/* Double losses are too rare to learn from quickly, so each packet also counts a little as
	 * if it had been lost, and a real loss counts half. */
	float imagined = (float)planner->loss;

	planner->weight += 1 + imagined;
	for (enum sv_scheme_id id = 0; id < SV_SCHEME_COUNT; id++) {
		size_t spare = bin_of(spare_transit(planner, id, counter), least);

		enter(planner, id, bin_of(own, least), spare, own == SV_NEVER ? 0.5F : 1);
		enter(planner, id, NEVER_BIN, spare, imagined);
	}

	count_mishap(planner, counter, bin_of(own, least));
	track_calm(planner, bin_of(own, least) > TROUBLE_MS);

	double share = 1 / SV_CLAMP(planner->weight, 1, STATS_PACKETS);

	planner->loss += share * ((own == SV_NEVER) - planner->loss);
	if (own != SV_NEVER)
		planner->jitter_ns += share * ((double)(own - least) - planner->jitter_ns);
}

/* Costs are in points of PESQ, fitted to measurements: see docs/voice-path.md. */

/* The share of frames whose loss would do as much harm as the scheme's coarser coding. */
static double coarseness(const struct sv_planner *planner, enum sv_scheme_id id)
{
	double bytes = (double)sv_scheme_piece_bytes(id, &planner->format);

	if (planner->format.codec != SV_CODEC_OPUS)
		return 0;
	if (id == SV_SCHEME_ROUGH_COPY)
		bytes *= 0.67;
	return 0.006 * pow(45 / bytes, 4.3);
}

static double sound_cost(double missed)
{
	return 55 * missed / (1 + 9 * missed);
}

static double delay_cost(size_t ms)
{
	return (double)ms * (0.002 + 3.2e-7 * (double)(ms * ms));
}

/* What a scheme would cost at each wait. */
struct prospect {
	double coarseness, weight;
	size_t tick_ms;
	const float *mishaps;
	float later[SV_WAIT_BINS];   /* the weight of packets that needed a longer wait */
	float overdue[SV_WAIT_BINS]; /* that weight times the milliseconds longer */
};

static void survey(struct prospect *prospect, const struct sv_planner *planner,
                   enum sv_scheme_id id)
{
	float later = 0, overdue = 0;

	prospect->coarseness = coarseness(planner, id);
	prospect->weight = planner->weight;
	prospect->mishaps = planner->mishaps;
	prospect->tick_ms = (size_t)(planner->arrivals.tick / SV_MS);
	for (size_t ms = SV_WAIT_BINS; ms--;) {
		prospect->later[ms] = later;
		prospect->overdue[ms] = overdue += later;
		later += planner->needed[id][ms];
	}
}

/* A packet that is a little late is mended, and only the part that was overdue is missed. Even one
 * that comes much later puts the decoder right for those after it. */
static double cost_at(const struct prospect *prospect, size_t ms)
{
	size_t end = SV_MIN(ms + prospect->tick_ms, NEVER_BIN);
	double unheard = (prospect->overdue[ms] - prospect->overdue[end]) / (double)(end - ms);
	double unmended = prospect->later[ms + MEND_MS];
	double missed = (unheard + AFTERMATH_SHARE * (unmended - unheard)) / prospect->weight;
	double recurring = 1 - 1 / SV_MAX(prospect->mishaps[ms], 1); /* the first may be the last */

	return delay_cost(ms) + sound_cost(prospect->coarseness + recurring * missed);
}

static size_t best_wait(const struct prospect *prospect, size_t most_ms)
{
	double least = INFINITY;
	size_t best = 0;

	for (size_t ms = 0; ms <= most_ms && delay_cost(ms) < least; ms++) {
		double cost = cost_at(prospect, ms);

		if (cost < least) {
			least = cost;
			best = ms;
		}
	}
	return best;
}

static bool is_nudge(struct sv_plan from, struct sv_plan to)
{
	return from.scheme == to.scheme && to.wait_ms <= from.wait_ms + NUDGE_MS &&
	       from.wait_ms <= to.wait_ms + NUDGE_MS;
}

static bool is_regretted(const struct sv_planner *planner)
{
	return planner->regret > REGRET_MAX * SV_MIN(planner->weight / YOUNG_PACKETS, 1);
}

static size_t longest_wait(const struct sv_planner *planner, enum sv_scheme_id id)
{
	double ns = REPAIR_TICKS * (double)planner->arrivals.tick + 2 * planner->jitter_ns;

	return id == SV_SCHEME_PLAIN ? WAIT_MAX_MS : (size_t)SV_MIN(ns / SV_MS, WAIT_MAX_MS);
}

static void replan(struct sv_planner *planner, double elapsed)
{
	struct sv_plan best = planner->plan;
	double least = INFINITY, present = 0;

	for (enum sv_scheme_id id = 0; id < SV_SCHEME_COUNT; id++) {
		struct prospect prospect;

		if (!sv_scheme_fits(id, &planner->format))
			continue;
		survey(&prospect, planner, id);

		size_t ms = best_wait(&prospect, longest_wait(planner, id));

		if (id == planner->plan.scheme)
			present = cost_at(&prospect, planner->plan.wait_ms);
		if (cost_at(&prospect, ms) < least) {
			least = cost_at(&prospect, ms);
			best = (struct sv_plan){ id, ms };
		}
	}
	planner->regret = SV_MAX(planner->regret + (present - least) * elapsed, 0);
	if (is_nudge(planner->plan, best) || is_regretted(planner)) {
		planner->plan = best;
		planner->regret = 0;
	}
}

static void fade(float histogram[static SV_WAIT_BINS], float kept)
{
	for (size_t ms = 0; ms < SV_WAIT_BINS; ms++) {
		float left = histogram[ms] * kept;

		histogram[ms] = left > 1e-6F ? left : 0; /* denormals are slow */
	}
}

static void forget(struct sv_planner *planner, double elapsed)
{
	/* A calm too long to be chance means that the network has changed. */
	bool is_stale = planner->calm > CALM_SECONDS &&
	                planner->troubles * planner->calm / MEMORY_SECONDS > TROUBLES_OVERDUE;
	float kept = (float)(1 - elapsed / (is_stale ? STALE_MEMORY_SECONDS : MEMORY_SECONDS));

	planner->weight *= kept;
	fade(planner->mishaps, kept);
	for (size_t id = 0; id < SV_SCHEME_COUNT; id++)
		fade(planner->needed[id], kept);
}

void sv_planner_note(struct sv_planner *planner, uint32_t counter, sv_time arrival)
{
	int64_t packets = PLAN_EVERY / planner->format.frames_per_packet;
	double elapsed = sv_seconds(packets * planner->arrivals.tick);

	sv_arrivals_note(&planner->arrivals, counter, arrival);
	planner->judged = SV_MAX(planner->judged, planner->arrivals.first);
	while (planner->judged + hindsight(planner) <= planner->arrivals.newest) {
		judge(planner, planner->judged++);
		if (planner->judged % packets == 0 && planner->weight > 0) {
			forget(planner, elapsed);
			replan(planner, elapsed);
		}
	}
}

static sv_time least_of_last(const struct sv_planner *planner, int64_t packets)
{
	int64_t newest = planner->arrivals.newest;

	return sv_arrivals_least_transit(&planner->arrivals, newest + 1 - packets, newest);
}

sv_time sv_planner_quickest(const struct sv_planner *planner)
{
	return least_of_last(planner, 2 * hindsight(planner));
}

sv_time sv_planner_lag(const struct sv_planner *planner)
{
	/* The few packets in the jitter's tail understate it more often than not. */
	sv_time cushion = SV_MIN((sv_time)planner->jitter_ns - SV_MS, CUSHION_MAX);
	sv_time planned = sv_planner_quickest(planner) + (sv_time)planner->plan.wait_ms * SV_MS +
	                  SV_MAX(cushion, 0);
	sv_time stepped = least_of_last(planner, STEP_PACKETS);

	return SV_MAX(planned, stepped);
}
