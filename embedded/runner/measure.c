#include "measure.h"

#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "task.h"

enum {
	BULK_LEN = 512 * 16,
	FRAME_LEN = 92, /* a call's frame and control bytes */
};

enum figure {
	SET_UP,
	ONE_BLOCK,
	FRAME,
	PER_BYTE,
	PER_AES_BLOCK,
	CODE,
	TABLES,
	FLASH,
	STACK,
	FIGURES,
};

static const char *const figure_names[FIGURES] = {
	"set-up", "1 block", "frame", "a byte", "16 bytes", "code", "tables", "flash", "stack",
};

/* The sources' figures are in docs/embedded.md. SPEEDY's limits are nine tenths of its paper's. */
static const struct limit {
	const char *core, *operation, *kernel;
	uint32_t variant;
	enum figure figure;
	double most;
} limits[] = {
	{ "cortex-m4", "aes-ctr", "thumb2", 0, PER_AES_BLOCK, 502.8 },
	{ "cortex-m4", "aes-ctr", "thumb2", 0, ONE_BLOCK, 667 },
	{ "cortex-m4", "aes-ctr", "thumb2", 0, SET_UP, 237 },
	{ "cortex-m4", "aes-ctr", "thumb2", 0, FLASH, 2872 },
	{ "cortex-m3", "speedy-encrypt", "library", 0, PER_BYTE, 0.9 * 65.7 },
	{ "cortex-m3", "speedy-encrypt", "library", 1, PER_BYTE, 0.9 * 75.25 },
	{ "cortex-m3", "speedy-encrypt", "library", 2, PER_BYTE, 0.9 * 85.16 },
	{ "rv32i", "speedy-encrypt", "library", 0, PER_BYTE, 0.9 * 81.9 },
	{ "rv32i", "speedy-encrypt", "library", 1, PER_BYTE, 0.9 * 95.5 },
	{ "rv32i", "speedy-encrypt", "library", 2, PER_BYTE, 0.9 * 109.2 },
};

static struct job job;

static bool is_speedy(void)
{
	return !strncmp(job.operation, "speedy", strlen("speedy"));
}

/* On aligned data, rounded up to whole units. */
static struct cost cost_of(struct machine *machine, uint32_t len)
{
	job.len = (len + job.unit - 1) / job.unit * job.unit;
	job.in_at = 0;
	job.out_at = JOB_SLOT;
	return task_do(machine, &job);
}

static void measure(struct machine *machine, double figures[static FIGURES])
{
	machine_take_footprint(machine);

	struct cost block = cost_of(machine, is_speedy() ? 24 : 16);
	struct cost frame = cost_of(machine, FRAME_LEN), bulk = cost_of(machine, BULK_LEN);
	struct footprint footprint = machine_take_footprint(machine);

	figures[SET_UP] = (double)bulk.set_up.cycles;
	figures[ONE_BLOCK] = (double)block.run.cycles;
	figures[FRAME] = (double)frame.run.cycles;
	figures[PER_BYTE] = (double)bulk.run.cycles / job.len;
	figures[PER_AES_BLOCK] = 16 * figures[PER_BYTE];
	figures[CODE] = (double)footprint.code;
	figures[TABLES] = (double)footprint.tables;
	figures[FLASH] = figures[CODE] + figures[TABLES];
	figures[STACK] = (double)SV_MAX(SV_MAX(block.set_up.stack, block.run.stack),
	                                SV_MAX(frame.run.stack, bulk.run.stack));
}

/* Such as "aes-128-ctr" or "speedy-7-encrypt". */
static const char *full_name(void)
{
	static char name[2 * JOB_NAME];
	const char *mode = strchr(job.operation, '-');

	if (is_speedy())
		snprintf(name, sizeof name, "speedy-%u%s", 5 + job.variant, mode);
	else if (!strncmp(job.operation, "aes", strlen("aes")))
		snprintf(name, sizeof name, "aes-%u%s", 128 + 64 * job.variant, mode);
	else
		return job.operation;
	return name;
}

/* Its set-up makes the keys, so only the run counts. */
static void print_fixed_size(struct machine *machine)
{
	struct cost cost = task_do(machine, &job);

	machine_take_footprint(machine);
	machine_call(machine, "job_run", MACHINE_JOB_AT, 0, NULL);
	struct footprint footprint = machine_take_footprint(machine);

	printf("%-20s %-14s %8s %8" PRIu64 " %26s %8zu %8zu %8zu %8" PRIu64 "  yes\n",
	       job.operation, job.kernel, "", cost.run.cycles, "", footprint.code, footprint.tables,
	       footprint.code + footprint.tables, cost.run.stack);
}

static void print_row(struct machine *machine)
{
	double figures[FIGURES];

	measure(machine, figures);
	printf("%-20s %-14s", full_name(), job.kernel);
	for (enum figure i = 0; i < FIGURES; i++)
		printf(" %8.*f", i == PER_BYTE || i == PER_AES_BLOCK, figures[i]);
	printf("  %s\n", job.constant_time ? "yes" : "no");
}

void measure_tasks(struct machine *machine, const char *prefix)
{
	printf("%-20s %-14s", "operation", "kernel");
	for (enum figure i = 0; i < FIGURES; i++)
		printf(" %8s", figure_names[i]);
	puts("  constant-time");
	for (uint32_t index = 0; task_select(machine, &job, index); index++)
		for (job.variant = 0; job.variant < job.variants; job.variant++) {
			bool is_distinct = !job.variant || full_name() != job.operation;

			if (is_distinct && !strncmp(full_name(), prefix, strlen(prefix)))
				(job.unit ? print_row : print_fixed_size)(machine);
		}
}

static bool holds(struct machine *machine, const struct limit *limit)
{
	double figures[FIGURES];
	uint32_t index = 0;

	do {
		if (!task_select(machine, &job, index++))
			errx(1, "the image has no %s on %s", limit->operation, limit->kernel);
	} while (strcmp(job.operation, limit->operation) != 0 ||
	         strcmp(job.kernel, limit->kernel) != 0);
	job.variant = limit->variant;
	measure(machine, figures);

	bool held = figures[limit->figure] <= limit->most;

	printf("%s%s on %s, %s: %.1f, modelled (at most %.1f)\n",
	       held ? "" : "FAILED: ", full_name(), job.kernel, figure_names[limit->figure],
	       figures[limit->figure], limit->most);
	return held;
}

bool measure_limits(struct machine *machine, const char *core)
{
	bool all = true;

	for (size_t i = 0; i < SV_COUNT(limits); i++)
		if (!strncmp(limits[i].core, core, strlen(limits[i].core)))
			all &= holds(machine, &limits[i]);
	return all;
}
