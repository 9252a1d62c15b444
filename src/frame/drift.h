/* Measures how fast the sender's clock gains on the playback device's. Each is seen against the
 * monotonic clock through delays that only ever add, so each is read from its least offset in a
 * short block of time, and a line is fitted through the differences. */
#pragma once

#include "base/clock.h"

struct sv_drift {
	sv_time block_start;
	sv_time least_sent, least_played; /* in this block */
	double gap;                       /* between the clocks, in seconds, by the line */
	double points;                    /* behind the line */
	double gain;                      /* the result: 1e-6 is 1 ppm */
};

void sv_drift_init(struct sv_drift *drift);

/* A packet arrived this long after its time by the sender's clock. */
void sv_drift_note_sent(struct sv_drift *drift, sv_time offset);

/* The speaker will have played this much sound by `heard_at`. */
void sv_drift_note_played(struct sv_drift *drift, sv_time heard_at, sv_time played);
