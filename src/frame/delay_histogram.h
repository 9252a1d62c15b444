/* What the network has lately been like: for each scheme of protection, a fading histogram of the
 * wait that each packet would have needed, given how its neighbours really arrived. */
#pragma once

#include "frame/arrivals.h"

#define SV_WAIT_BINS 512 /* of a millisecond; the last stands for never */

struct sv_delay_histogram {
	unsigned frames; /* in a packet */
	struct sv_arrivals arrivals;
	int64_t judged; /* the next counter to enter the histograms */

	float needed[SV_SCHEME_COUNT][SV_WAIT_BINS];
	double weight; /* the packets that a histogram stands for */

	/* For each wait, the separate mishaps that it would have been too short for, and the
	 * counter at which the next can begin. */
	float mishaps[SV_WAIT_BINS];
	int64_t next_mishap[SV_WAIT_BINS];

	double troubles; /* packets lost or delayed, in the memory's span before the last of them */
	double calm;     /* seconds since then */

	double loss, jitter_ns; /* over the last few seconds */
};

void sv_delay_histogram_init(struct sv_delay_histogram *histogram,
                             const struct sv_voice_format *format);

/* From now on packets hold this many frames, and their counters count accordingly. Note one before
 * you ask anything. */
void sv_delay_histogram_rebundle(struct sv_delay_histogram *histogram, unsigned frames);

/* The packets so far that have not been judged are not to be: they met a queue of our making. */
void sv_delay_histogram_excuse(struct sv_delay_histogram *histogram);

/* Once for each packet. Returns the seconds of the call that this has added to the histogram, which
 * are counted in lumps: most calls return 0. */
double sv_delay_histogram_note(struct sv_delay_histogram *histogram, uint32_t counter,
                               sv_time arrival);

/* The least transit of late. Needs a packet to have come. */
sv_time sv_delay_histogram_quickest(const struct sv_delay_histogram *histogram);
