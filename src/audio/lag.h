/* A steady reading of a delay that a device reports with much noise, as sound servers do. It
 * stays where it is unless the delay has clearly moved. Zero it to begin. */
#pragma once

#include "base/clock.h"

struct sv_lag {
	sv_time value;
	sv_time window_start, sum;
	unsigned count;
	bool is_known;
};

void sv_lag_observe(struct sv_lag *lag, sv_time reported, sv_time now);
