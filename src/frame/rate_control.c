#include "frame/rate_control.h"

#define HEADROOM 0.95

#define PROBE_INTERVAL_MIN (8 * SV_SECOND)
#define PROBE_INTERVAL_MAX (64 * SV_SECOND)
#define PROBE_LENGTH (2500 * SV_MS) /* without overload, and the next rung is tried */

#define LONG_QUEUE (100 * SV_MS)
#define DRAIN_TIME_WANTED 0.7 /* seconds */
#define DRAIN_TIME_MAX (15 * SV_SECOND)

/* Beside another flow, only an overload worse than this is taken for our own. */
#define SHARED_OVERLOAD 0.6
#define SHARED_TIME (20 * SV_SECOND)

enum {
	/* IPv4, UDP and our own. Where there are more, a step falls short and another follows. */
	HEADER_BYTES = 54,
};

void sv_rate_control_init(struct sv_rate_control *control, const struct sv_ladder *ladder)
{
	*control = (struct sv_rate_control){ .ladder = *ladder,
		                             .probed_at = -PROBE_INTERVAL_MAX,
		                             .widened_below = INT64_MIN };
}

static sv_time tick_of(const struct sv_rate_control *control, const struct sv_layout *layout)
{
	return layout->frames * sv_voice_frame_time(&control->ladder.format);
}

static double packet_bits(const struct sv_layout *layout)
{
	return 8.0 * (double)(sv_layout_payload_bytes(layout) + HEADER_BYTES);
}

static double bit_rate(const struct sv_rate_control *control, const struct sv_layout *layout)
{
	return packet_bits(layout) / sv_seconds(tick_of(control, layout));
}

/* At the most: protection adds to one rung. */
static double rung_rate(const struct sv_rate_control *control, unsigned rung)
{
	struct sv_layout layout = sv_rung_layout(&control->ladder, rung, SV_SCHEME_TWO_COPIES);

	return bit_rate(control, &layout);
}

/* The first that takes less than `rate`; failing that, the first that takes the least. */
static unsigned rung_under(const struct sv_rate_control *control, double rate)
{
	double least = rung_rate(control, SV_RUNGS - 1);
	unsigned rung = 0;

	while (rung_rate(control, rung) >= rate && rung_rate(control, rung) > least)
		rung++;
	return rung;
}

static unsigned rung_above(const struct sv_rate_control *control, unsigned rung)
{
	return rung ? rung_under(control, rung_rate(control, rung - 1) + 1) : 0;
}

static void step_down(struct sv_rate_control *control, double capacity, sv_time now)
{
	bool has_probe_failed = now - control->probed_at < PROBE_INTERVAL_MIN;

	control->capacity = capacity;
	control->fitting = rung_under(control, HEADROOM * control->capacity);
	control->rung = control->fitting;
	control->probe_interval = has_probe_failed
	                                  ? SV_MIN(2 * control->probe_interval, PROBE_INTERVAL_MAX)
	                                  : PROBE_INTERVAL_MIN;
	control->probe_due = now + control->probe_interval;
	control->probed_at = -PROBE_INTERVAL_MAX;
	control->is_draining = control->ladder.version != SV_PAYLOAD_1;
	control->drain_ends_by = now + DRAIN_TIME_MAX;
	control->peak_queue = 0;
}

static sv_time time_on_link(const struct sv_rate_control *control, const struct sv_layout *layout)
{
	return (sv_time)(packet_bits(layout) / control->capacity * SV_SECOND);
}

/* On a link that is slow, rather than throttled, each packet is late by the time that its bits
 * take. That will shrink if the link widens, so there is little need of probes, which are heard
 * when they fail. A delay that is much longer still is another flow's queue. */
static void end_drain(struct sv_rate_control *control, sv_time on_link, sv_time now)
{
	struct sv_congestion *congestion = &control->congestion;
	struct sv_layout fitting =
		sv_rung_layout(&control->ladder, control->fitting, SV_SCHEME_PLAIN);
	sv_time delay = sv_congestion_queue(congestion);

	control->is_draining = false;
	control->rung = control->fitting;
	sv_congestion_settle(congestion);
	control->widened_below = sv_congestion_floor(congestion) +
	                         SV_MIN(time_on_link(control, &fitting) - on_link, 0) -
	                         on_link / 5 - 2 * congestion->noise;
	if (delay > 3 * on_link / 2 && delay > 3 * control->peak_queue / 4) {
		control->shared_until = now + SHARED_TIME;
		control->probe_due = now + PROBE_LENGTH;
	} else if (delay > 3 * on_link / 4) {
		control->probe_interval = PROBE_INTERVAL_MAX;
		control->probe_due = now + PROBE_INTERVAL_MAX;
	}
}

static void drain(struct sv_rate_control *control, const struct sv_layout *layout, sv_time now)
{
	double rate = rung_rate(control, control->fitting);
	sv_time on_link = time_on_link(control, layout);
	sv_time queue = sv_congestion_queue(&control->congestion) - on_link;
	bool has_sender_obeyed = bit_rate(control, layout) <= rate;

	control->peak_queue = SV_MAX(control->peak_queue, queue + on_link);
	if (queue > LONG_QUEUE &&
	    sv_seconds(queue) > DRAIN_TIME_WANTED * (1 - rate / control->capacity))
		control->rung = rung_under(control, rate);
	if (now > control->drain_ends_by ||
	    (has_sender_obeyed && sv_congestion_has_stopped_draining(&control->congestion)))
		end_drain(control, on_link, now);
}

static void probe(struct sv_rate_control *control, sv_time now)
{
	control->rung = control->fitting = rung_above(control, control->rung);
	control->probed_at = now;
	control->probe_due = now + PROBE_LENGTH;
	control->widened_below = INT64_MIN;
}

static bool is_probe_failing(const struct sv_rate_control *control, const struct sv_layout *layout,
                             sv_time now)
{
	return now - control->probed_at < PROBE_LENGTH && now > control->shared_until &&
	       bit_rate(control, layout) > control->capacity &&
	       sv_congestion_is_slower_than(
		       &control->congestion,
		       (tick_of(control, layout) + 2 * time_on_link(control, layout)) / 3);
}

static void watch(struct sv_rate_control *control, const struct sv_layout *layout, sv_time now)
{
	struct sv_overload overload = sv_congestion_overload(&control->congestion);
	bool is_anothers = now < control->shared_until && !overload.is_steady &&
	                   overload.share > SHARED_OVERLOAD;

	if (overload.share < 1 && is_anothers)
		control->shared_until = now + SHARED_TIME;
	if (overload.share < 1 && !is_anothers)
		step_down(control, overload.share * bit_rate(control, layout), now);
	else if (is_probe_failing(control, layout, now))
		step_down(control, control->capacity, now);
	else if (control->rung &&
	         (now >= control->probe_due ||
	          sv_congestion_floor(&control->congestion) < control->widened_below))
		probe(control, now);
}

void sv_rate_control_note(struct sv_rate_control *control, const struct sv_layout *layout,
                          struct sv_passage packet)
{
	sv_congestion_note(&control->congestion, packet, tick_of(control, layout),
	                   sv_layout_payload_bytes(layout));
	if (control->is_draining)
		drain(control, layout, packet.arrival);
	else
		watch(control, layout, packet.arrival);
}
