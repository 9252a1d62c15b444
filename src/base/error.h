/* An error is a cause and a remedy. The code that knows why fills it in; only src/cli prints it,
 * and escapes it then, so a cause may quote a file name or a peer as it is. */
#pragma once

#include "base/base.h"

enum sv_exit {
	SV_EXIT_OK = 0,
	SV_EXIT_FAILURE = 1,
	SV_EXIT_USAGE = 2,
	SV_EXIT_AUDIO = 3,
	SV_EXIT_NETWORK = 4,
	SV_EXIT_AUTH = 5,
};

struct sv_error {
	enum sv_exit status;
	char cause[768];
	char remedy[384];
};

void sv_error_set(struct sv_error *err, enum sv_exit status, const char *remedy,
                  const char *cause_format, ...) SV_PRINTF(4);

/* Replaces the remedy, for those that need formatting. */
void sv_error_advise(struct sv_error *err, const char *remedy_format, ...) SV_PRINTF(2);

/* Fills in `err` and yields false: `return sv_fail(err, status, remedy, cause_format, ...)`.
 * A macro, so that compilers and analysers can see the false. */
#define sv_fail(...) (sv_error_set(__VA_ARGS__), sv_failed())

#define sv_fail_memory(err)                                                                        \
	sv_fail(err, SV_EXIT_FAILURE, "close other programs and try again", "out of memory")

static inline bool sv_failed(void)
{
	return false;
}
