#include <stdio.h>

#include "cli/bench_plan.h"
#include "cli/commands.h"
#include "cli/print.h"

/* A short list of operations is measured for longer, and so more steadily. */
enum {
	STEPS_IN_NO_HURRY = 16,
	PATIENCE_MAX = 6,
};

struct bench {
	const struct sv_bench_view *view;
	const char *only; /* from --impl */
	unsigned patience;
	struct sv_machine machine;
	struct sv_finding wrong; /* the last one, if it has a kernel */
};

/* On a terminal one line comes and goes; a log gets a line for each kind of step. */
static void show_progress(const struct sv_bench_plan *plan, size_t index, bool first)
{
	const char *name = plan->steps[index].name;

	if (sv_print_is_live()) {
		fprintf(stderr, "[%zu/%zu] %s", index + 1, plan->count, name);
		fflush(stderr);
	} else if (first && plan->steps[0].kind != plan->steps[plan->count - 1].kind) {
		sv_say("[%zu/%zu] %s", index + 1, plan->count, name);
	}
}

/* Passes `ok` on, so that it can stand between a measurement and its result. */
static bool clear_progress(bool ok)
{
	if (sv_print_is_live()) {
		fputs("\r\033[K", stderr);
		fflush(stderr);
	}
	return ok;
}

static bool check(struct bench *bench, const struct sv_operation *operation, struct sv_error *err)
{
	const struct sv_kernel *kernels[SV_KERNELS_MAX];
	struct sv_finding findings[SV_KERNELS_MAX];
	size_t count = sv_operation_kernels(operation, bench->only, kernels), found = 0;

	for (size_t i = 0; i < count; i++) {
		const struct sv_kernel *kernel = kernels[i];

		if (kernel == sv_operation_baseline(operation)) {
			if (count > 1 || kernel == sv_kernel_default(operation->kernels))
				continue;
			kernel =
				sv_kernel_default(operation->kernels); /* someone must witness it */
		}
		if (!sv_verify(&findings[found], operation, kernel, err))
			return clear_progress(false);
		if (!findings[found++].agrees)
			bench->wrong = findings[found - 1];
	}
	clear_progress(true);
	if (found)
		bench->view->findings(findings, found);
	return true;
}

static bool measure(const struct bench *bench, const struct sv_bench_step *step, bool first,
                    struct sv_error *err)
{
	const struct sv_machine *machine = &bench->machine;
	enum sv_codec codec = step->kind == SV_STEP_OPUS_FRAMES ? SV_CODEC_OPUS : SV_CODEC_MELP;
	struct sv_survey survey;
	struct sv_frame_timing frames;
	struct sv_hot_function hot;
	struct sv_call_timing call;

	switch (step->kind) {
	case SV_STEP_KERNELS:
		if (!clear_progress(sv_survey_run(&survey, sv_operation_at(step->index),
		                                  bench->only, bench->patience, machine, err)))
			return false;
		bench->view->survey(machine, &survey, first);
		break;
	case SV_STEP_OPUS_FRAMES:
	case SV_STEP_MELP_FRAMES:
		if (!clear_progress(sv_time_frames(&frames, codec, &sv_suites[step->index], err)))
			return false;
		bench->view->frames(machine, &frames, first);
		break;
	case SV_STEP_HOT_FUNCTION:
		if (!clear_progress(sv_time_hot_function(&hot, step->index, err)))
			return false;
		bench->view->hot_function(machine, &hot, first);
		break;
	case SV_STEP_CALL:
		if (!clear_progress(sv_time_whole_call(&call, &machine->meter, err)))
			return false;
		bench->view->call(machine, &call);
		break;
	}
	return true;
}

static bool run(const struct sv_args *args, struct sv_error *err)
{
	struct bench bench = { .view = sv_args_has(args, "json") ? &sv_bench_json
		                                                 : &sv_bench_tables,
		               .only = sv_args_value(args, "impl") };
	bool checks = sv_args_has(args, "check");
	struct sv_bench_plan plan;

	if (!sv_bench_plan_make(&plan, args, err))
		return false;
	bench.patience = (unsigned)SV_CLAMP(STEPS_IN_NO_HURRY / plan.count, 1, PATIENCE_MAX);
	if (!checks)
		bench.machine = sv_machine_inspect();
	for (size_t i = 0; i < plan.count; i++) {
		const struct sv_bench_step *step = &plan.steps[i];
		bool first = i == 0 || step->kind != step[-1].kind;

		show_progress(&plan, i, first);
		if (!(checks ? check(&bench, sv_operation_at(step->index), err)
		             : measure(&bench, step, first, err)))
			return false;
		if (fflush(stdout) != 0 || ferror(stdout))
			return sv_fail(err, SV_EXIT_FAILURE, "check where it leads",
			               "cannot write to standard output");
	}
	return !bench.wrong.kernel ||
	       sv_fail_wrong_result(err, bench.wrong.operation->name, bench.wrong.kernel->name,
	                            bench.wrong.bytes);
}

static const struct sv_option options[] = {
	{ "check", 0, NULL, "only verify the kernels' results" },
	{ "impl", 0, "NAME", "only this kernel, beside OpenSSL" },
	{ 0 },
};

const struct sv_command sv_command_bench = {
	.name = "bench",
	.operands = "[OPERATION...]",
	.operands_max = SIZE_MAX,
	.summary = "time the kernels beside OpenSSL on this machine",
	.details =
		"Without an OPERATION it runs them all, in about 20 seconds. Each is the start of\n"
		"one or more of these names:\n"
		"  aes-256-gcm-{seal,open,key}   aes-128-eea2   sha-256   hmac-sha-256\n"
		"  aes-{128,192,256}-{ctr,cbc-encrypt,cbc-decrypt,key}\n"
		"  speedy-{5,6,7}-192-{encrypt,decrypt}   speedy-7-192-ctr\n"
		"  rsa-{1024,2048}-{private,public}   rsa-1024-{keygen,multiply}\n"
		"  ml-kem-768-{keygen,encaps,decaps}   x25519\n"
		"  ntru-{keygen,encaps,decaps,multiply}\n"
		"  frame-{opus,melp}-SUITE   one frame, at each stage of optimisation\n"
		"  hot                       the hot functions at those stages\n"
		"  call                      all the cryptography of one call\n\n"
		"Examples:\n"
		"  svoice bench aes-256-gcm ml-kem what a call uses by default\n"
		"  svoice bench frame-melp hot     compare the suites on a MELP frame\n"
		"  svoice bench --check            verify every kernel that runs here\n",
	.option_groups = { options },
	.run = run,
};
