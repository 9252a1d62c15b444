#include "cli/session/console.h"

#include <errno.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/text.h"
#include "base/thread.h"
#include "cli/print.h"
#include "cli/session/signals.h"
#include "cli/session/terminal.h"

#define BACKGROUND_CHECK (500 * SV_MS) /* nothing signals a move to the foreground */

enum {
	LINE_BYTES_MAX = 4096,
	KEYS_AT_ONCE_MAX = 32, /* more is a paste, whose letters are not commands */
};

static struct {
	bool is_open, is_terminal, wants_keys, has_keys, should_stop;
	bool is_at_end;   /* of the input, for now */
	int new_writer;   /* for a FIFO, an edge-triggered epoll that says when to read again */
	bool is_skipping; /* the rest of a line that is too long */
	size_t start, len;
	char text[LINE_BYTES_MAX + 1];
} console;

static int watch_for_writers(void)
{
	struct epoll_event edge = { .events = EPOLLIN | EPOLLET };
	struct stat file;
	struct statfs system;

	if (fstat(STDIN_FILENO, &file) != 0 || !S_ISFIFO(file.st_mode) ||
	    fstatfs(STDIN_FILENO, &system) != 0 || system.f_type == PIPEFS_MAGIC)
		return -1;
	int watch = epoll_create1(EPOLL_CLOEXEC);
	if (watch >= 0)
		epoll_ctl(watch, EPOLL_CTL_ADD, STDIN_FILENO, &edge);
	return watch;
}

static bool is_null_device(void)
{
	struct stat input, null;

	return fstat(STDIN_FILENO, &input) == 0 && stat("/dev/null", &null) == 0 &&
	       S_ISCHR(input.st_mode) && input.st_rdev == null.st_rdev;
}

bool sv_console_open(bool reads_input, struct sv_error *err)
{
	console.is_terminal = reads_input && isatty(STDIN_FILENO);
	console.is_at_end = !reads_input || is_null_device();
	console.new_writer = reads_input ? watch_for_writers() : -1;
	console.is_open = true;
	return sv_signals_catch(err);
}

static void give_terminal_back(void)
{
	sv_print_hide_footer();
	sv_terminal_restore();
	console.has_keys = false;
}

void sv_console_close(void)
{
	give_terminal_back();
	if (console.is_open && console.new_writer >= 0)
		close(console.new_writer);
	console.is_open = false;
}

bool sv_console_is_terminal(void)
{
	return console.is_terminal;
}

bool sv_console_is_in_background(void)
{
	pid_t owner = tcgetpgrp(console.is_terminal ? STDIN_FILENO : STDERR_FILENO);

	return owner > 0 && owner != getpgrp();
}

bool sv_console_has_ended(void)
{
	return console.is_at_end && console.new_writer < 0 && console.start == console.len;
}

static void update_mode(void)
{
	bool should_have_keys = console.wants_keys && !sv_console_is_in_background();

	if (should_have_keys && !console.has_keys)
		sv_terminal_take_keys();
	else if (!should_have_keys && console.has_keys)
		give_terminal_back();
	console.has_keys = should_have_keys;
}

void sv_console_want_keys(bool wants_keys)
{
	/* What was typed as text must not act as keys. */
	if (wants_keys && console.is_terminal && !console.wants_keys) {
		console.start = console.len;
		sv_terminal_drop_input();
	}
	console.wants_keys = wants_keys && console.is_terminal;
	update_mode();
}

static void make_room(void)
{
	console.len -= console.start;
	memmove(console.text, console.text + console.start, console.len);
	console.start = 0;
	if (console.len < LINE_BYTES_MAX)
		return;
	if (!console.is_skipping)
		sv_warn("ignoring an input line of more than %d bytes", LINE_BYTES_MAX);
	console.is_skipping = true;
	console.len = 0;
}

static void read_input(void)
{
	make_room();
	char *fresh = console.text + console.len;
	ssize_t got = read(STDIN_FILENO, fresh, LINE_BYTES_MAX - console.len);

	if (got < 0 && (errno == EINTR || errno == EAGAIN || sv_console_is_in_background()))
		return;
	if (got > 0 && console.wants_keys && (got > KEYS_AT_ONCE_MAX || *fresh == '\033'))
		return;
	if (got > 0) {
		console.len += (size_t)got;
		return;
	}
	/* On a terminal that is still there, Ctrl-D ends a line and not the input. */
	console.is_at_end = !console.is_terminal || !isatty(STDIN_FILENO);
	if (console.len || !console.is_at_end)
		console.text[console.len++] = '\n';
}

static void take_signals(void)
{
	unsigned signals = sv_signals_take();

	console.should_stop |= (signals & SV_SIGNAL_STOP) != 0;
	if (signals & SV_SIGNAL_SUSPEND) {
		give_terminal_back();
		sv_signals_suspend();
	}
	if (signals & SV_SIGNAL_CONTINUE)
		console.has_keys = false; /* the shell has had the terminal meanwhile */
}

void sv_console_wait(int fd, sv_time deadline)
{
	bool is_in_background = console.is_terminal && sv_console_is_in_background();
	int input = console.is_at_end ? console.new_writer : STDIN_FILENO;
	struct pollfd fds[] = { { .fd = is_in_background ? -1 : input, .events = POLLIN },
		                { .fd = sv_signals_fd(), .events = POLLIN },
		                { .fd = fd, .events = POLLIN } };
	sv_time next_check = is_in_background ? sv_now() + BACKGROUND_CHECK : SV_NEVER;

	update_mode();
	sv_poll_until(fds, SV_COUNT(fds), SV_MIN(deadline, next_check));
	if (fds[0].revents && console.is_at_end) {
		struct epoll_event edge = { 0 };

		epoll_wait(console.new_writer, &edge, 1, 0);
		console.is_at_end = !(edge.events & EPOLLIN);
	} else if (fds[0].revents) {
		read_input();
	}
	take_signals();
}

struct sv_input sv_console_next(void)
{
	if (console.should_stop) {
		console.should_stop = false;
		return (struct sv_input){ .kind = SV_INPUT_STOP };
	}
	if (console.wants_keys && console.start < console.len)
		return (struct sv_input){ SV_INPUT_KEY, .key = console.text[console.start++] };
	for (;;) {
		char *line = console.text + console.start;
		char *end = memchr(line, '\n', console.len - console.start);

		if (!end)
			return (struct sv_input){ .kind = SV_INPUT_NONE };
		*end = '\0';
		console.start += (size_t)(end - line) + 1;
		if (!console.is_skipping)
			return (struct sv_input){ SV_INPUT_LINE, .line = sv_trim(line) };
		console.is_skipping = false;
	}
}
