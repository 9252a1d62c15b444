#include "bench/timing.h"

#include <math.h>
#include <stdlib.h>

#include "crypto/unroll.h"

#define SLICE (250 * SV_US)

enum {
	TURNS_MIN = 3,
	CHAIN_LINKS = 64,
	CHAINS = 4000,
	CLOCK_TRIALS = 200,
};

/* Nothing after this starts until all before it has finished. */
static void wait_for_results(void)
{
#if defined(__x86_64__)
	__asm__ volatile("lfence" : : : "memory");
#elif defined(__aarch64__)
	__asm__ volatile("isb" : : : "memory");
#endif
}

sv_time sv_time_runs(struct sv_job *job, size_t count)
{
	void (*run)(struct sv_job *) = job->run;
	sv_time start = sv_now();

	if (job->alone)
		for (; count; count--, wait_for_results())
			run(job);
	for (; count; count--)
		run(job);
	sv_time elapsed = sv_now() - start;

	return SV_MAX(elapsed, 1);
}

size_t sv_runs_in(sv_time duration, double ns)
{
	return (size_t)fmax(1, (double)duration / ns);
}

static double time_slice(struct sv_job *job, size_t runs)
{
	sv_job_select(job);
	return (double)sv_time_runs(job, runs) / (double)runs;
}

static double first_estimate(struct sv_job *job)
{
	for (size_t runs = 1;; runs *= 4) {
		double ns = time_slice(job, runs);

		if (ns * (double)runs >= (double)SLICE / 4)
			return ns;
	}
}

void sv_race(struct sv_job *const *jobs, double *ns, size_t count, sv_time budget)
{
	size_t turns = (size_t)SV_MAX(budget / SLICE, TURNS_MIN);

	for (size_t i = 0; i < count; i++)
		ns[i] = first_estimate(jobs[i]);
	for (size_t turn = 0; turn < turns; turn++)
		for (size_t i = 0; i < count; i++) {
			/* A job whose one run outlasts a slice sits some turns out. */
			size_t stride =
				SV_MIN((size_t)(ns[i] / (double)SLICE) + 1, turns / TURNS_MIN);

			if (turn % stride == 0)
				ns[i] = fmin(ns[i], time_slice(jobs[i], sv_runs_in(SLICE, ns[i])));
		}
}

static sv_time time_additions(void)
{
	size_t sum = 0, step = 1;
	sv_time start = sv_now();

	/* Hidden from the compiler, and from cores that add small constants in no time. */
	__asm__ volatile("" : "+r"(step));
	for (unsigned chain = 0; chain < CHAINS; chain++) {
		SV_UNROLLED
		for (unsigned link = 0; link < CHAIN_LINKS; link++) {
			sum += step;
			__asm__ volatile("" : "+r"(sum));
		}
	}
	return sv_now() - start;
}

double sv_estimate_ghz(void)
{
	double best = INFINITY;

	for (unsigned trial = 0; trial < CLOCK_TRIALS; trial++)
		best = fmin(best, (double)time_additions());
	return CHAINS * CHAIN_LINKS / best;
}

static int compare(const void *a, const void *b)
{
	double left = *(const double *)a, right = *(const double *)b;

	return (left > right) - (left < right);
}

double sv_percentile(double *values, size_t count, double share)
{
	qsort(values, count, sizeof *values, compare);
	return values[(size_t)fmax(ceil(share * (double)count), 1) - 1];
}
