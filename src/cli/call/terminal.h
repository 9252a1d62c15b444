/* The mode of the terminal on standard input. */
#pragma once

/* Single keys, not echoed, and pastes in brackets. Call it again after the process was stopped. */
void sv_terminal_take(void);
void sv_terminal_give_back(void);

/* The same for the handler of a fatal signal. Harmless if the terminal was never taken. */
void sv_terminal_rescue(void);
