#include "task.h"

bool task_select(struct machine *machine, struct job *job, uint32_t index)
{
	bool found = machine_call(machine, "job_select", MACHINE_JOB_AT, index, NULL) & 1;

	machine_read(machine, MACHINE_JOB_AT, job, sizeof *job);
	return found;
}

struct cost task_do(struct machine *machine, struct job *job)
{
	struct cost cost;

	machine_write(machine, MACHINE_JOB_AT, job, sizeof *job);
	machine_call(machine, "job_set_up", MACHINE_JOB_AT, 0, &cost.set_up);
	machine_call(machine, "job_run", MACHINE_JOB_AT, 0, &cost.run);
	machine_read(machine, MACHINE_JOB_AT, job, sizeof *job);
	return cost;
}
