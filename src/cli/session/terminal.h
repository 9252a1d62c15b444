/* The mode of the terminal on standard input. */
#pragma once

#include "base/base.h"

bool sv_terminal_is_foreground(void);

/* Single keys, not echoed. Call it again after the process has been stopped. */
void sv_terminal_take_keys(void);

/* Harmless if the mode was never changed, and safe in a signal handler. */
void sv_terminal_restore(void);
