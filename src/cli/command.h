/* A command describes itself once; parsing, --help and the shell completions all read that. */
#pragma once

#include "base/error.h"

struct sv_option {
	const char *name;     /* without the dashes; NULL ends a group */
	char letter;          /* the short form, or 0 */
	const char *argument; /* as --help shows it, or NULL for a flag. FILE completes as a path */
	const char *help;
};

#define SV_OPTION_GROUPS_MAX 12

struct sv_args;

struct sv_command {
	const char *name;
	const char *operands; /* as the usage line shows them */
	size_t operands_max;
	const char *summary;
	const char *details; /* follows the options in --help: notes, then examples */
	/* Every command also takes --json and --help. */
	const struct sv_option *option_groups[SV_OPTION_GROUPS_MAX];
	bool (*run)(const struct sv_args *args, struct sv_error *err);
};

/* Groups that several commands share. main() applies --impl before the command runs. */
extern const struct sv_option sv_common_options[];   /* --json, --help */
extern const struct sv_option sv_impl_options[];     /* --impl */
extern const struct sv_option sv_identity_options[]; /* -i */

/* The `index`th option of a command, through all its groups; NULL past the last. */
const struct sv_option *sv_command_option(const struct sv_command *command, size_t index);

void sv_command_print_help(const struct sv_command *command);
