#include "engine/worker.h"

static void *serve(void *argument)
{
	struct sv_worker *worker = argument;
	struct pollfd has_job = { .fd = worker->has_job.fd, .events = POLLIN };

	while (!worker->should_stop) {
		sv_poll_until(&has_job, 1, SV_NEVER);
		sv_wakeup_clear(&worker->has_job);
		if (!worker->is_running)
			continue;
		worker->run(worker->job);
		worker->is_running = false;
		sv_wakeup_signal(worker->when_done);
	}
	return NULL;
}

bool sv_worker_start(struct sv_worker *worker, const char *name, const struct sv_wakeup *when_done,
                     struct sv_error *err)
{
	worker->when_done = when_done;
	return sv_wakeup_open(&worker->has_job, err) &&
	       sv_thread_start(&worker->thread, name, serve, worker, err);
}

void sv_worker_stop(struct sv_worker *worker)
{
	worker->should_stop = true;
	if (worker->thread.is_running)
		sv_wakeup_signal(&worker->has_job);
	sv_thread_join(&worker->thread);
	sv_wakeup_close(&worker->has_job);
}

void sv_worker_run(struct sv_worker *worker, void (*run)(void *job), void *job)
{
	worker->run = run;
	worker->job = job;
	worker->is_running = true;
	sv_wakeup_signal(&worker->has_job);
}
