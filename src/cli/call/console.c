#include "cli/call/console.h"

#include <errno.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/text.h"
#include "base/thread.h"
#include "cli/call/keys.h"
#include "cli/call/signals.h"
#include "cli/call/terminal.h"
#include "cli/print.h"
#include "cli/spool.h"

#define BACKGROUND_CHECK (500 * SV_MS) /* nothing signals a move to the foreground */
#define UNFINISHED_AFTER (30 * SV_MS)
#define STALE_AFTER SV_SECOND
#define SUSPEND_PATIENCE (200 * SV_MS)

enum {
	LINE_BYTES_MAX = 8192, /* holds a public key */
	CTRL_D = 4,
	CTRL_U = 21,
	ESCAPE = 27,
	DELETE = 127,
};

static struct {
	bool is_open, is_terminal, wants_keys, has_terminal, should_stop;
	bool is_at_end; /* of the input, for now */
	int new_writer; /* for a FIFO, an edge-triggered epoll that says when to read again */

	char input[LINE_BYTES_MAX]; /* read, and from `start` on not yet looked at */
	size_t start, end;
	sv_time read_at, unfinished_at;

	char line[LINE_BYTES_MAX + 1], trimmed[LINE_BYTES_MAX + 1];
	size_t len;
	bool is_skipping;    /* the rest of a line that is too long */
	unsigned escape_len; /* of the escape sequence that a terminal is sending */
	struct sv_keys keys;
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
	console.is_open = console.wants_keys = true;
	console.unfinished_at = SV_NEVER;
	return sv_signals_catch(err);
}

static void give_terminal_back(void)
{
	sv_print_hide_footer();
	if (console.has_terminal)
		sv_terminal_give_back();
	console.has_terminal = false;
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
	return console.is_at_end && console.new_writer < 0 && console.start == console.end;
}

static void update_mode(void)
{
	bool should_have_it = console.is_terminal && !sv_console_is_in_background();

	if (should_have_it && !console.has_terminal)
		sv_terminal_take();
	else if (!should_have_it && console.has_terminal)
		give_terminal_back();
	console.has_terminal = should_have_it;
}

void sv_console_drop_line(void)
{
	console.len = 0;
	console.unfinished_at = SV_NEVER;
}

void sv_console_want_keys(bool wants_keys)
{
	if (!console.is_terminal)
		return;
	console.wants_keys = wants_keys;
	if (console.start == console.end && !console.keys.is_in_paste)
		console.keys = (struct sv_keys){ .pending = 0 }; /* what comes next is typed anew */
	sv_console_drop_line();
}

const char *sv_console_typed(void)
{
	console.line[console.len] = '\0';
	return console.line;
}

static void read_input(void)
{
	ssize_t got = read(STDIN_FILENO, console.input, sizeof console.input);

	if (got < 0 && (errno == EINTR || errno == EAGAIN || sv_console_is_in_background()))
		return;
	console.read_at = sv_now();
	console.start = 0;
	console.end = got > 0 ? (size_t)got : 0;
	console.is_at_end = got <= 0;
	if (console.is_at_end && console.len && !console.is_terminal)
		console.input[console.end++] = '\n';
}

static void take_signals(void)
{
	unsigned signals = sv_signals_take();

	console.should_stop |= (signals & SV_SIGNAL_STOP) != 0;
	if (signals & SV_SIGNAL_SUSPEND) {
		give_terminal_back();
		sv_spool_drain(sv_now() + SUSPEND_PATIENCE);
		sv_signals_suspend();
	}
	if (signals & SV_SIGNAL_CONTINUE)
		console.has_terminal = false; /* the shell has had it meanwhile */
}

void sv_console_wait(int fd, sv_time deadline)
{
	bool is_in_background = console.is_terminal && sv_console_is_in_background();
	int input = console.is_at_end ? console.new_writer : STDIN_FILENO;
	bool has_unread = console.start < console.end;
	struct pollfd fds[] = { { is_in_background || has_unread ? -1 : input, .events = POLLIN },
		                { .fd = sv_signals_fd(), .events = POLLIN },
		                { .fd = fd, .events = POLLIN } };
	sv_time own_deadline = has_unread         ? 0
	                       : is_in_background ? sv_now() + BACKGROUND_CHECK
	                                          : sv_keys_due(&console.keys);

	update_mode();
	sv_poll_until(fds, SV_COUNT(fds),
	              SV_MIN(SV_MIN(deadline, own_deadline), console.unfinished_at));
	if (fds[0].revents && console.is_at_end) {
		struct epoll_event edge = { 0 };

		epoll_wait(console.new_writer, &edge, 1, 0);
		console.is_at_end = !(edge.events & EPOLLIN);
	} else if (fds[0].revents) {
		read_input();
	}
	take_signals();
}

static const char *trimmed_line(void)
{
	return sv_trim(memcpy(console.trimmed, sv_console_typed(), console.len + 1));
}

static struct sv_input add_to_line(char byte)
{
	struct sv_input input = { .kind = SV_INPUT_NONE };

	if (byte == '\n') {
		if (!console.is_skipping)
			input = (struct sv_input){ SV_INPUT_LINE, .line = trimmed_line() };
		console.is_skipping = false;
		sv_console_drop_line();
	} else if (console.len == LINE_BYTES_MAX) {
		sv_warn("ignoring an input line of more than %d bytes", LINE_BYTES_MAX);
		console.is_skipping = true;
		sv_console_drop_line();
	} else if (!console.is_skipping) {
		console.line[console.len++] = byte;
		if (!console.is_terminal)
			console.unfinished_at = console.read_at + UNFINISHED_AFTER;
	}
	return input;
}

/* The terminal's own editing would lose what is typed whenever something else is printed. */
static struct sv_input edit_line(char byte)
{
	bool is_final = console.escape_len > 1 ? byte >= '@' : byte != '[' && byte != 'O';

	if (byte == ESCAPE && console.start == console.end && !console.keys.is_in_paste)
		return (struct sv_input){ .kind = SV_INPUT_CANCEL };
	if (byte == ESCAPE || console.escape_len) {
		console.escape_len = byte == ESCAPE ? 1 : is_final ? 0 : console.escape_len + 1;
	} else if (byte == DELETE || byte == '\b') {
		while (console.len && (console.line[--console.len] & 0xc0) == 0x80)
			continue;
	} else if (byte == CTRL_U) {
		sv_console_drop_line();
	} else {
		return add_to_line(byte == '\r' || byte == CTRL_D ? (char)'\n' : byte);
	}
	return (struct sv_input){ .kind = SV_INPUT_NONE };
}

static struct sv_input take_byte(char byte)
{
	if (!console.is_terminal)
		return add_to_line(byte);
	sv_keys_feed(&console.keys, byte, console.read_at);
	if (console.wants_keys)
		return (struct sv_input){ .kind = SV_INPUT_NONE };
	console.keys.pending = 0;
	return edit_line(byte);
}

static struct sv_input take_due(sv_time now)
{
	char key = sv_keys_take(&console.keys, now);

	if (key || now < console.unfinished_at)
		return (struct sv_input){ key ? SV_INPUT_KEY : SV_INPUT_NONE, .key = key };
	bool is_stale = now >= console.read_at + STALE_AFTER;

	console.unfinished_at = is_stale ? SV_NEVER : console.read_at + STALE_AFTER;
	return (struct sv_input){ SV_INPUT_UNFINISHED, .line = trimmed_line(),
		                  .is_stale = is_stale };
}

struct sv_input sv_console_next(void)
{
	if (console.should_stop) {
		console.should_stop = false;
		return (struct sv_input){ .kind = SV_INPUT_STOP };
	}
	while (console.start < console.end) {
		/* A press that was due before these bytes came is not to be judged by them. */
		char key = sv_keys_take(&console.keys, console.read_at);
		struct sv_input input = key ? (struct sv_input){ SV_INPUT_KEY, .key = key }
		                            : take_byte(console.input[console.start++]);

		if (input.kind != SV_INPUT_NONE)
			return input;
	}
	return take_due(sv_now());
}
