/* What `svoice bench` is to do, from the prefixes on its command line. */
#pragma once

#include "cli/args.h"
#include "cli/bench_view.h"

#define SV_BENCH_STEPS_MAX 96

enum sv_step_kind {
	SV_STEP_KERNELS,
	SV_STEP_OPUS_FRAMES,
	SV_STEP_MELP_FRAMES,
	SV_STEP_HOT_FUNCTION,
	SV_STEP_CALL,
};

struct sv_bench_step {
	char name[SV_BENCH_NAME_MAX];
	enum sv_step_kind kind;
	size_t index; /* of the operation, the suite or the hot function */
};

struct sv_bench_plan {
	struct sv_bench_step steps[SV_BENCH_STEPS_MAX];
	size_t count;
};

/* Fails with SV_EXIT_USAGE if a prefix matches nothing. */
SV_MUST_USE bool sv_bench_plan_make(struct sv_bench_plan *plan, const struct sv_args *args,
                                    struct sv_error *err);
