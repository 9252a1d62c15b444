/* Signals during a call, turned into flags and a descriptor for the main thread's loop. */
#pragma once

#include "base/error.h"

enum sv_signal {
	SV_SIGNAL_STOP = 1 << 0,
	SV_SIGNAL_SUSPEND = 1 << 1,
	SV_SIGNAL_CONTINUE = 1 << 2,
};

/* Once in a process. Fatal signals restore the terminal first; so does a second SIGINT or SIGTERM,
 * which is fatal if the first has not ended the program in two seconds. */
SV_MUST_USE bool sv_signals_catch(struct sv_error *err);

/* Lets the signals that stop or suspend a program do so again. */
void sv_signals_release(void);

int sv_signals_fd(void);

/* The sv_signal bits that have come since the last call. */
unsigned sv_signals_take(void);

/* Stops the process as Ctrl-Z would have, and returns when it is continued. */
void sv_signals_suspend(void);
