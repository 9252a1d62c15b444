/* Doing jobs on the emulated machine. */
#pragma once

#include "image/jobs.h"
#include "machine.h"

struct cost {
	struct meter set_up, run;
};

/* As job_select(), on the target. */
bool task_select(struct machine *machine, struct job *job, uint32_t index);

/* Does the selected task on the target, and brings `job` back. */
struct cost task_do(struct machine *machine, struct job *job);
