#include "frame/fec_policy.h"

#include <math.h>

enum {
	WAIT_MAX_MS = 400,
	MELP_AS_OPUS_BYTES = 17, /* they sound about as good */
	STEP_PACKETS = 4,        /* all late in a row, and the route has changed */
	NUDGE_MS = 3,            /* a change of delay so small that resampling makes it unheard */
	MEND_MS = 80,            /* a packet up to this late still helps those after it */
	YOUNG_PACKETS = 800,     /* until it knows this many, it changes its mind more readily */
};

#define AFTERMATH_SHARE 0.3 /* of the harm of a loss, done to the frames after it */
#define REGRET_MAX 0.3      /* about what a change of delay costs, in points x seconds */
#define REPAIR_TICKS 2.4    /* the longest wait for parity, beyond that for jitter */
#define CUSHION_MAX (5 * SV_MS)
#define MARGIN (1500 * SV_US)

void sv_fec_policy_init(struct sv_fec_policy *policy, const struct sv_ladder *ladder)
{
	*policy = (struct sv_fec_policy){ .ladder = *ladder, .plan.wait_ms = NUDGE_MS };
	sv_delay_histogram_init(&policy->histogram, &ladder->format);
}

/* Costs are in points of PESQ, fitted to measurements: see docs/architecture.md. */

/* The share of frames whose loss would do as much harm as the scheme's coarser coding. */
static double coarseness(const struct sv_fec_policy *policy, enum sv_scheme_id id)
{
	struct sv_layout layout = sv_rung_layout(&policy->ladder, policy->rung, id);
	double bytes =
		layout.codec == SV_CODEC_MELP ? MELP_AS_OPUS_BYTES : sv_layout_piece_bytes(&layout);

	if (policy->ladder.format.codec == SV_CODEC_MELP)
		return 0;
	if (id == SV_SCHEME_ROUGH_COPY)
		bytes *= 0.67; /* Opus spends the rest on the copy */
	return SV_MIN(0.006 * pow(45 / bytes, 4.3), 0.034 * pow(30 / bytes, 1.4) + (bytes > 30));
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

static void foresee(struct prospect *prospect, const struct sv_fec_policy *policy,
                    enum sv_scheme_id id)
{
	float later = 0, overdue = 0;

	prospect->coarseness = coarseness(policy, id);
	prospect->weight = policy->histogram.weight;
	prospect->mishaps = policy->histogram.mishaps;
	prospect->tick_ms = (size_t)(policy->histogram.arrivals.tick / SV_MS);
	for (size_t ms = SV_WAIT_BINS; ms--;) {
		prospect->later[ms] = later;
		prospect->overdue[ms] = overdue += later;
		later += policy->histogram.needed[id][ms];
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

static bool is_regretted(const struct sv_fec_policy *policy)
{
	return policy->regret > REGRET_MAX * SV_MIN(policy->histogram.weight / YOUNG_PACKETS, 1);
}

/* The mean jitter, less what any machine's scheduler adds. */
static sv_time jitter(const struct sv_fec_policy *policy)
{
	return SV_MAX((sv_time)policy->histogram.jitter_ns - SV_MS, 0);
}

static size_t longest_wait(const struct sv_fec_policy *policy, enum sv_scheme_id id)
{
	sv_time repair = (sv_time)lround(REPAIR_TICKS * (double)policy->histogram.arrivals.tick);
	size_t ms = (size_t)((repair + 2 * jitter(policy)) / SV_MS);

	return id == SV_SCHEME_PLAIN ? WAIT_MAX_MS : SV_MIN(ms, WAIT_MAX_MS);
}

static void replan(struct sv_fec_policy *policy, double elapsed)
{
	struct sv_fec_plan best = policy->plan;
	double least = INFINITY, present = INFINITY; /* the scheme may not fit a new rung */

	for (enum sv_scheme_id id = 0; id < SV_SCHEME_COUNT; id++) {
		struct prospect prospect;

		if (sv_rung_layout(&policy->ladder, policy->rung, id).scheme != id)
			continue;
		foresee(&prospect, policy, id);

		size_t ms = best_wait(&prospect, longest_wait(policy, id));

		if (id == policy->plan.scheme)
			present = cost_at(&prospect, policy->plan.wait_ms);
		if (cost_at(&prospect, ms) < least) {
			least = cost_at(&prospect, ms);
			best = (struct sv_fec_plan){ id, ms };
		}
	}
	policy->regret = SV_MAX(policy->regret + (present - least) * elapsed, 0);
	if (is_nudge(policy->plan, best) || is_regretted(policy)) {
		policy->plan = best;
		policy->regret = 0;
	}
}

static sv_time planned_lag(const struct sv_fec_policy *policy)
{
	sv_time wait = (sv_time)policy->plan.wait_ms * SV_MS;

	/* The few packets in the jitter's tail understate it more often than not. */
	sv_time cushion = SV_MIN(jitter(policy), CUSHION_MAX);

	/* A long wait has the scheduler's noise in it already. */
	sv_time margin = MARGIN - SV_MIN(wait / 8, MARGIN + SV_MS / 2);

	return sv_delay_histogram_quickest(&policy->histogram) + wait + cushion + margin;
}

void sv_fec_policy_note(struct sv_fec_policy *policy, uint32_t counter, sv_time arrival)
{
	double elapsed = sv_delay_histogram_note(&policy->histogram, counter, arrival);

	if (elapsed > 0)
		replan(policy, elapsed);
}

sv_time sv_fec_policy_lag(const struct sv_fec_policy *policy)
{
	const struct sv_arrivals *arrivals = &policy->histogram.arrivals;
	sv_time stepped = sv_arrivals_least_transit(arrivals, arrivals->newest + 1 - STEP_PACKETS,
	                                            arrivals->newest) +
	                  MARGIN;
	sv_time planned = planned_lag(policy);

	return SV_MAX(planned, stepped);
}
