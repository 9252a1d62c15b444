#include "frame/congestion.h"

#include <stdlib.h>

#define FLOOR_PERIOD (10 * SV_SECOND)
#define QUEUE_MIN (25 * SV_MS)
#define RISE_MIN (20 * SV_MS)
#define SLOPE_MIN 0.01 /* three times the worst drift of a clock */
#define STALL_MIN (60 * SV_MS)
#define DRAINING_SPAN (100 * SV_MS)
#define LOSS_SPAN (1500 * SV_MS)
#define LONG_GROUP_TIME_MAX SV_SECOND

enum {
	NOISE_PACKETS = 8,
	LOSS_PACKETS = 100,
	STEADY_GAPS = 10,
	SHORT_GROUP_MAX = 5,
	DRAINING_PACKETS_MAX = 24,
};

/* A steep rise shows in a few packets, and a gentle or noisy one only in many. */
static const size_t group_lengths[] = { 2, SHORT_GROUP_MAX, 12, 28, 64 };

/* For packets as short as music's. They take long to search, so are not tried at each. */
static const size_t long_group_lengths[] = { 160, SV_CONGESTION_PACKETS / 3 };

/* Packets are indexed by age: the newest is 0. */
static const struct sv_passage *at(const struct sv_congestion *congestion, size_t age)
{
	return &congestion->packets[(congestion->count - 1 - age) % SV_CONGESTION_PACKETS];
}

static sv_time transit(const struct sv_congestion *congestion, size_t age)
{
	return at(congestion, age)->arrival - at(congestion, age)->sent;
}

static sv_time gap_before(const struct sv_congestion *congestion, size_t age)
{
	return at(congestion, age)->arrival - at(congestion, age + 1)->arrival;
}

static sv_time mean_gap(const struct sv_congestion *congestion, size_t newer, size_t older)
{
	return (at(congestion, newer)->arrival - at(congestion, older)->arrival) /
	       (sv_time)(older - newer);
}

static size_t quickest(const struct sv_congestion *congestion, size_t age, size_t count)
{
	size_t best = age;

	for (size_t i = age + 1; i < age + count; i++)
		if (transit(congestion, i) < transit(congestion, best))
			best = i;
	return best;
}

static sv_time least_transit(const struct sv_congestion *congestion, size_t age, size_t count)
{
	return transit(congestion, quickest(congestion, age, count));
}

static sv_time floor_of(const struct sv_congestion *congestion)
{
	return SV_MIN(congestion->floors[0], congestion->floors[1]);
}

static double packets_lost(const struct sv_congestion *congestion, size_t age, size_t gaps)
{
	return (double)(at(congestion, age)->sent - at(congestion, age + gaps)->sent) /
	               (double)congestion->tick -
	       (double)gaps;
}

static void follow_floor(struct sv_congestion *congestion, sv_time now)
{
	sv_time latest = transit(congestion, 0);

	if (!congestion->has_floor || now - congestion->floor_renewed > FLOOR_PERIOD) {
		congestion->floors[1] = congestion->has_floor ? congestion->floors[0] : latest;
		congestion->floors[0] = latest;
		congestion->floor_renewed = now;
		congestion->has_floor = true;
	}
	congestion->floors[0] = SV_MIN(congestion->floors[0], latest);
}

void sv_congestion_note(struct sv_congestion *congestion, struct sv_passage packet, sv_time tick,
                        size_t bytes)
{
	if (tick != congestion->tick || bytes != congestion->bytes)
		congestion->count = 0;
	congestion->tick = tick;
	congestion->bytes = bytes;
	congestion->packets[congestion->count++ % SV_CONGESTION_PACKETS] = packet;
	follow_floor(congestion, packet.arrival);
	if (congestion->count < 3)
		return;

	sv_time stray =
		llabs(transit(congestion, 0) - 2 * transit(congestion, 1) + transit(congestion, 2));
	double lost = SV_MIN(packets_lost(congestion, 0, 1), NOISE_PACKETS);

	congestion->noise += (stray - congestion->noise) / NOISE_PACKETS;
	if (sv_congestion_queue(congestion) < QUEUE_MIN)
		congestion->calm_loss += (lost - (1 + lost) * congestion->calm_loss) / LOSS_PACKETS;
}

sv_time sv_congestion_floor(const struct sv_congestion *congestion)
{
	return floor_of(congestion);
}

sv_time sv_congestion_queue(const struct sv_congestion *congestion)
{
	return SV_MAX(least_transit(congestion, 0, SV_MIN(congestion->count, 2)) -
	                      floor_of(congestion),
	              0);
}

/* Whether the newest `gaps` hold a stall, or, if they are few, the bunching that jitter causes and
 * a bottleneck does not. */
static bool is_uneven(const struct sv_congestion *congestion, size_t gaps)
{
	sv_time mean = mean_gap(congestion, 0, gaps);
	size_t bunched = 0;

	for (size_t age = 0; age < gaps; age++) {
		if (gap_before(congestion, age) > 3 * mean + STALL_MIN)
			return true;
		bunched += gap_before(congestion, age) < congestion->tick / 2;
	}
	return gaps < 3 * SHORT_GROUP_MAX && bunched > gaps / 6;
}

/* Each of these yields the time that the link takes over a packet, or 0 if it sees no overload. */

/* The quickest packets of three groups in a row lie on a rising line. */
static sv_time pace_of_rise(const struct sv_congestion *congestion, size_t length)
{
	if (congestion->count < 3 * length)
		return 0;

	size_t last = quickest(congestion, 0, length),
	       middle = quickest(congestion, length, length);
	sv_time rise = transit(congestion, last) - least_transit(congestion, 2 * length, length);
	sv_time late_rise = transit(congestion, last) - transit(congestion, middle);
	sv_time span = at(congestion, 0)->sent - at(congestion, 2 * length)->sent;

	if (rise < RISE_MIN + 8 * congestion->noise / (sv_time)length ||
	    (double)rise < SLOPE_MIN * (double)span || late_rise < rise / 3 ||
	    late_rise > 2 * rise / 3 || is_uneven(congestion, 3 * length - 1))
		return 0;
	return mean_gap(congestion, last, middle);
}

/* A queue that is full rises no more: it stands, and what does not fit is lost. */
static sv_time pace_of_full_queue(const struct sv_congestion *congestion)
{
	size_t gaps = 1, most = SV_MIN(congestion->count, SV_CONGESTION_PACKETS);

	if (transit(congestion, 0) - floor_of(congestion) < QUEUE_MIN)
		return 0;
	while (gaps < most &&
	       (gaps < NOISE_PACKETS ||
	        at(congestion, 0)->arrival - at(congestion, gaps)->arrival < LOSS_SPAN))
		gaps++;
	if (gaps >= most)
		return 0;

	if (least_transit(congestion, 0, gaps + 1) - floor_of(congestion) < QUEUE_MIN ||
	    is_uneven(congestion, gaps))
		return 0;
	for (size_t third = 0; third < 3; third++) {
		double lost = packets_lost(congestion, third * (gaps / 3), gaps / 3);

		if (lost < (0.1 + 2 * congestion->calm_loss) * (lost + (double)gaps / 3))
			return 0;
	}
	return mean_gap(congestion, 0, gaps);
}

static sv_time pace_if_steady(const struct sv_congestion *congestion)
{
	if (congestion->count <= STEADY_GAPS || (sv_congestion_queue(congestion) < QUEUE_MIN &&
	                                         packets_lost(congestion, 0, STEADY_GAPS) < 1))
		return 0;

	sv_time mean = mean_gap(congestion, 0, STEADY_GAPS);

	for (size_t age = 0; age < STEADY_GAPS; age++)
		if ((double)gap_before(congestion, age) <
		            (1 + SLOPE_MIN) * (double)congestion->tick ||
		    llabs(gap_before(congestion, age) - mean) > mean / 10)
			return 0;
	return mean;
}

struct sv_overload sv_congestion_overload(const struct sv_congestion *congestion)
{
	sv_time steady = pace_if_steady(congestion), pace = steady;

	for (size_t i = 0; !pace && i < SV_COUNT(group_lengths); i++)
		pace = pace_of_rise(congestion, group_lengths[i]);
	for (size_t i = 0; !pace && i < SV_COUNT(long_group_lengths); i++)
		if (congestion->count % NOISE_PACKETS == 0 &&
		    (sv_time)long_group_lengths[i] * congestion->tick <= LONG_GROUP_TIME_MAX)
			pace = pace_of_rise(congestion, long_group_lengths[i]);
	if (!pace)
		pace = pace_of_full_queue(congestion);
	return (struct sv_overload){
		(double)congestion->tick / (double)SV_MAX(pace, congestion->tick), steady != 0
	};
}

bool sv_congestion_is_slower_than(const struct sv_congestion *congestion, sv_time pace)
{
	for (size_t length = 1; length <= SHORT_GROUP_MAX && 3 * length <= congestion->count;
	     length++) {
		sv_time middle = least_transit(congestion, length, length);
		sv_time step = SV_MIN(least_transit(congestion, 0, length) - middle,
		                      middle - least_transit(congestion, 2 * length, length));

		if (step > (sv_time)length * (pace - congestion->tick) &&
		    step > 2 * congestion->noise / (sv_time)length)
			return true;
	}
	return false;
}

bool sv_congestion_has_stopped_draining(const struct sv_congestion *congestion)
{
	sv_time span = DRAINING_SPAN + 8 * congestion->noise;
	size_t length = (size_t)SV_CLAMP(span / congestion->tick, 1, DRAINING_PACKETS_MAX);

	return congestion->count >= 2 * length &&
	       (double)(least_transit(congestion, length, length) -
	                least_transit(congestion, 0, length)) <
	               SLOPE_MIN * (double)length * (double)congestion->tick;
}

void sv_congestion_settle(struct sv_congestion *congestion)
{
	congestion->packets[0] = *at(congestion, 0);
	congestion->count = 1;
	congestion->floors[0] = congestion->floors[1] = transit(congestion, 0);
}
