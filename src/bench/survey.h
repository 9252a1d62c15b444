/* Times one operation on each kernel, at each size, on one core and on all. */
#pragma once

#include "base/error.h"
#include "bench/energy.h"
#include "bench/operations.h"

struct sv_machine {
	char processor[64];
	unsigned cores;
	double ghz; /* estimated */
	struct sv_meter meter;
	const char *openssl; /* the version in use */
};

struct sv_machine sv_machine_inspect(void);

/* What was not measured is NaN. */
struct sv_survey_row {
	const struct sv_kernel *kernel;
	double ns[SV_SIZES_MAX];
	double all_cores_ns, nanojoules; /* for one run at the last size */
};

struct sv_survey {
	const struct sv_operation *operation;
	size_t size_count, row_count, baseline; /* the last is a row's index */
	struct sv_survey_row rows[SV_KERNELS_MAX];
};

/* `only` is as for sv_operation_kernels(). Time taken and steadiness grow with `patience`, which
 * is 1 or more. Fails rather than time a kernel whose result differs from the baseline's. */
SV_MUST_USE bool sv_survey_run(struct sv_survey *survey, const struct sv_operation *operation,
                               const char *only, unsigned patience,
                               const struct sv_machine *machine, struct sv_error *err);
