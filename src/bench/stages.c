#include "bench/stages.h"

#include "bench/offload.h"
#include "bench/operations.h"
#include "bench/timing.h"

#define BUDGET (16 * SV_MS)

static const struct {
	const char *name, *kernel;
} stages[SV_STAGES] = { { "plain", "reference" },
	                { "optimised", "portable" },
	                { "hardware", NULL },
	                { "engine", "openssl" } };

static const struct {
	const char *operation, *title, *optimised;
} hot_functions[SV_HOT_FUNCTIONS] = {
	{ "aes-128-key", "AES key expansion", "table" },
	{ "rsa-1024-keygen", "RSA key generation", "portable" },
	{ "rsa-1024-multiply", "RSA modular multiplication", "portable" },
	{ "ntru-keygen", "NTRU key generation", "portable" },
	{ "ntru-multiply", "NTRU polynomial multiplication", "portable" },
};

size_t sv_stage_count(const char *suite)
{
	return sv_offload_of(suite).is_external ? SV_STAGES : SV_OWN_STAGES;
}

const char *sv_stage_name(enum sv_stage stage)
{
	return stages[stage].name;
}

void sv_stage_select(enum sv_stage stage)
{
	sv_kernel_prefer(stages[stage].kernel);
}

const char *sv_hot_function_name(size_t index)
{
	return hot_functions[index].operation;
}

bool sv_time_hot_function(struct sv_hot_function *hot, size_t index, struct sv_error *err)
{
	const struct sv_operation *operation = sv_operation_named(hot_functions[index].operation);
	const struct sv_kernel *kernels[SV_OWN_STAGES] = {
		sv_operation_kernel(operation, stages[SV_STAGE_PLAIN].kernel),
		sv_operation_kernel(operation, hot_functions[index].optimised),
		sv_kernel_default(operation->kernels),
	};
	struct sv_job *jobs[SV_OWN_STAGES] = { 0 };
	bool ready = true;

	*hot = (struct sv_hot_function){ operation->name, hot_functions[index].title,
		                         .bytes = operation->sizes[0] };
	for (size_t i = 0; ready && i < SV_OWN_STAGES; i++)
		ready = (jobs[i] = sv_job_new(operation, kernels[i], hot->bytes, 0));
	if (ready)
		sv_race(jobs, hot->ns, SV_OWN_STAGES, BUDGET);
	for (size_t i = 0; i < SV_OWN_STAGES; i++)
		sv_job_free(jobs[i]);
	return ready || sv_fail_memory(err);
}
