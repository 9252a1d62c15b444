/* One operation on every core at once. */
#pragma once

#include "base/error.h"
#include "bench/job.h"

/* The cores that this process may use. */
unsigned sv_core_count(void);

/* Runs a copy of `job` on each core. `ns` is the time of one run alone; `shared_ns` gets the
 * elapsed time divided by the runs of all the cores together. */
SV_MUST_USE bool sv_time_on_all_cores(const struct sv_job *job, double ns, double *shared_ns,
                                      struct sv_error *err);
