/* The mode of the terminal on standard input. */
#pragma once

/* Single keys, not echoed. Call it again after the process has been stopped. */
void sv_terminal_take_keys(void);

/* Discards what has been typed and not read, an unfinished line too. */
void sv_terminal_drop_input(void);

/* Harmless if the mode was never changed, and safe in a signal handler. */
void sv_terminal_restore(void);
