#include "bench/job.h"

#include <stdlib.h>
#include <string.h>

#include "base/prng.h"

enum {
	CACHE_LINE = 64,
	PAGE = 4096,
};

static void *zeros(size_t alignment, size_t size)
{
	size_t whole = (size + alignment - 1) / alignment * alignment;
	void *memory = aligned_alloc(alignment, whole);

	return memory ? memset(memory, 0, whole) : NULL;
}

static void free_state(struct sv_job *job)
{
	if (job->release)
		job->release(job->state);
	free(job->state);
	job->release = NULL;
}

void *sv_job_allocate(struct sv_job *job, size_t size)
{
	free_state(job);
	return job->state = zeros(CACHE_LINE, size);
}

static bool prepare(struct sv_job *job, uint64_t seed)
{
	const struct sv_operation *operation = job->operation;
	struct sv_prng prng = { seed };

	sv_prng_fill(&prng, job->secret, sizeof job->secret);
	sv_prng_fill(&prng, job->iv, sizeof job->iv);
	sv_prng_fill(&prng, job->header, sizeof job->header);
	sv_prng_fill(&prng, job->in, job->bytes + (operation->granule ? 0 : SV_JOB_SLACK));
	sv_job_select(job);
	if (!operation->prepare(job))
		return false;
	if (operation->prepare_openssl && !strcmp(job->kernel->name, "openssl"))
		return operation->prepare_openssl(job);
	return true;
}

struct sv_job *sv_job_new(const struct sv_operation *operation, const struct sv_kernel *kernel,
                          size_t bytes, uint64_t seed)
{
	struct sv_job *job = zeros(CACHE_LINE, sizeof *job);

	if (!job)
		return NULL;
	/* Whole pages, so that every job's buffers meet the caches alike. */
	*job = (struct sv_job){ .operation = operation,
		                .kernel = kernel,
		                .bytes = bytes,
		                .in = zeros(PAGE, bytes + SV_JOB_SLACK),
		                .out = zeros(PAGE, bytes + SV_JOB_SLACK) };
	if (job->in && job->out && prepare(job, seed))
		return job;
	sv_job_free(job);
	return NULL;
}

void sv_job_free(struct sv_job *job)
{
	if (!job)
		return;
	free_state(job);
	free(job->in);
	free(job->out);
	free(job);
}

void sv_job_select(const struct sv_job *job)
{
	sv_kernel_prefer(job->kernel->name);
}

static bool run_to_the_end(struct sv_job *job)
{
	sv_job_select(job);
	job->run(job);
	if (job->conclude)
		job->conclude(job);
	return !job->failed;
}

bool sv_jobs_agree(struct sv_job *a, struct sv_job *b)
{
	return run_to_the_end(a) && run_to_the_end(b) &&
	       memcmp(a->out, b->out, a->bytes + SV_JOB_SLACK) == 0;
}
