#include "cli/call/terminal.h"

#include <poll.h>
#include <signal.h>
#include <termios.h>
#include <unistd.h>

#include "cli/print.h"
#include "cli/spool.h"

#define BRACKETS_ON "\033[?2004h"
#define BRACKETS_OFF "\033[?2004l"

static struct termios original;
static volatile sig_atomic_t is_changed, has_brackets;

static bool is_foreground(void)
{
	pid_t owner = tcgetpgrp(STDIN_FILENO);

	return owner <= 0 || owner == getpgrp();
}

static void print_mode(const char *mode)
{
	if (!has_brackets)
		return;
	fputs(mode, sv_talk_stream());
	fflush(sv_talk_stream());
}

void sv_terminal_take(void)
{
	if (!is_changed && tcgetattr(STDIN_FILENO, &original) != 0)
		return;
	struct termios keys = original;

	keys.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
	keys.c_cc[VMIN] = 1;
	keys.c_cc[VTIME] = 0;
	is_changed = true;
	tcsetattr(STDIN_FILENO, TCSANOW, &keys);
	has_brackets = sv_print_is_live();
	print_mode(BRACKETS_ON);
}

/* Returns whether it did: in the background the terminal's mode is the shell's business. */
static bool restore_mode(void)
{
	bool is_ours = is_changed && is_foreground();

	if (is_ours)
		tcsetattr(STDIN_FILENO, TCSANOW, &original);
	is_changed = false;
	return is_ours;
}

void sv_terminal_give_back(void)
{
	if (restore_mode())
		print_mode(BRACKETS_OFF);
}

void sv_terminal_rescue(void)
{
	struct pollfd writable = { .fd = STDERR_FILENO, .events = POLLOUT };

	if (restore_mode() && has_brackets && poll(&writable, 1, 0) == 1)
		(void)!write(STDERR_FILENO, BRACKETS_OFF, sizeof BRACKETS_OFF - 1);
}
