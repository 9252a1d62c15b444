/* What the user does during a call: keys on a terminal, lines on any other standard input, and
 * signals. There is one console; it gives the terminal back as it was, however the program ends. */
#pragma once

#include "base/clock.h"
#include "base/error.h"

enum sv_input_kind {
	SV_INPUT_NONE,
	SV_INPUT_KEY,
	SV_INPUT_LINE,
	SV_INPUT_UNFINISHED, /* `line` has lacked its end for a while; see sv_console_drop_line() */
	SV_INPUT_CANCEL,     /* Escape, while a line is typed */
	SV_INPUT_STOP,       /* SIGINT, SIGTERM or SIGHUP */
};

struct sv_input {
	enum sv_input_kind kind;
	char key;
	const char *line; /* without the spaces around it; valid until the next call here */
	bool is_stale;    /* an unfinished line has waited so long that no more will come */
};

/* Without `reads_input` it takes signals only. */
SV_MUST_USE bool sv_console_open(bool reads_input, struct sv_error *err);
void sv_console_close(void); /* harmless if it is not open */

/* A terminal gives keys, or else typed lines, which it does not echo: show sv_console_typed().
 * Other input has nothing but lines. */
void sv_console_want_keys(bool wants_keys);
const char *sv_console_typed(void);

/* Returns when there may be input, when `fd` (or -1) is readable, or at the deadline. */
void sv_console_wait(int fd, sv_time deadline);

struct sv_input sv_console_next(void);

/* Forgets the unfinished line, which otherwise goes on waiting for its end. */
void sv_console_drop_line(void);

bool sv_console_is_terminal(void);
bool sv_console_is_in_background(void);

/* Whether no more input can ever come. A FIFO can always get a new writer. */
bool sv_console_has_ended(void);
