/* Runs a firmware build of the kernels under Unicorn, to check them and to count their cycles. */
#include <elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "check.h"
#include "measure.h"

static const char usage[] =
	"usage: runner check CORE IMAGE [SEED]         compare every kernel with the host's\n"
	"       runner limits CORE IMAGE               hold the figures to the papers'\n"
	"       runner measure CORE IMAGE [OPERATION]  print cycles and sizes\n"
	"CORE is cortex-m3, cortex-m4, rv32i or armv8-a; IMAGE is its embedded/image.elf.\n"
	"cortex-m4-basic counts without stalls, for comparing with figures counted so.\n"
	"OPERATION is a prefix of names such as aes-128-ctr, sha-256 and speedy-7-encrypt.\n";

static bool is_cortex_m(const struct machine *machine)
{
	return machine_image(machine)->machine == EM_ARM;
}

static bool check(struct machine *machine, const char *core, const char *seed)
{
	return (!is_cortex_m(machine) || strstr(core, "basic") || check_model(machine)) &&
	       check_tasks(machine, seed ? strtoull(seed, NULL, 0) : 1);
}

static bool limits(struct machine *machine, const char *core, const char *unused)
{
	(void)unused;
	return measure_limits(machine, core);
}

static bool measure(struct machine *machine, const char *core, const char *prefix)
{
	printf("%s: time is modelled, as %s; sizes are in bytes\n", core,
	       is_cortex_m(machine) ? "cycles with no wait states" : "a count of instructions");
	measure_tasks(machine, prefix ? prefix : "");
	return true;
}

static const struct {
	const char *name;
	bool (*run)(struct machine *machine, const char *core, const char *argument);
} commands[] = { { "check", check }, { "limits", limits }, { "measure", measure } };

int main(int argc, char **argv)
{
	for (size_t i = 0; (argc == 4 || argc == 5) && i < SV_COUNT(commands); i++)
		if (!strcmp(argv[1], commands[i].name)) {
			struct machine *machine = machine_open(argv[2], argv[3]);
			bool passed = commands[i].run(machine, argv[2], argv[4]);

			machine_close(machine);
			return passed ? 0 : 1;
		}
	fputs(usage, stderr);
	return 2;
}
