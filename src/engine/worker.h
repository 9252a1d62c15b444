/* A thread for the work that may block: the disk, sound devices, slow key generation. The network
 * thread hands it one job at a time, and never waits for it. */
#pragma once

#include <stdatomic.h>

#include "base/thread.h"

struct sv_worker {
	struct sv_thread thread;
	struct sv_wakeup has_job;
	const struct sv_wakeup *when_done;
	void (*run)(void *job);
	void *job;
	atomic_bool is_running, should_stop;
};

/* Takes a zeroed worker, which must stay where it is. Stop it whatever the result. */
SV_MUST_USE bool sv_worker_start(struct sv_worker *worker, const char *name,
                                 const struct sv_wakeup *when_done, struct sv_error *err);

/* Waits for the job that is running. Harmless on a zeroed worker. */
void sv_worker_stop(struct sv_worker *worker);

/* Only while it is idle. What `run` touches is the worker's until it is idle again. */
void sv_worker_run(struct sv_worker *worker, void (*run)(void *job), void *job);

static inline bool sv_worker_is_idle(const struct sv_worker *worker)
{
	return !worker->is_running;
}
