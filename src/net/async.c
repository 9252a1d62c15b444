#include "net/async.h"

#include <fcntl.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/io.h"

struct sv_async {
	struct sv_thread thread;
	struct sv_wakeup done;
	void (*run)(void *data);
	atomic_bool is_done;
	atomic_uint owners; /* the thread, and whoever started it */
	alignas(max_align_t) uint8_t data[];
};

static void release(struct sv_async *job)
{
	if (--job->owners)
		return;
	sv_wakeup_close(&job->done);
	free(job);
}

static void *work(void *argument)
{
	struct sv_async *job = argument;

	/* It may have inherited a real-time priority. */
	pthread_setschedparam(pthread_self(), SCHED_OTHER, &(struct sched_param){ 0 });
	job->run(job->data);
	job->is_done = true;
	sv_wakeup_signal(&job->done);
	release(job);
	return NULL;
}

struct sv_async *sv_async_start(void (*run)(void *data), const void *data, size_t size,
                                const struct sv_wakeup *done, struct sv_error *err)
{
	struct sv_async *job = calloc(1, sizeof *job + size);

	if (!job)
		return sv_fail_memory(err), NULL;
	memcpy(job->data, data, size);
	job->run = run;
	job->owners = 2;
	job->done.fd = fcntl(done->fd, F_DUPFD_CLOEXEC, 0);
	job->done.is_open = job->done.fd >= 0 || sv_fail_errno(err, "open", "a descriptor");
	if (job->done.is_open && sv_thread_start(&job->thread, "lookup", work, job, err)) {
		pthread_detach(job->thread.id);
		return job;
	}
	sv_wakeup_close(&job->done);
	free(job);
	return NULL;
}

const void *sv_async_result(const struct sv_async *job)
{
	return job->is_done ? job->data : NULL;
}

void sv_async_free(struct sv_async *job)
{
	if (job)
		release(job);
}

static void resolve(void *data)
{
	struct sv_lookup *lookup = data;

	lookup->is_found = sv_host_resolve(&lookup->addresses, &lookup->host, &lookup->problem);
}

struct sv_async *sv_async_resolve(const struct sv_host *host, const struct sv_wakeup *done,
                                  struct sv_error *err)
{
	struct sv_lookup lookup = { .host = *host };

	return sv_async_start(resolve, &lookup, sizeof lookup, done, err);
}
