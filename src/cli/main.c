#include <sodium.h>
#include <stdio.h>
#include <string.h>

#include "base/io.h"
#include "base/privileges.h"
#include "cli/args.h"
#include "cli/commands.h"
#include "cli/print.h"
#include "cli/sound_setup.h"
#include "crypto/families.h"

static const struct sv_command *const commands[] = {
	&sv_command_listen,  &sv_command_call,   &sv_command_send,    &sv_command_inbox,
	&sv_command_pair,    &sv_command_server, &sv_command_latency, &sv_command_encrypt,
	&sv_command_decrypt, &sv_command_id,     &sv_command_peers,   &sv_command_devices,
	&sv_command_bench,
};

static void print_overview(FILE *out)
{
	fputs("svoice: private voice calls and recordings, with no account and no server\n\n"
	      "Usage: svoice COMMAND [OPTION...]\n\nCommands:\n",
	      out);
	for (size_t i = 0; i < SV_COUNT(commands); i++)
		fprintf(out, "  %-9s %s\n", commands[i]->name, commands[i]->summary);
	fputs("\nExamples:\n"
	      "  svoice listen                  wait for a call, and show how to reach you\n"
	      "  svoice call 192.0.2.7          call someone who is listening\n"
	      "  svoice encrypt interview.wav   write interview.wav.svx\n\n"
	      "More: svoice COMMAND --help, svoice --version, man svoice\n",
	      out);
}

static const struct sv_command *find_command(const char *name, struct sv_error *err)
{
	for (size_t i = 0; i < SV_COUNT(commands); i++)
		if (strcmp(commands[i]->name, name) == 0)
			return commands[i];
	sv_error_set(err, SV_EXIT_USAGE, "the command comes first; svoice --help lists them",
	             "there is no command \"%s\"", name);
	return NULL;
}

static bool run_command(const struct sv_command *command, char **words, size_t word_count,
                        struct sv_error *err)
{
	struct sv_args args;
	bool ok = sv_args_parse(&args, command, words, word_count, err);

	if (ok && sv_args_has(&args, "help"))
		sv_command_print_help(command);
	else if (ok)
		ok = sv_kernels_force(sv_args_value(&args, "impl"), err) &&
		     command->run(&args, err);
	sv_args_free(&args);
	return ok;
}

static bool run(char **words, size_t word_count, struct sv_error *err)
{
	bool wants_help =
		!strcmp(words[0], "--help") || !strcmp(words[0], "-h") || !strcmp(words[0], "help");

	if (strcmp(words[0], "--version") == 0) {
		puts("svoice " SV_VERSION);
		return true;
	}
	if (wants_help && word_count == 1) {
		print_overview(stdout);
		return true;
	}
	const struct sv_command *command = find_command(words[wants_help ? 1 : 0], err);
	if (!command)
		return false;
	if (wants_help) {
		sv_command_print_help(command);
		return true;
	}
	sv_forbid_dumps();
	sv_sound_setup();
	if (sodium_init() < 0)
		return sv_fail(err, SV_EXIT_FAILURE, "check that getrandom(2) is allowed",
		               "cannot start libsodium");
	return run_command(command, words + 1, word_count - 1, err);
}

int main(int argc, char **argv)
{
	struct sv_error err = { .status = SV_EXIT_FAILURE };

	sv_hold_standard_streams();
	setvbuf(stderr, NULL, _IOLBF, BUFSIZ);
	if (argc < 2) {
		print_overview(stderr);
		return SV_EXIT_USAGE;
	}
	bool ok = run(argv + 1, (size_t)argc - 1, &err);
	if (ok && (fflush(stdout) != 0 || ferror(stdout)))
		ok = sv_fail(&err, SV_EXIT_FAILURE, "check where it leads",
		             "cannot write to standard output");
	if (ok)
		return SV_EXIT_OK;
	sv_report(&err);
	return (int)err.status;
}
