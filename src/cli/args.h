/* A parsed command line. Options are named by their long form, without the dashes. */
#pragma once

#include "cli/command.h"

struct sv_given_option {
	const struct sv_option *option;
	const char *value; /* "" for a flag */
	size_t line;       /* in the configuration file */
};

struct sv_args {
	struct sv_given_option *given;
	size_t given_count;
	const char **operands;
	size_t operand_count;
	const char *file; /* that they were read from; NULL for the command line */
};

/* Parses the words after the command's name. Options and operands may mix, `--` ends the options,
 * and names are never abbreviated, so a new option cannot change what an old script means.
 * `args` points into `words`; free it whatever the result. */
SV_MUST_USE bool sv_args_parse(struct sv_args *args, const struct sv_command *command,
                               char *const *words, size_t word_count, struct sv_error *err);
void sv_args_free(struct sv_args *args);

bool sv_args_has(const struct sv_args *args, const char *name);

/* The last value given, or NULL. */
const char *sv_args_value(const struct sv_args *args, const char *name);

/* The `index`th value of an option that may be repeated, or NULL. */
const char *sv_args_nth(const struct sv_args *args, const char *name, size_t index);

/* For an error about `value`, as one of the above gave it: if it came from the configuration file,
 * puts the file and line before the cause. Yields false. */
bool sv_args_blame(const struct sv_args *args, const char *value, struct sv_error *err);

/* These leave the result as it is if the option was not given. */
SV_MUST_USE bool sv_args_number(const struct sv_args *args, const char *name, double low,
                                double high, double *number, struct sv_error *err);
SV_MUST_USE bool sv_args_count(const struct sv_args *args, const char *name, unsigned low,
                               unsigned high, unsigned *count, struct sv_error *err);
