#include "support/check.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "bench/survey.h"
#include "bench/timing.h"
#include "bench/verify.h"

static const struct sv_kernel sound = { .name = "reference", .constant_time = true },
			      faulty = { .name = "faulty" };
static const struct sv_kernel *const kernels[] = { &faulty, &sound, NULL };
static size_t faulty_from;

/* The faulty kernel writes one byte too many. */
static void copy(struct sv_job *job)
{
	memcpy(job->out, job->in, job->bytes);
	if (job->kernel == &faulty && job->bytes >= faulty_from)
		job->out[job->bytes] = 1;
}

static bool prepare_copy(struct sv_job *job)
{
	job->run = copy;
	return true;
}

static const struct sv_operation copying = { "copy", kernels, prepare_copy, SV_ANY_LENGTH(1) };

static void a_wrong_kernel_is_found_at_its_first_wrong_length(void **state)
{
	static const size_t lengths[] = { 0, 17, 129, SV_BULK_BYTES };
	struct sv_finding finding;
	struct sv_error err;

	(void)state;
	for (size_t i = 0; i < SV_COUNT(lengths); i++) {
		faulty_from = lengths[i];
		assert_true(sv_verify(&finding, &copying, &faulty, &err));
		assert_false(finding.agrees);
		assert_int_equal(finding.bytes, lengths[i]);
	}
	faulty_from = SIZE_MAX;
	assert_true(sv_verify(&finding, &copying, &faulty, &err));
	assert_true(finding.agrees);
}

static void a_wrong_kernel_is_not_timed(void **state)
{
	const struct sv_machine machine = { .cores = 1, .meter.problem = "none" };
	struct sv_survey survey;
	struct sv_error err;

	(void)state;
	faulty_from = 0;
	assert_false(sv_survey_run(&survey, &copying, NULL, 1, &machine, &err));
	assert_non_null(strstr(err.cause, "faulty"));
}

static void percentiles_are_by_nearest_rank(void **state)
{
	double values[200];

	(void)state;
	for (size_t i = 0; i < SV_COUNT(values); i++)
		values[i] = (double)(i * 7 % 200 + 1);
	assert_int_equal(sv_percentile(values, 200, 0.5), 100);
	assert_int_equal(sv_percentile(values, 200, 0.99), 198);
	assert_int_equal(sv_percentile(values, 200, 1), 200);
	assert_int_equal(sv_percentile(values, 1, 0), 1);
}

/* Without `text`, removes the file. */
static void set_file(const char *folder, const char *name, const char *text)
{
	char path[256];

	snprintf(path, sizeof path, "%s/%s", folder, name);
	FILE *file = text ? fopen(path, "w") : NULL;

	if (file)
		fputs(text, file);
	assert_int_equal(file ? fclose(file) : unlink(path), 0);
}

static void the_energy_meter_wraps_and_may_be_missing(void **state)
{
	char folder[] = "/tmp/svoice-meter-XXXXXX";

	(void)state;
	assert_non_null(mkdtemp(folder));
	struct sv_meter meter = sv_meter_open(folder);

	assert_non_null(meter.problem);
	assert_true(isnan(sv_meter_nanojoules_since(&meter, sv_meter_read(&meter))));

	set_file(folder, "max_energy_range_uj", "1000\n");
	set_file(folder, "energy_uj", "900\n");
	meter = sv_meter_open(folder);
	assert_null(meter.problem);
	double reading = sv_meter_read(&meter);

	set_file(folder, "energy_uj", "950\n");
	assert_int_equal(sv_meter_nanojoules_since(&meter, reading), 50000);
	set_file(folder, "energy_uj", "20\n");
	assert_int_equal(sv_meter_nanojoules_since(&meter, reading), 120000);

	set_file(folder, "energy_uj", NULL);
	set_file(folder, "max_energy_range_uj", NULL);
	assert_int_equal(rmdir(folder), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_wrong_kernel_is_found_at_its_first_wrong_length),
		cmocka_unit_test(a_wrong_kernel_is_not_timed),
		cmocka_unit_test(percentiles_are_by_nearest_rank),
		cmocka_unit_test(the_energy_meter_wraps_and_may_be_missing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
