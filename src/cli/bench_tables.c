/* `svoice bench` for people. Every table fits 80 columns unless there is an energy meter. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "bench/offload.h"
#include "cli/bench_view.h"

/* What the source papers report, as docs/benchmarks.md cites them. */
static const struct {
	const char *step, *figures;
} papers[] = {
	{ "aes-128-eea2", "SAME up to 1.69x other software; 114 Mbit/s on two phone cores" },
	{ "speedy-5-192-encrypt", "65.7 cyc/B on a Cortex-M3, 81.9 on RISC-V" },
	{ "speedy-6-192-encrypt", "75.25 cyc/B on a Cortex-M3, 95.5 on RISC-V" },
	{ "speedy-7-192-encrypt", "85.16 cyc/B on a Cortex-M3, 109.2 on RISC-V" },
	{ "frame-melp-aes-128-cbc", "140, 52.3, 7.89 ms on BF537; 128, 43.1, 5.66 on C6711" },
	{ "frame-melp-rsa-1024", "176, 67.0, 10.6 ms on BF537; 157, 57.1, 8.77 on C6711" },
	{ "frame-melp-ntru", "173, 63.9, 8.05 ms on BF537; 153, 54.2, 6.31 on C6711" },
	{ "hot-aes-128-key", "3540 to 120 on BF537; 3340 to 102 on C6711" },
	{ "hot-rsa-1024-keygen", "5670 to 202 on BF537; 5410 to 188 on C6711" },
	{ "hot-rsa-1024-multiply", "4510 to 184 on BF537; 4230 to 165 on C6711 (ours: one)" },
	{ "hot-ntru-keygen", "5430 to 188 on BF537; 5220 to 172 on C6711" },
	{ "hot-ntru-multiply", "4120 to 162 on BF537; 3890 to 148 on C6711 (ours: one)" },
	{ "call", "instructions make AES and SHA-256 4x to 7x as fast, curves 1.4x" },
};

static void print_paper(const char *step)
{
	for (size_t i = 0; i < SV_COUNT(papers); i++)
		if (!strcmp(papers[i].step, step))
			printf("    paper: %s\n", papers[i].figures);
}

static void print_offload(const char *cipher)
{
	struct sv_offload offload = sv_offload_of(cipher);

	if (*offload.name)
		printf("    OpenSSL uses the %s\n", offload.name);
}

/* Three significant digits, or a dash for what was not measured. */
static void print_figure(int width, double value, const char *unit)
{
	int decimals = value >= 99.95 ? 0 : value >= 9.995 ? 1 : value >= 0.9995 ? 2 : 3;
	char text[48] = "-";

	if (isfinite(value))
		snprintf(text, sizeof text, "%.*f%s", decimals, value, unit);
	printf(" %*s", width - 1, text);
}

static void print_findings(const struct sv_finding *findings, size_t count)
{
	size_t agreeing = 0;

	for (size_t i = 0; i < count; i++)
		agreeing += findings[i].agrees;
	printf("%-21s %s: %zu of %zu kernels agree with %s\n", findings->operation->name,
	       agreeing == count ? "ok" : "FAILED", agreeing, count, findings->baseline->name);
	for (size_t i = 0; i < count; i++)
		if (!findings[i].agrees)
			printf("  %s differs at %zu bytes\n", findings[i].kernel->name,
			       findings[i].bytes);
}

static void print_legend(const struct sv_machine *machine)
{
	printf("%s, %u core%s, OpenSSL %s.\n"
	       "Runs are back to back, on warm caches. Cycles are nanoseconds times %.2f GHz,\n"
	       "a clock rate estimated from a chain of dependent additions.\n"
	       "  *      the kernel that svoice uses here\n"
	       "  ct     constant-time: no secret steers a branch or an index\n"
	       "  ratio  times as fast as OpenSSL, or as the reference where it has no row\n"
	       "  cores  times as fast on all cores as on one\n",
	       machine->processor, machine->cores, machine->cores == 1 ? "" : "s", machine->openssl,
	       machine->ghz);
	if (machine->meter.problem)
		printf("Energy was not measured: %s.\n", machine->meter.problem);
	else
		puts("  nJ     the whole processor's energy (RAPL) during one run at the last "
		     "size");
}

static void print_stream_figures(const struct sv_machine *machine, const struct sv_survey *survey,
                                 const struct sv_survey_row *row)
{
	for (size_t size = 0; size < survey->size_count; size++) {
		double bytes = (double)survey->operation->sizes[size], ns = row->ns[size];

		print_figure(10, size ? bytes / ns : ns, "");
		print_figure(8, ns * machine->ghz / bytes, "");
		print_figure(8, survey->rows[survey->baseline].ns[size] / ns, "x");
	}
}

static void print_survey_heading(const struct sv_survey *survey, bool has_meter)
{
	const struct sv_operation *operation = survey->operation;

	if (operation->granule)
		printf("\n%-21s %19zu bytes %19zu bytes\n  %-15s %3s %9s %7s %7s %9s %7s %7s",
		       operation->name, operation->sizes[0], operation->sizes[1], "kernel", "ct",
		       "ns", "cyc/B", "ratio", "GB/s", "cyc/B", "ratio");
	else
		printf("\n%s\n  %-15s %3s %11s %13s %7s", operation->name, "kernel", "ct", "ns",
		       "cycles", "ratio");
	printf(" %6s%s\n", "cores", has_meter ? "        nJ" : "");
}

static void print_survey(const struct sv_machine *machine, const struct sv_survey *survey,
                         bool first)
{
	const struct sv_kernel *chosen = sv_kernel_default(survey->operation->kernels);

	if (first)
		print_legend(machine);
	print_survey_heading(survey, !machine->meter.problem);
	for (size_t i = 0; i < survey->row_count; i++) {
		const struct sv_survey_row *row = &survey->rows[i];

		printf("%c %-15s %3s", row->kernel == chosen ? '*' : ' ', row->kernel->name,
		       row->kernel->constant_time ? "yes" : "no");
		if (survey->operation->granule) {
			print_stream_figures(machine, survey, row);
		} else {
			print_figure(12, row->ns[0], "");
			print_figure(14, row->ns[0] * machine->ghz, "");
			print_figure(8, survey->rows[survey->baseline].ns[0] / row->ns[0], "x");
		}
		print_figure(7, row->ns[survey->size_count - 1] / row->all_cores_ns, "x");
		if (!machine->meter.problem)
			print_figure(10, row->nanojoules, "");
		putchar('\n');
	}
	print_offload(survey->operation->name);
	print_paper(survey->operation->name);
}

static void print_stage_legend(void)
{
	puts("  Stages, as in Duta, Gheorghe and Tapus's paper on two DSPs, BF537 and C6711:\n"
	     "    plain      the reference kernels: the standard, step by step\n"
	     "    optimised  portable C, tuned; for AES-128 the paper's 1 KB table\n"
	     "    hardware   this processor's own instructions: what svoice uses");
}

static void print_frames_heading(const struct sv_voice_format *format)
{
	printf("\nCompressing and encrypting one 22.5 ms frame: %s, %u bytes\n",
	       sv_codec_name(format->codec), format->frame_bytes);
	print_stage_legend();
	printf("  \"Of frame\" adds opening to the median, as a share of the 22.5 ms.\n"
	       "  %-12s %-9s %9s %7s %8s %8s %8s %10s\n",
	       "suite", "stage", "median ms", "p99 ms", "of frame", "seal us", "open us",
	       "wire bytes");
}

static void print_frames(const struct sv_machine *machine, const struct sv_frame_timing *timing,
                         bool first)
{
	char step[SV_BENCH_NAME_MAX];

	(void)machine;
	if (first)
		print_frames_heading(&timing->format);
	for (enum sv_stage stage = 0; stage < timing->stage_count; stage++) {
		printf("  %-12s %-9s", stage ? "" : timing->suite->name, sv_stage_name(stage));
		print_figure(10, timing->stages[stage].ns / SV_MS, "");
		print_figure(8, timing->stages[stage].p99_ns / SV_MS, "");
		print_figure(9, 100 * timing->stages[stage].share, "%");
		print_figure(9, timing->stages[stage].seal_ns / SV_US, "");
		print_figure(9, timing->stages[stage].open_ns / SV_US, "");
		if (!stage)
			printf(" %10zu", timing->wire_bytes);
		putchar('\n');
	}
	if (timing->stage_count > SV_STAGE_ENGINE)
		print_offload(timing->suite->name);
	snprintf(step, sizeof step, SV_BENCH_FRAME_NAME, sv_codec_name(timing->format.codec),
	         timing->suite->name);
	print_paper(step);
}

static void print_hot_function(const struct sv_machine *machine, const struct sv_hot_function *hot,
                               bool first)
{
	char step[SV_BENCH_NAME_MAX];

	if (first) {
		printf("\nHot functions, in thousands of cycles at an estimated %.2f GHz\n",
		       machine->ghz);
		print_stage_legend();
		printf("  %-31s %10s %10s %10s %10s\n", "", sv_stage_name(SV_STAGE_PLAIN),
		       sv_stage_name(SV_STAGE_OPTIMISED), sv_stage_name(SV_STAGE_HARDWARE), "gain");
	}
	printf("  %-31s", hot->title);
	for (enum sv_stage stage = 0; stage < SV_OWN_STAGES; stage++)
		print_figure(11, hot->ns[stage] * machine->ghz / 1000, "");
	print_figure(11, hot->ns[SV_STAGE_PLAIN] / hot->ns[SV_STAGE_HARDWARE], "x");
	putchar('\n');
	snprintf(step, sizeof step, SV_BENCH_HOT_NAME, hot->operation);
	print_paper(step);
}

/* `engine` is NaN without one. */
static void print_call_line(const char *title, double software, double accelerated, double engine)
{
	printf("  %-28s", title);
	print_figure(15, software / 1000, "");
	print_figure(13, accelerated / 1000, "");
	print_figure(10, software / accelerated, "x");
	print_figure(11, engine / 1000, "");
	putchar('\n');
}

static void print_call(const struct sv_machine *machine, const struct sv_call_timing *timing)
{
	static const char *const titles[SV_CALL_PARTS] = { "handshake", "changing keys",
		                                           "sealing and opening packets" };
	const struct sv_call_cost *software = &timing->software,
				  *accelerated = &timing->accelerated, *engine = &timing->engine;
	bool has_engine = timing->has_engine;

	printf("\nAll the cryptography at one end of a %d-minute call, in microseconds\n"
	       "  %-28s %14s %12s %9s %10s\n",
	       SV_CALL_MINUTES, "", "software only", "accelerated", "gain", "engine");
	for (size_t part = 0; part < SV_CALL_PARTS; part++)
		print_call_line(titles[part], software->ns[part], accelerated->ns[part],
		                has_engine ? engine->ns[part] : NAN);
	print_call_line("total", software->total_ns, accelerated->total_ns,
	                has_engine ? engine->total_ns : NAN);
	if (machine->meter.problem)
		printf("  Energy was not measured: %s.\n", machine->meter.problem);
	else
		print_call_line("energy in microjoules", software->nanojoules,
		                accelerated->nanojoules, has_engine ? engine->nanojoules : NAN);
	if (has_engine)
		print_offload(SV_SUITE_DEFAULT->name);
	else
		puts("  OpenSSL is configured with no hardware engine for AES-GCM.");
	print_paper(SV_BENCH_CALL_NAME);
}

const struct sv_bench_view sv_bench_tables = {
	print_findings, print_survey, print_frames, print_hot_function, print_call,
};
