#include "cli/args.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

/* Finds the option that `word` names, and the value attached to it (`--name=VALUE`, `-xVALUE`). */
static const struct sv_option *find_option(const struct sv_command *command, const char *word,
                                           const char **attached)
{
	const struct sv_option *option;

	for (size_t i = 0; (option = sv_command_option(command, i)); i++) {
		size_t len = strlen(option->name);

		if (word[1] == option->letter) {
			*attached = word[2] ? word + 2 : NULL;
			return option;
		}
		if (word[1] == '-' && strcspn(word + 2, "=") == len &&
		    strncmp(word + 2, option->name, len) == 0) {
			*attached = word[2 + len] ? word + 3 + len : NULL;
			return option;
		}
	}
	return NULL;
}

/* Takes the option at `*at`, and moves `*at` on if the next word is its value. */
static bool take_option(struct sv_args *args, const struct sv_command *command, char *const *words,
                        size_t word_count, size_t *at, struct sv_error *err)
{
	const char *word = words[*at], *value = NULL;
	const struct sv_option *option = find_option(command, word, &value);

	if (!option)
		return sv_fail(err, SV_EXIT_USAGE, "", "%s has no option %.*s", command->name,
		               (int)strcspn(word, "="), word);
	if (!option->argument && value)
		return sv_fail(err, SV_EXIT_USAGE, "", "--%s takes no value", option->name);
	if (option->argument && !value && *at + 1 < word_count)
		value = words[++*at];
	if (option->argument && (!value || !*value))
		return sv_fail(err, SV_EXIT_USAGE, "", "--%s needs a value: %s", option->name,
		               option->argument);
	args->given[args->given_count++] =
		(struct sv_given_option){ .option = option, .value = value ? value : "" };
	return true;
}

bool sv_args_parse(struct sv_args *args, const struct sv_command *command, char *const *words,
                   size_t word_count, struct sv_error *err)
{
	bool options_ended = false, ok = true;

	*args = (struct sv_args){ .given = calloc(word_count + 1, sizeof *args->given),
		                  .operands = calloc(word_count + 1, sizeof *args->operands) };
	if (!args->given || !args->operands)
		return sv_fail_memory(err);
	for (size_t at = 0; ok && at < word_count; at++) {
		const char *word = words[at];

		if (options_ended || word[0] != '-' || word[1] == '\0')
			args->operands[args->operand_count++] = word;
		else if (strcmp(word, "--") == 0)
			options_ended = true;
		else
			ok = take_option(args, command, words, word_count, &at, err);
	}
	if (ok && args->operand_count > command->operands_max && !sv_args_has(args, "help"))
		ok = sv_fail(err, SV_EXIT_USAGE, "", "%s did not expect \"%s\"", command->name,
		             args->operands[command->operands_max]);
	if (!ok)
		sv_error_advise(err, "see svoice %s --help", command->name);
	return ok;
}

void sv_args_free(struct sv_args *args)
{
	free(args->given);
	free(args->operands);
}

bool sv_args_has(const struct sv_args *args, const char *name)
{
	return sv_args_value(args, name) != NULL;
}

const char *sv_args_value(const struct sv_args *args, const char *name)
{
	for (size_t i = args->given_count; i-- > 0;)
		if (strcmp(args->given[i].option->name, name) == 0)
			return args->given[i].value;
	return NULL;
}

const char *sv_args_nth(const struct sv_args *args, const char *name, size_t index)
{
	for (size_t i = 0; i < args->given_count; i++)
		if (strcmp(args->given[i].option->name, name) == 0 && index-- == 0)
			return args->given[i].value;
	return NULL;
}

bool sv_args_blame(const struct sv_args *args, const char *value, struct sv_error *err)
{
	const struct sv_error plain = *err;

	for (size_t i = 0; args->file && i < args->given_count; i++)
		if (args->given[i].value == value)
			sv_error_set(err, plain.status, plain.remedy, "%s, line %zu: %s",
			             args->file, args->given[i].line, plain.cause);
	return false;
}

bool sv_args_number(const struct sv_args *args, const char *name, double low, double high,
                    double *number, struct sv_error *err)
{
	const char *text = sv_args_value(args, name);

	if (!text || sv_parse_number(text, low, high, number))
		return true;
	sv_error_set(err, SV_EXIT_USAGE, "", "--%s cannot be \"%s\"", name, text);
	sv_error_advise(err, "give a number from %.10g to %.10g", low, high);
	return sv_args_blame(args, text, err);
}

bool sv_args_count(const struct sv_args *args, const char *name, unsigned low, unsigned high,
                   unsigned *count, struct sv_error *err)
{
	double number = *count;

	if (!sv_args_number(args, name, low, high, &number, err))
		return false;
	if (number != floor(number)) {
		sv_error_set(err, SV_EXIT_USAGE, "give a whole number", "--%s cannot be %g", name,
		             number);
		return sv_args_blame(args, sv_args_value(args, name), err);
	}
	*count = (unsigned)number;
	return true;
}
