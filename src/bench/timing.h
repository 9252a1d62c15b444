/* Timing on a machine that is doing other things too. */
#pragma once

#include "base/clock.h"
#include "bench/job.h"

/* Runs the selected job `count` times, and returns how long that took. */
sv_time sv_time_runs(struct sv_job *job, size_t count);

/* How many runs of `ns` each fill `duration`: at least one. */
size_t sv_runs_in(sv_time duration, double ns);

/* Finds the nanoseconds that one run of each job takes. The jobs take turns in short slices, so
 * that they meet the same conditions, for about `budget` each. A job's fastest slice counts, since
 * disturbances only ever add time. */
void sv_race(struct sv_job *const *jobs, double *ns, size_t count, sv_time budget);

/* The core's clock rate, from a chain of additions that each take one cycle. */
double sv_estimate_ghz(void);

/* Sorts `values`, and returns the one that `share` of them do not exceed. */
double sv_percentile(double *values, size_t count, double share);
