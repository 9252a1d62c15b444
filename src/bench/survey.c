#include "bench/survey.h"

#include <math.h>
#include <openssl/crypto.h>
#include <stdio.h>

#include "bench/cores.h"
#include "bench/timing.h"
#include "bench/verify.h"

#define BUDGET (16 * SV_MS)        /* for one kernel at one size */
#define METER_WINDOW (25 * SV_MS)  /* RAPL counts once a millisecond */
#define SHARED_RUN_MAX (8 * SV_MS) /* slower runs would take too long to time on all cores */

struct sv_machine sv_machine_inspect(void)
{
	struct sv_machine machine = { "unknown processor", sv_core_count(), sv_estimate_ghz(),
		                      sv_meter_open(SV_RAPL_FOLDER),
		                      OpenSSL_version(OPENSSL_VERSION_STRING) };
	FILE *file = fopen("/proc/cpuinfo", "re");
	char line[256];

	if (!file)
		return machine;
	while (fgets(line, sizeof line, file))
		if (sscanf(line, "model name : %63[ -~]", machine.processor) == 1)
			break;
	fclose(file);
	return machine;
}

static bool add_machine_figures(struct sv_survey_row *row, struct sv_job *job, double ns,
                                unsigned patience, const struct sv_machine *machine,
                                struct sv_error *err)
{
	if (!machine->meter.problem) {
		size_t runs = sv_runs_in(METER_WINDOW, ns);
		double reading = sv_meter_read(&machine->meter);

		sv_job_select(job);
		sv_time_runs(job, runs);
		row->nanojoules =
			sv_meter_nanojoules_since(&machine->meter, reading) / (double)runs;
	}
	if (machine->cores == 1 || ns > (double)SHARED_RUN_MAX)
		return true;
	for (double shared_ns; patience--; row->all_cores_ns = fmin(row->all_cores_ns, shared_ns))
		if (!sv_time_on_all_cores(job, ns, &shared_ns, err))
			return false;
	return true;
}

static bool make_jobs(struct sv_job **jobs, const struct sv_survey *survey, size_t bytes,
                      struct sv_error *err)
{
	for (size_t i = 0; i < survey->row_count; i++)
		if (!(jobs[i] = sv_job_new(survey->operation, survey->rows[i].kernel, bytes, 0)))
			return sv_fail_memory(err);
	for (size_t i = 0; i < survey->row_count; i++)
		if (i != survey->baseline && !sv_jobs_agree(jobs[i], jobs[survey->baseline]))
			return sv_fail_wrong_result(err, survey->operation->name,
			                            survey->rows[i].kernel->name, bytes);
	return true;
}

static bool time_size(struct sv_survey *survey, size_t size, unsigned patience,
                      const struct sv_machine *machine, struct sv_error *err)
{
	struct sv_job *jobs[SV_KERNELS_MAX] = { 0 };
	double ns[SV_KERNELS_MAX];
	size_t count = survey->row_count;
	bool ok = make_jobs(jobs, survey, survey->operation->sizes[size], err);

	if (ok)
		sv_race(jobs, ns, count, patience * BUDGET);
	for (size_t i = 0; ok && i < count; i++) {
		survey->rows[i].ns[size] = ns[i];
		if (size + 1 == survey->size_count)
			ok = add_machine_figures(&survey->rows[i], jobs[i], ns[i], patience,
			                         machine, err);
	}
	for (size_t i = 0; i < count; i++)
		sv_job_free(jobs[i]);
	return ok;
}

bool sv_survey_run(struct sv_survey *survey, const struct sv_operation *operation, const char *only,
                   unsigned patience, const struct sv_machine *machine, struct sv_error *err)
{
	const struct sv_kernel *kernels[SV_KERNELS_MAX];

	*survey = (struct sv_survey){ .operation = operation,
		                      .size_count = operation->granule ? SV_SIZES_MAX : 1,
		                      .row_count = sv_operation_kernels(operation, only, kernels) };
	for (size_t i = 0; i < survey->row_count; i++) {
		survey->rows[i] = (struct sv_survey_row){ kernels[i], { NAN, NAN }, NAN, NAN };
		if (kernels[i] == sv_operation_baseline(operation))
			survey->baseline = i;
	}
	for (size_t size = 0; size < survey->size_count; size++)
		if (!time_size(survey, size, patience, machine, err))
			return false;
	return true;
}
