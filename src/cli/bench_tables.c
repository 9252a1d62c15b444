/* `svoice bench` for people. Every table fits 80 columns unless there is an energy meter. */
#include <math.h>
#include <stdio.h>

#include "cli/bench_view.h"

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
	printf("%s, %u core%s. Cycles are nanoseconds times %.2f GHz,\n"
	       "a clock rate estimated from a chain of dependent additions.\n"
	       "  *      the kernel that svoice uses here\n"
	       "  ct     constant-time: no secret steers a branch or an index\n"
	       "  ratio  times as fast as OpenSSL, or as the reference where it has no row\n"
	       "  cores  times as fast on all cores as on one\n",
	       machine->processor, machine->cores, machine->cores == 1 ? "" : "s", machine->ghz);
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
}

static void print_frames(const struct sv_machine *machine, const struct sv_frame_timing *timing,
                         bool first)
{
	(void)machine;
	if (first)
		printf("\nCompressing and encrypting one 22.5 ms frame: %s, %u bytes\n"
		       "  %-13s %-9s %9s %7s %8s %8s %8s %10s\n",
		       sv_codec_name(timing->format.codec), timing->format.frame_bytes, "suite",
		       "stage", "median ms", "p99 ms", "of frame", "seal us", "open us",
		       "wire bytes");
	for (enum sv_stage stage = 0; stage < SV_STAGES; stage++) {
		printf("  %-13s %-9s", stage ? "" : timing->suite->name, sv_stage_name(stage));
		print_figure(10, timing->stages[stage].ns / SV_MS, "");
		print_figure(8, timing->stages[stage].p99_ns / SV_MS, "");
		print_figure(9, 100 * timing->stages[stage].ns / SV_FRAME_NS, "%");
		print_figure(9, timing->stages[stage].seal_ns / SV_US, "");
		print_figure(9, timing->stages[stage].open_ns / SV_US, "");
		if (!stage)
			printf(" %10zu", timing->wire_bytes);
		putchar('\n');
	}
}

static void print_hot_function(const struct sv_machine *machine, const struct sv_hot_function *hot,
                               bool first)
{
	if (first)
		printf("\nHot functions, in thousands of cycles at an estimated %.2f GHz\n"
		       "  %-31s %10s %10s %10s %10s\n",
		       machine->ghz, "", sv_stage_name(SV_STAGE_PLAIN),
		       sv_stage_name(SV_STAGE_OPTIMISED), sv_stage_name(SV_STAGE_HARDWARE), "gain");
	printf("  %-31s", hot->title);
	for (enum sv_stage stage = 0; stage < SV_STAGES; stage++)
		print_figure(11, hot->ns[stage] * machine->ghz / 1000, "");
	print_figure(11, hot->ns[SV_STAGE_PLAIN] / hot->ns[SV_STAGE_HARDWARE], "x");
	putchar('\n');
}

static void print_call_line(const char *title, double software, double accelerated)
{
	printf("  %-31s", title);
	print_figure(15, software / 1000, "");
	print_figure(13, accelerated / 1000, "");
	print_figure(10, software / accelerated, "x");
	putchar('\n');
}

static void print_call(const struct sv_machine *machine, const struct sv_call_timing *timing)
{
	static const char *const titles[SV_CALL_PARTS] = { "handshake", "changing keys",
		                                           "sealing and opening packets" };
	const struct sv_call_cost *software = &timing->software,
				  *accelerated = &timing->accelerated;

	printf("\nAll the cryptography at one end of a %d-minute call, in microseconds\n"
	       "  %-31s %14s %12s %9s\n",
	       SV_CALL_MINUTES, "", "software only", "accelerated", "gain");
	for (size_t part = 0; part < SV_CALL_PARTS; part++)
		print_call_line(titles[part], software->ns[part], accelerated->ns[part]);
	print_call_line("total", software->total_ns, accelerated->total_ns);
	if (machine->meter.problem)
		printf("  Energy was not measured: %s.\n", machine->meter.problem);
	else
		print_call_line("energy in microjoules", software->nanojoules,
		                accelerated->nanojoules);
}

const struct sv_bench_view sv_bench_tables = {
	print_findings, print_survey, print_frames, print_hot_function, print_call,
};
