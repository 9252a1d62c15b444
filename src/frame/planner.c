#include "frame/planner.h"

#include <math.h>

#include "frame/knob.h"

enum {
	NEVER_BIN = SV_WAIT_BINS - 1,
	WAIT_MAX_MS = 400,
	PLAN_EVERY = 4, /* packets */
};

/* A silence this long is an outage or a stall. No plan would have helped, so it teaches nothing. */
#define INTERRUPTION (300 * SV_MS)
#define BURST (30 * SV_MS)

void sv_planner_init(struct sv_planner *planner, const struct sv_voice_format *format)
{
	*planner = (struct sv_planner){ .format = *format, .newest = -1 };
	for (size_t i = 0; i < SV_PLANNER_PACKETS; i++)
		planner->transits[i].counter = -1;
}

static sv_time transit(const struct sv_planner *planner, int64_t counter)
{
	if (counter < 0 || planner->transits[counter % SV_PLANNER_PACKETS].counter != counter)
		return SV_NEVER;
	return planner->transits[counter % SV_PLANNER_PACKETS].time;
}

static sv_time least_transit(const struct sv_planner *planner, int64_t from, int64_t to)
{
	sv_time least = SV_NEVER;

	for (int64_t counter = SV_MAX(from, planner->first); counter <= to; counter++)
		least = SV_MIN(least, transit(planner, counter));
	return least;
}

/* How many packets to wait before taking one for lost. */
static int64_t hindsight(const struct sv_planner *planner)
{
	return SV_MAX(16 / (int64_t)planner->format.frames_per_packet, 2 * SV_SCHEME_REACH);
}

static sv_time arrival(const struct sv_planner *planner, int64_t counter)
{
	sv_time time = transit(planner, counter);

	return time == SV_NEVER ? SV_NEVER : time + counter * sv_voice_tick(&planner->format);
}

/* When a piece would have been known: from its packet, or from parity whose other terms were known,
 * themselves by way of at most `depth` - 1 parities. */
static sv_time known_at(const struct sv_planner *planner, const struct sv_scheme *scheme,
                        int64_t counter, unsigned piece, unsigned depth)
{
	sv_time earliest = counter < planner->first ? 0 : arrival(planner, counter);

	for (unsigned p = 0; depth && p < scheme->parity_pieces; p++) {
		const struct sv_parity *parity = &scheme->parity[p];

		for (unsigned t = 0; t < parity->term_count; t++) {
			int64_t carrier = counter + parity->terms[t].back;
			sv_time time = arrival(planner, carrier);

			if (parity->terms[t].piece != piece || time >= earliest)
				continue;
			if (parity->term_count == 2) {
				struct sv_term other = parity->terms[1 - t];
				sv_time other_time = known_at(planner, scheme, carrier - other.back,
				                              other.piece, depth - 1);

				time = SV_MAX(time, other_time);
			}
			earliest = SV_MIN(earliest, time);
		}
	}
	return earliest;
}

static size_t bin_of(sv_time playable, sv_time due)
{
	if (playable == SV_NEVER)
		return NEVER_BIN;
	return (size_t)SV_CLAMP((playable - due + SV_MS / 2) / SV_MS, 0, NEVER_BIN);
}

static void judge_scheme(struct sv_planner *planner, enum sv_scheme_id id, int64_t counter,
                         sv_time due)
{
	const struct sv_scheme *scheme = &sv_schemes[id];
	sv_time playable = INT64_MIN;
	float rough_share = 0;

	for (unsigned piece = 0; piece < scheme->frame_pieces; piece++) {
		sv_time time = known_at(planner, scheme, counter, piece, 3);

		playable = SV_MAX(playable, time);
	}
	if (id == SV_SCHEME_ROUGH_COPY) {
		sv_time next = arrival(planner, counter + 1);

		rough_share = (float)K("ROUGH", 0.7) / (float)planner->format.frames_per_packet;
		planner->waits[id][bin_of(SV_MIN(playable, next), due)] += rough_share;
	}
	planner->waits[id][bin_of(playable, due)] += 1 - rough_share;
}

static void judge(struct sv_planner *planner, int64_t counter)
{
	/* Taking the later of the two floors keeps a lasting step in delay from passing for jitter. */
	sv_time before = least_transit(planner, counter - 2 * hindsight(planner), counter);
	sv_time after = least_transit(planner, counter, counter + hindsight(planner));
	sv_time floor = SV_MAX(before, after), own = transit(planner, counter);

	if (floor == SV_NEVER)
		return;
	planner->weight++;
	for (enum sv_scheme_id id = 0; id < SV_SCHEME_COUNT; id++)
		judge_scheme(planner, id, counter, floor + counter * sv_voice_tick(&planner->format));

	double share = 1 / SV_MIN(planner->weight, 200.0);

	planner->loss += share * ((own == SV_NEVER) - planner->loss);
	if (own != SV_NEVER)
		planner->jitter_ns += share * ((double)(own - floor) - planner->jitter_ns);
}

/* Costs are in points of PESQ, fitted to measurements. */

static double coding_cost(const struct sv_planner *planner, enum sv_scheme_id id)
{
	double bytes = (double)sv_scheme_frame_bytes(&sv_schemes[id], &planner->format);

	if (id == SV_SCHEME_ROUGH_COPY)
		bytes *= K("ROUGHB", 0.72);
	return K("CODE", 0.25) * pow(45 / bytes, K("CODEP", 2.5));
}

static double delay_cost(size_t ms)
{
	return (double)ms * (K("L1", 0.004) + K("L2", 0.00002) * (double)ms);
}

static double missing_cost(double share)
{
	return K("MISS", 25) * share / (1 + K("SAT", 7) * share);
}

static double best_wait(struct sv_planner *planner, enum sv_scheme_id id)
{
	float later[SV_WAIT_BINS]; /* the weight of frames that were playable later than this */
	float sum = 0;
	double least = INFINITY, weight = planner->weight + K("PRIOR", 30);

	for (size_t ms = SV_WAIT_BINS; ms--;) {
		later[ms] = sum;
		sum += planner->waits[id][ms];
	}
	for (size_t ms = 0; ms <= WAIT_MAX_MS && delay_cost(ms) < least; ms++) {
		/* A frame that is only a little late is mended, and so only partly missed. */
		double missed = K("W0", 0.2) * later[ms] + K("W1", 0.25) * later[ms + 6] + K("W2", 0.25) * later[ms + 18] +
		                (1 - K("W0", 0.2) - K("W1", 0.25) - K("W2", 0.25)) * later[ms + 60];
		double cost = delay_cost(ms) + missing_cost(missed / weight);

		if (cost < least) {
			least = cost;
			planner->wait[id] = (sv_time)ms * SV_MS;
		}
	}
	if (K("WAIT", -1) >= 0) planner->wait[id] = (sv_time)(K("WAIT", -1) * 1e6);
	return least;
}

static void plan(struct sv_planner *planner)
{
	enum sv_scheme_id incumbent = planner->wanted;
	double least = INFINITY;

	for (enum sv_scheme_id id = 0; id < SV_SCHEME_COUNT; id++) {
		double cost = best_wait(planner, id) + coding_cost(planner, id);

		if (id == incumbent && id != SV_SCHEME_PLAIN)
			cost -= K("HYST", 0.04);
		if (cost < least && sv_scheme_fits(id, &planner->format) && !((int)K("BAN", 0) >> id & 1)) {
			least = cost;
			planner->wanted = id;
		}
	}
	if (K("SCHEME", -1) >= 0) planner->wanted = (enum sv_scheme_id)K("SCHEME", -1);
}

static void forget(struct sv_planner *planner)
{
	float kept = (float)(1 - PLAN_EVERY * sv_seconds(sv_voice_tick(&planner->format)) / K("MEMORY", 15));

	planner->weight *= kept;
	for (size_t id = 0; id < SV_SCHEME_COUNT; id++)
		for (size_t ms = 0; ms < SV_WAIT_BINS; ms++) {
			float left = planner->waits[id][ms] * kept;

			planner->waits[id][ms] = left > 1e-6F ? left : 0; /* denormals are slow */
		}
}

void sv_planner_note(struct sv_planner *planner, uint32_t counter, sv_time arrival)
{
	sv_time tick = sv_voice_tick(&planner->format);

	if (counter + SV_PLANNER_PACKETS / 2 < planner->newest)
		return;
	if (planner->newest < 0 || arrival - planner->last_arrival > INTERRUPTION + 2 * tick ||
	    counter > planner->newest + SV_PLANNER_PACKETS / 2)
		planner->calm_from = arrival + BURST;
	planner->last_arrival = arrival;
	planner->newest = SV_MAX(planner->newest, counter);
	planner->transits[counter % SV_PLANNER_PACKETS] =
	        (struct sv_transit){ counter, arrival - counter * tick };
	if (arrival < planner->calm_from)
		planner->first = planner->judged = planner->newest;
	planner->quickest =
	        least_transit(planner, planner->newest - 2 * hindsight(planner), planner->newest);

	while (planner->judged + hindsight(planner) <= planner->newest) {
		judge(planner, planner->judged++);
		if (planner->judged % PLAN_EVERY == 0) {
			forget(planner);
			plan(planner);
		}
	}
}
