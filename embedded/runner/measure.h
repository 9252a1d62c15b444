/* What an image's kernels cost, by the model. */
#pragma once

#include "machine.h"

/* Prints a table of the tasks whose operation starts with `prefix`. */
void measure_tasks(struct machine *machine, const char *prefix);

/* Prints each figure that is promised for `core` beside its limit, and returns whether all hold. */
bool measure_limits(struct machine *machine, const char *core);
