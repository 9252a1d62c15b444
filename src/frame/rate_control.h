/* Chooses the rung to ask the sender for. It is the receiver that chooses, since it has the arrival
 * times. It sees only when packets come and how large they are, never what they hold. */
#pragma once

#include "frame/congestion.h"
#include "frame/ladder.h"

struct sv_rate_control {
	struct sv_ladder ladder;
	struct sv_congestion congestion;
	unsigned rung;    /* the result */
	unsigned fitting; /* the same, but for a step further down while a long queue drains */

	bool is_draining; /* what arrives now tells of our own excess, not of the network */
	double capacity;  /* in bits a second, as last measured */
	sv_time drain_ends_by, peak_queue;

	sv_time probe_due, probe_interval, probed_at;
	sv_time widened_below; /* such a floor shows that the link has widened */
	sv_time shared_until;  /* another flow fills the queue, and sending less would not help */
};

void sv_rate_control_init(struct sv_rate_control *control, const struct sv_ladder *ladder);

/* For each packet that is the newest so far. It was `sent` at the end of its last frame, by the
 * sender's clock. */
void sv_rate_control_note(struct sv_rate_control *control, const struct sv_layout *layout,
                          struct sv_passage packet);
