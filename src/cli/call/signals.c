#include "cli/call/signals.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>

#include "base/thread.h"
#include "cli/call/terminal.h"

#define PATIENCE_SECONDS 2

static struct sv_wakeup wakeup;
static atomic_uint pending;
static atomic_long first_stop_second;

static void handle(int number, void (*handler)(int))
{
	sigaction(number, &(struct sigaction){ .sa_handler = handler, .sa_flags = SA_RESTART },
	          NULL);
}

static bool is_default(int number)
{
	struct sigaction current;

	return sigaction(number, NULL, &current) == 0 && current.sa_handler == SIG_DFL;
}

static void on_fatal(int number)
{
	sv_terminal_rescue();
	handle(number, SIG_DFL);
	raise(number);
}

static void post(enum sv_signal signal)
{
	int saved_errno = errno;

	pending |= (unsigned)signal;
	sv_wakeup_signal(&wakeup);
	errno = saved_errno;
}

static void on_stop(int number)
{
	long second = (long)(sv_now() / SV_SECOND) + 1;

	if (!first_stop_second)
		first_stop_second = second;
	else if (second - first_stop_second > PATIENCE_SECONDS)
		on_fatal(number);
	post(SV_SIGNAL_STOP);
}

static void on_job_control(int number)
{
	post(number == SIGTSTP ? SV_SIGNAL_SUSPEND : SV_SIGNAL_CONTINUE);
}

bool sv_signals_catch(struct sv_error *err)
{
	static const int fatal[] = { SIGQUIT, SIGABRT, SIGSEGV, SIGBUS,  SIGILL, SIGFPE,
		                     SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU, SIGSYS };

	if (!sv_wakeup_open(&wakeup, err))
		return false;
	for (size_t i = 0; i < SV_COUNT(fatal); i++)
		if (is_default(fatal[i]))
			handle(fatal[i], on_fatal);
	handle(SIGINT, on_stop);
	handle(SIGTERM, on_stop);
	if (is_default(SIGHUP)) /* not under nohup */
		handle(SIGHUP, on_stop);
	if (is_default(SIGTSTP))
		handle(SIGTSTP, on_job_control);
	handle(SIGCONT, on_job_control);
	/* None of these may end or stop a call: each becomes an error of the read or write. */
	handle(SIGPIPE, SIG_IGN);
	handle(SIGXFSZ, SIG_IGN);
	handle(SIGTTIN, SIG_IGN);
	handle(SIGTTOU, SIG_IGN);
	return true;
}

void sv_signals_release(void)
{
	static const int caught[] = { SIGINT, SIGTERM, SIGHUP, SIGTSTP };
	struct sigaction current;

	for (size_t i = 0; i < SV_COUNT(caught); i++)
		if (sigaction(caught[i], NULL, &current) == 0 && current.sa_handler != SIG_IGN)
			handle(caught[i], SIG_DFL);
}

int sv_signals_fd(void)
{
	return wakeup.fd;
}

unsigned sv_signals_take(void)
{
	sv_wakeup_clear(&wakeup);
	return atomic_exchange(&pending, 0);
}

void sv_signals_suspend(void)
{
	handle(SIGTSTP, SIG_DFL);
	raise(SIGTSTP);
	handle(SIGTSTP, on_job_control);
}
