/* `svoice bench --json`. Every line has operation, impl, bytes, ns and default. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "bench/offload.h"
#include "cli/bench_view.h"
#include "cli/json.h"

static struct sv_json begin_line(const char *operation, const char *impl, size_t bytes, double ns,
                                 bool is_default)
{
	struct sv_json json = sv_json_begin();

	sv_json_string(&json, "operation", operation);
	sv_json_string(&json, "impl", impl);
	sv_json_integer(&json, "bytes", (int64_t)bytes);
	sv_json_number(&json, "ns", ns);
	sv_json_bool(&json, "default", is_default);
	return json;
}

static void name_openssl(struct sv_json *json, const struct sv_machine *machine, const char *cipher)
{
	struct sv_offload offload = sv_offload_of(cipher);

	sv_json_string(json, "openssl_version", machine->openssl);
	sv_json_string(json, "openssl_uses", *offload.name ? offload.name : NULL);
}

static void write_findings(const struct sv_finding *findings, size_t count)
{
	for (const struct sv_finding *finding = findings; finding < findings + count; finding++) {
		const struct sv_operation *operation = finding->operation;
		struct sv_json json =
			begin_line(operation->name, finding->kernel->name, finding->bytes, NAN,
		                   finding->kernel == sv_kernel_default(operation->kernels));

		sv_json_string(&json, "baseline", finding->baseline->name);
		sv_json_integer(&json, "cases", finding->cases);
		sv_json_bool(&json, "ok", finding->agrees);
		sv_json_end(&json);
	}
}

static void write_row(const struct sv_machine *machine, const struct sv_survey *survey,
                      const struct sv_survey_row *row, size_t size)
{
	const struct sv_operation *operation = survey->operation;
	const struct sv_survey_row *baseline = &survey->rows[survey->baseline];
	bool is_last = size + 1 == survey->size_count;
	double ns = row->ns[size], cycles = ns * machine->ghz;
	struct sv_json json = begin_line(operation->name, row->kernel->name, operation->sizes[size],
	                                 ns, row->kernel == sv_kernel_default(operation->kernels));

	sv_json_bool(&json, "constant_time", row->kernel->constant_time);
	sv_json_number(&json, "cycles", cycles);
	sv_json_number(&json, "cycles_per_byte", cycles / (double)operation->sizes[size]);
	sv_json_string(&json, "baseline", baseline->kernel->name);
	sv_json_number(&json, "ratio", baseline->ns[size] / ns);
	sv_json_integer(&json, "cores", machine->cores);
	sv_json_number(&json, "all_cores_ns", is_last ? row->all_cores_ns : NAN);
	sv_json_number(&json, "nanojoules", is_last ? row->nanojoules : NAN);
	if (!strcmp(row->kernel->name, "openssl"))
		name_openssl(&json, machine, operation->name);
	sv_json_end(&json);
}

static void write_survey(const struct sv_machine *machine, const struct sv_survey *survey,
                         bool first)
{
	(void)first;
	for (size_t size = 0; size < survey->size_count; size++)
		for (size_t i = 0; i < survey->row_count; i++)
			write_row(machine, survey, &survey->rows[i], size);
}

static void write_frames(const struct sv_machine *machine, const struct sv_frame_timing *timing,
                         bool first)
{
	char name[SV_BENCH_NAME_MAX];

	(void)first;
	snprintf(name, sizeof name, SV_BENCH_FRAME_NAME, sv_codec_name(timing->format.codec),
	         timing->suite->name);
	for (enum sv_stage stage = 0; stage < timing->stage_count; stage++) {
		struct sv_json json =
			begin_line(name, sv_stage_name(stage), timing->format.frame_bytes,
		                   timing->stages[stage].ns, stage == SV_STAGE_HARDWARE);

		sv_json_number(&json, "p99_ns", timing->stages[stage].p99_ns);
		sv_json_number(&json, "frame_share", timing->stages[stage].share);
		sv_json_number(&json, "seal_ns", timing->stages[stage].seal_ns);
		sv_json_number(&json, "open_ns", timing->stages[stage].open_ns);
		sv_json_integer(&json, "wire_bytes", (int64_t)timing->wire_bytes);
		if (stage == SV_STAGE_ENGINE)
			name_openssl(&json, machine, timing->suite->name);
		sv_json_end(&json);
	}
}

static void write_hot_function(const struct sv_machine *machine, const struct sv_hot_function *hot,
                               bool first)
{
	char name[SV_BENCH_NAME_MAX];

	(void)first;
	snprintf(name, sizeof name, SV_BENCH_HOT_NAME, hot->operation);
	for (enum sv_stage stage = 0; stage < SV_OWN_STAGES; stage++) {
		struct sv_json json = begin_line(name, sv_stage_name(stage), hot->bytes,
		                                 hot->ns[stage], stage == SV_STAGE_HARDWARE);

		sv_json_number(&json, "cycles", hot->ns[stage] * machine->ghz);
		sv_json_end(&json);
	}
}

static void write_call_cost(const struct sv_call_cost *cost, const char *impl, bool is_default)
{
	struct sv_json json =
		begin_line(SV_BENCH_CALL_NAME, impl, cost->bytes, cost->total_ns, is_default);

	sv_json_number(&json, "handshake_ns", cost->ns[SV_CALL_HANDSHAKE]);
	sv_json_number(&json, "rekeying_ns", cost->ns[SV_CALL_REKEYING]);
	sv_json_number(&json, "packets_ns", cost->ns[SV_CALL_PACKETS]);
	sv_json_number(&json, "nanojoules", cost->nanojoules);
	sv_json_end(&json);
}

static void write_call(const struct sv_machine *machine, const struct sv_call_timing *timing)
{
	(void)machine;
	write_call_cost(&timing->software, "software", false);
	write_call_cost(&timing->accelerated, "accelerated", true);
	if (timing->has_engine)
		write_call_cost(&timing->engine, "engine", false);
}

const struct sv_bench_view sv_bench_json = {
	write_findings, write_survey, write_frames, write_hot_function, write_call,
};
