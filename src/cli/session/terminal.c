#include "cli/session/terminal.h"

#include <signal.h>
#include <stdbool.h>
#include <termios.h>
#include <unistd.h>

static struct termios original;
static volatile sig_atomic_t is_changed;

static bool is_foreground(void)
{
	pid_t owner = tcgetpgrp(STDIN_FILENO);

	return owner <= 0 || owner == getpgrp();
}

void sv_terminal_take_keys(void)
{
	if (!is_changed && tcgetattr(STDIN_FILENO, &original) != 0)
		return;
	struct termios keys = original;

	keys.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
	keys.c_cc[VMIN] = 1;
	keys.c_cc[VTIME] = 0;
	is_changed = true;
	tcsetattr(STDIN_FILENO, TCSANOW, &keys);
}

void sv_terminal_drop_input(void)
{
	if (is_foreground())
		tcflush(STDIN_FILENO, TCIFLUSH);
}

void sv_terminal_restore(void)
{
	/* In the background the terminal's mode is the shell's business. */
	if (is_changed && is_foreground())
		tcsetattr(STDIN_FILENO, TCSANOW, &original);
	is_changed = false;
}
