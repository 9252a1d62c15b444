/* Whether an image's kernels are right. */
#pragma once

#include "machine.h"

/* Holds every task to the host's result on seeded random input, and to its claim about constant
 * time. Prints each failure and a summary, and returns whether all passed. */
bool check_tasks(struct machine *machine, uint64_t seed);

/* Whether the Cortex-M model counts image/known_cycles.S as it should. */
bool check_model(struct machine *machine);
