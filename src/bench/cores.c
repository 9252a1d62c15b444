#include "bench/cores.h"

#include <math.h>
#include <sched.h>
#include <stdlib.h>

#include "base/thread.h"
#include "bench/timing.h"

#define WINDOW (500 * SV_US)
#define TIME_TO_START (150 * SV_US) /* for each thread */

enum {
	WINDOWS = 24,
	WINDOWS_MIN = 4,
	CLOCK_READINGS_PER_WINDOW = 16,
};

/* Workers share nothing but the clock. Each notes how much it got done in each of the same
 * windows of time, and the best window counts: the first ones absorb the start-up. */
struct worker {
	struct sv_thread thread;
	struct sv_job *job;
	size_t core, batch;
	sv_time start, window, end;
	double runs[WINDOWS];
};

static cpu_set_t allowed_cores(void)
{
	cpu_set_t cores;

	if (sched_getaffinity(0, sizeof cores, &cores) != 0) {
		CPU_ZERO(&cores);
		CPU_SET(0, &cores);
	}
	return cores;
}

unsigned sv_core_count(void)
{
	cpu_set_t cores = allowed_cores();

	return (unsigned)CPU_COUNT(&cores);
}

/* Shares one batch's runs among the windows that it overlaps. */
static void credit(struct worker *worker, sv_time from, sv_time to)
{
	for (int i = 0; i < WINDOWS; i++) {
		sv_time opens = worker->start + i * worker->window;
		sv_time overlap = SV_MIN(to, opens + worker->window) - SV_MAX(from, opens);

		if (overlap > 0)
			worker->runs[i] +=
				(double)worker->batch * (double)overlap / (double)(to - from);
	}
}

static void *work(void *argument)
{
	struct worker *worker = argument;
	cpu_set_t own;

	CPU_ZERO(&own);
	CPU_SET(worker->core, &own);
	sched_setaffinity(0, sizeof own, &own); /* without it, the scheduler's choice will do */
	for (sv_time from = sv_now(), to; from < worker->end; from = to) {
		sv_time_runs(worker->job, worker->batch);
		to = sv_now();
		credit(worker, from, to);
	}
	return NULL;
}

static bool start_all(struct worker *workers, size_t count, const struct sv_job *job, double ns,
                      struct sv_error *err)
{
	sv_time window = SV_MAX(WINDOW, (sv_time)ns);
	cpu_set_t cores = allowed_cores();

	for (size_t i = 0; i < count; i++)
		if (!(workers[i].job = sv_job_new(job->operation, job->kernel, job->bytes, i)))
			return sv_fail_memory(err);
	sv_time start = sv_now() + (sv_time)count * TIME_TO_START;

	for (size_t i = 0, core = 0; i < count; i++, core++) {
		while (core + 1 < CPU_SETSIZE && !CPU_ISSET(core, &cores))
			core++;
		workers[i].core = core;
		workers[i].batch = sv_runs_in(window / CLOCK_READINGS_PER_WINDOW, ns);
		workers[i].start = start;
		workers[i].window = window;
		workers[i].end = start + SV_MAX(WINDOWS * WINDOW, WINDOWS_MIN * window);
		if (!sv_thread_start(&workers[i].thread, "bench", work, &workers[i], err))
			return false;
	}
	return true;
}

bool sv_time_on_all_cores(const struct sv_job *job, double ns, double *shared_ns,
                          struct sv_error *err)
{
	size_t count = sv_core_count();
	struct worker *workers = calloc(count, sizeof *workers);
	double runs[WINDOWS] = { 0 };

	if (!workers)
		return sv_fail_memory(err);
	bool started = start_all(workers, count, job, ns, err);

	for (size_t i = 0; i < count; i++) {
		sv_thread_join(&workers[i].thread);
		sv_job_free(workers[i].job);
		for (size_t window = 0; window < WINDOWS; window++)
			runs[window] += workers[i].runs[window];
	}
	double most = sv_percentile(runs, WINDOWS, 1);

	*shared_ns = most > 0 ? (double)workers[0].window / most : NAN;
	free(workers);
	return started;
}
