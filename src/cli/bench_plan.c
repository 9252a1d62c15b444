#include "cli/bench_plan.h"

#include <assert.h>
#include <stdio.h>
#include <string.h>

/* Returns the step's name, to be filled in. */
static char *add(struct sv_bench_plan *plan, enum sv_step_kind kind, size_t index)
{
	assert(plan->count < SV_BENCH_STEPS_MAX);
	struct sv_bench_step *step = &plan->steps[plan->count++];

	step->kind = kind;
	step->index = index;
	return step->name;
}

static void add_frames(struct sv_bench_plan *plan, enum sv_step_kind kind, enum sv_codec codec)
{
	for (size_t i = 0; i < SV_SUITE_COUNT; i++)
		snprintf(add(plan, kind, i), SV_BENCH_NAME_MAX, SV_BENCH_FRAME_NAME,
		         sv_codec_name(codec), sv_suites[i].name);
}

static void add_comparisons(struct sv_bench_plan *plan)
{
	add_frames(plan, SV_STEP_OPUS_FRAMES, SV_CODEC_OPUS);
	add_frames(plan, SV_STEP_MELP_FRAMES, SV_CODEC_MELP);
	for (size_t i = 0; i < SV_HOT_FUNCTIONS; i++)
		snprintf(add(plan, SV_STEP_HOT_FUNCTION, i), SV_BENCH_NAME_MAX, SV_BENCH_HOT_NAME,
		         sv_hot_function_name(i));
	snprintf(add(plan, SV_STEP_CALL, 0), SV_BENCH_NAME_MAX, SV_BENCH_CALL_NAME);
}

/* Marks the steps whose names start with `prefix`, and returns whether there were any. */
static bool mark(bool *wanted, const struct sv_bench_plan *plan, const char *prefix)
{
	bool found = false;

	for (size_t i = 0; i < plan->count; i++)
		if (!strncmp(plan->steps[i].name, prefix, strlen(prefix)))
			found = wanted[i] = true;
	return found;
}

bool sv_bench_plan_make(struct sv_bench_plan *plan, const struct sv_args *args,
                        struct sv_error *err)
{
	bool checks = sv_args_has(args, "check"), wanted[SV_BENCH_STEPS_MAX] = { 0 };
	const struct sv_operation *operation;
	size_t kept = 0;

	plan->count = 0;
	for (size_t i = 0; (operation = sv_operation_at(i)); i++)
		snprintf(add(plan, SV_STEP_KERNELS, i), SV_BENCH_NAME_MAX, "%s", operation->name);
	/* The comparisons choose their own kernels, so with --impl they run only when named. */
	if (!checks && (args->operand_count || !sv_args_has(args, "impl")))
		add_comparisons(plan);
	if (!args->operand_count)
		return true;
	for (size_t i = 0; i < args->operand_count; i++)
		if (!mark(wanted, plan, args->operands[i]))
			return sv_fail(err, SV_EXIT_USAGE,
			               "svoice bench --help lists the operations",
			               "no operation%s starts with \"%s\"",
			               checks ? " to check" : "", args->operands[i]);
	for (size_t i = 0; i < plan->count; i++)
		if (wanted[i])
			plan->steps[kept++] = plan->steps[i];
	plan->count = kept;
	return true;
}
