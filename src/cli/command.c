#include "cli/command.h"

#include <stdio.h>

const struct sv_option sv_common_options[] = {
	{ "json", 0, NULL, "machine-readable standard output" },
	{ "help", 'h', NULL, "show this help" },
	{ 0 },
};

const struct sv_option sv_impl_options[] = {
	{ "impl", 0, "NAME", "force a kernel, or openssl (see svoice bench)" },
	{ 0 },
};

const struct sv_option sv_identity_options[] = {
	{ "identity", 'i', "FILE", "use another identity" },
	{ 0 },
};

const struct sv_option *sv_command_option(const struct sv_command *command, size_t index)
{
	for (size_t group = 0; group <= SV_OPTION_GROUPS_MAX; group++) {
		const struct sv_option *option = group < SV_OPTION_GROUPS_MAX
		                                         ? command->option_groups[group]
		                                         : sv_common_options;

		for (; option && option->name; option++)
			if (index-- == 0)
				return option;
	}
	return NULL;
}

void sv_command_print_help(const struct sv_command *command)
{
	const struct sv_option *option;

	printf("svoice %s: %s\n\nUsage: svoice %s [OPTION...]%s%s\n\nOptions:\n", command->name,
	       command->summary, command->name, *command->operands ? " " : "", command->operands);
	for (size_t i = 0; (option = sv_command_option(command, i)); i++) {
		char letter[] = { '-', option->letter, ',', '\0' }, form[64];

		snprintf(form, sizeof form, "--%s %s", option->name,
		         option->argument ? option->argument : "");
		printf("  %3s %-22s %s\n", option->letter ? letter : "", form, option->help);
	}
	printf("\n%s", command->details);
}
