#include "frame/fec_policy.h"

#include <math.h>

enum {
	WAIT_MAX_MS = 400,
	STEP_PACKETS = 4,    /* all late in a row, and the route has changed */
	NUDGE_MS = 3,        /* a change of delay so small that resampling makes it unheard */
	MEND_MS = 80,        /* a packet up to this late still helps those after it */
	YOUNG_PACKETS = 800, /* until it knows this many, it changes its mind more readily */
};

#define AFTERMATH_SHARE 0.3 /* of the harm of a loss, done to the frames after it */
#define REGRET_MAX 0.3      /* about what a change of delay costs, in points x seconds */
#define REPAIR_TICKS 2.4    /* the longest wait for parity, beyond that for jitter */
#define CUSHION_MAX (5 * SV_MS)

void sv_fec_policy_init(struct sv_fec_policy *planner, const struct sv_voice_format *format)
{
	*planner = (struct sv_fec_policy){ .plan.wait_ms = NUDGE_MS };
	sv_delay_histogram_init(&planner->survey, format);
}

/* Costs are in points of PESQ, fitted to measurements: see docs/architecture.md. */

/* The share of frames whose loss would do as much harm as the scheme's coarser coding. */
static double coarseness(const struct sv_fec_policy *planner, enum sv_scheme_id id)
{
	double bytes = (double)sv_scheme_piece_bytes(id, &planner->survey.format);

	if (planner->survey.format.codec != SV_CODEC_OPUS)
		return 0;
	if (id == SV_SCHEME_ROUGH_COPY)
		bytes *= 0.67; /* Opus spends the rest on the copy */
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

static void foresee(struct prospect *prospect, const struct sv_fec_policy *planner,
                    enum sv_scheme_id id)
{
	float later = 0, overdue = 0;

	prospect->coarseness = coarseness(planner, id);
	prospect->weight = planner->survey.weight;
	prospect->mishaps = planner->survey.mishaps;
	prospect->tick_ms = (size_t)(planner->survey.arrivals.tick / SV_MS);
	for (size_t ms = SV_WAIT_BINS; ms--;) {
		prospect->later[ms] = later;
		prospect->overdue[ms] = overdue += later;
		later += planner->survey.needed[id][ms];
	}
}

/* A packet that is a little late is mended, and only the part that was overdue is missed. Even one
 * that comes much later puts the decoder right for those after it. */
static double cost_at(const struct prospect *prospect, size_t ms)
{
	size_t end = SV_MIN(ms + prospect->tick_ms, SV_WAIT_BINS - 1);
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

static bool is_nudge(struct sv_fec_plan from, struct sv_fec_plan to)
{
	return from.scheme == to.scheme && to.wait_ms <= from.wait_ms + NUDGE_MS &&
	       from.wait_ms <= to.wait_ms + NUDGE_MS;
}

static bool is_regretted(const struct sv_fec_policy *planner)
{
	return planner->regret > REGRET_MAX * SV_MIN(planner->survey.weight / YOUNG_PACKETS, 1);
}

/* The mean jitter, less what any machine's scheduler adds. */
static sv_time jitter(const struct sv_fec_policy *planner)
{
	return SV_MAX((sv_time)planner->survey.jitter_ns - SV_MS, 0);
}

static size_t longest_wait(const struct sv_fec_policy *planner, enum sv_scheme_id id)
{
	sv_time repair = (sv_time)lround(REPAIR_TICKS * (double)planner->survey.arrivals.tick);
	size_t ms = (size_t)((repair + 2 * jitter(planner)) / SV_MS);

	return id == SV_SCHEME_PLAIN ? WAIT_MAX_MS : SV_MIN(ms, WAIT_MAX_MS);
}

static void replan(struct sv_fec_policy *planner, double elapsed)
{
	struct sv_fec_plan best = planner->plan;
	double least = INFINITY, present = 0;

	for (enum sv_scheme_id id = 0; id < SV_SCHEME_COUNT; id++) {
		struct prospect prospect;

		if (!sv_scheme_fits(id, &planner->survey.format))
			continue;
		foresee(&prospect, planner, id);

		size_t ms = best_wait(&prospect, longest_wait(planner, id));

		if (id == planner->plan.scheme)
			present = cost_at(&prospect, planner->plan.wait_ms);
		if (cost_at(&prospect, ms) < least) {
			least = cost_at(&prospect, ms);
			best = (struct sv_fec_plan){ id, ms };
		}
	}
	planner->regret = SV_MAX(planner->regret + (present - least) * elapsed, 0);
	if (is_nudge(planner->plan, best) || is_regretted(planner)) {
		planner->plan = best;
		planner->regret = 0;
	}
}

void sv_fec_policy_note(struct sv_fec_policy *planner, uint32_t counter, sv_time arrival)
{
	double elapsed = sv_delay_histogram_note(&planner->survey, counter, arrival);

	if (elapsed > 0)
		replan(planner, elapsed);
}

sv_time sv_fec_policy_lag(const struct sv_fec_policy *planner)
{
	const struct sv_delay_histogram *survey = &planner->survey;
	int64_t newest = survey->arrivals.newest;
	sv_time stepped =
		sv_arrivals_least_transit(&survey->arrivals, newest + 1 - STEP_PACKETS, newest);

	/* The few packets in the jitter's tail understate it more often than not. */
	sv_time cushion = SV_MIN(jitter(planner), CUSHION_MAX);
	sv_time planned = sv_delay_histogram_quickest(survey) +
	                  (sv_time)planner->plan.wait_ms * SV_MS + cushion;

	return SV_MAX(planned, stepped);
}
