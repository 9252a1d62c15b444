#include "cli/files/prompt.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <termios.h>
#include <unistd.h>

static const char use_a_file[] = "give it with --passphrase-file FILE";
static const int signals[] = {
	SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGTSTP, SIGALRM, SIGUSR1, SIGUSR2
};

static volatile sig_atomic_t caught;

struct diversion {
	struct sigaction previous[SV_COUNT(signals)];
	sigset_t previous_mask;
};

static void catch_signal(int signal_number)
{
	caught = signal_number;
}

/* The signals can then arrive only while the line is awaited. */
static void divert_signals(struct diversion *diversion)
{
	struct sigaction action = { .sa_handler = catch_signal };
	sigset_t blocked;

	caught = 0;
	sigemptyset(&blocked);
	for (size_t i = 0; i < SV_COUNT(signals); i++)
		sigaddset(&blocked, signals[i]);
	pthread_sigmask(SIG_BLOCK, &blocked, &diversion->previous_mask);
	for (size_t i = 0; i < SV_COUNT(signals); i++)
		sigaction(signals[i], &action, &diversion->previous[i]);
}

static void restore_signals(const struct diversion *diversion)
{
	for (size_t i = 0; i < SV_COUNT(signals); i++)
		sigaction(signals[i], &diversion->previous[i], NULL);
	pthread_sigmask(SIG_SETMASK, &diversion->previous_mask, NULL);
}

/* False if the input ended, or a signal came, before the line did. */
static bool read_line(int terminal, const sigset_t *mask, char *line, size_t capacity, size_t *len)
{
	struct pollfd input = { .fd = terminal, .events = POLLIN };

	for (*len = 0; !caught;) {
		char byte;

		if (ppoll(&input, 1, NULL, mask) < 0 && errno == EINTR)
			continue;
		if (read(terminal, &byte, 1) != 1)
			return false;
		if (byte == '\n')
			return true;
		if (*len < capacity)
			line[(*len)++] = byte;
	}
	return false;
}

static bool ask_once(int terminal, const char *question, char *line, size_t capacity, size_t *len,
                     struct sv_error *err)
{
	struct termios usual, unseen;
	struct diversion diversion;

	caught = 0;
	if (tcgetpgrp(terminal) != getpgrp() || tcgetattr(terminal, &usual) != 0)
		return sv_fail(err, SV_EXIT_USAGE, use_a_file,
		               "a passphrase is needed, and a background job cannot ask for it");
	unseen = usual;
	unseen.c_lflag = (usual.c_lflag | ICANON) & ~(tcflag_t)(ECHO | ECHONL);
	unseen.c_iflag |= ICRNL;
	divert_signals(&diversion);
	tcsetattr(terminal, TCSANOW, &unseen);
	dprintf(terminal, "%s", question);

	bool answered = read_line(terminal, &diversion.previous_mask, line, capacity, len);
	/* Half a passphrase must not reach the shell. */
	tcsetattr(terminal, answered ? TCSANOW : TCSAFLUSH, &usual);
	dprintf(terminal, "\n");
	restore_signals(&diversion);
	if (caught)
		raise(caught);
	return answered ||
	       sv_fail(err, SV_EXIT_FAILURE, "type it and press Enter", "no passphrase was given");
}

bool sv_prompt_secret(const char *question, char *line, size_t capacity, size_t *len,
                      struct sv_error *err)
{
	int terminal = open("/dev/tty", O_RDWR | O_CLOEXEC);
	bool ok;

	if (terminal < 0)
		return sv_fail(err, SV_EXIT_USAGE, use_a_file,
		               "a passphrase is needed, and there is no terminal to ask on");
	do
		ok = ask_once(terminal, question, line, capacity, len, err);
	while (!ok && caught);
	close(terminal);
	return ok;
}
