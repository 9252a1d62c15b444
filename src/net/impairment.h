/* A seeded model of a bad link: loss in bursts, a fixed delay, and exponential jitter. No I/O. */
#pragma once

#include "base/clock.h"
#include "base/error.h"
#include "base/prng.h"

struct sv_impairment {
	double loss_percent;
	double burst; /* mean packets lost in a row; 1 is independent loss */
	double delay_ms;
	double jitter_ms; /* the mean of the extra delay; it reorders packets */
	struct sv_prng prng;
	bool in_burst;
};

/* Reads "loss=5,burst=2,delay=40,jitter=20,seed=1", any part of it and in any order. */
SV_MUST_USE bool sv_impairment_parse(struct sv_impairment *link, const char *text,
                                     struct sv_error *err);

/* How long the next packet takes; SV_NEVER if it is lost. */
sv_time sv_impairment_next(struct sv_impairment *link);
