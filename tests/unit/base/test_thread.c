#include "support/check.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/thread.h"
#include "cli/sound_setup.h"

enum {
	PASSED = 0,
	FAILED,
	UNAVAILABLE
};

static void run_on_thread(enum sv_priority priority, void *(*run)(void *), void *argument)
{
	struct sv_thread thread;
	struct sv_error err;

	assert_true(sv_thread_start_urgent(&thread, "test", priority, run, argument, &err));
	sv_thread_join(&thread);
}

/* For what cannot be undone. `run` exits. */
static void run_in_process(enum sv_priority priority, void *(*run)(void *))
{
	pid_t child = fork();
	int status;

	if (child == 0) {
		sv_sound_setup();
		run_on_thread(priority, run, NULL);
	}
	assert_int_equal(waitpid(child, &status, 0), child);
	assert_true(WIFEXITED(status));
	if (WEXITSTATUS(status) == UNAVAILABLE)
		skip();
	assert_int_equal(WEXITSTATUS(status), PASSED);
}

static void *note_mask(void *mask)
{
	pthread_sigmask(SIG_SETMASK, NULL, mask);
	return NULL;
}

static void a_thread_takes_only_the_signals_that_it_causes(void **state)
{
	sigset_t blocked;

	(void)state;
	run_on_thread(SV_PRIORITY_ORDINARY, note_mask, &blocked);
	assert_false(sigismember(&blocked, SIGSEGV) || sigismember(&blocked, SIGBUS));
	assert_true(sigismember(&blocked, SIGINT) && sigismember(&blocked, SIGURG));
}

/* Twice, since the kernel moves the limit each time. */
static void *spin(void *unused)
{
	(void)unused;
	for (int round = 0; round < 2; round++) {
		sv_time until = sv_thread_work() + SV_SECOND;

		if ((sched_getscheduler(0) & ~SCHED_RESET_ON_FORK) != SCHED_FIFO)
			_exit(round == 0 ? UNAVAILABLE : FAILED);
		while ((sched_getscheduler(0) & ~SCHED_RESET_ON_FORK) == SCHED_FIFO)
			if (sv_thread_work() > until)
				_exit(FAILED);
		sv_priority_raise(SV_PRIORITY_NETWORK);
		sv_sleep_until(sv_now() + 10 * SV_MS);
	}
	_exit(PASSED);
}

static void a_spinning_thread_loses_its_priority_and_lives(void **state)
{
	(void)state;
	run_in_process(SV_PRIORITY_NETWORK, spin);
}

static void *sleep_in_sandbox(void *unused)
{
	struct sock_filter rules[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_clock_nanosleep, 2, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_ppoll, 1, 0),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | 1),
	};
	sv_time start = sv_now();

	(void)unused;
	if (prctl(PR_SET_NO_NEW_PRIVS, 1UL, 0UL, 0UL, 0UL) != 0 ||
	    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
	          &(struct sock_fprog){ SV_COUNT(rules), rules }) != 0)
		_exit(UNAVAILABLE);
	sv_sleep_until(start + 20 * SV_MS);
	sv_poll_until(NULL, 0, SV_NEVER);
	_exit(sv_now() - start >= 30 * SV_MS ? PASSED : FAILED);
}

static void a_sleep_that_fails_still_takes_its_time(void **state)
{
	(void)state;
	run_in_process(SV_PRIORITY_ORDINARY, sleep_in_sandbox);
}

struct pipes {
	int go[2], released[2];
};

static void await_go(void *state)
{
	char byte;

	assert_int_equal(read(((struct pipes *)state)->go[0], &byte, 1), 1);
}

static void tell_released(void *state)
{
	assert_int_equal(write(((struct pipes *)state)->released[1], "", 1), 1);
}

static void an_abandoned_task_is_released_when_it_ends(void **state)
{
	struct pipes pipes;
	struct sv_error err;
	char byte;

	(void)state;
	assert_true(pipe(pipes.go) == 0 && pipe(pipes.released) == 0);

	struct sv_task *task =
		sv_task_new("test", await_go, tell_released, &pipes, sizeof pipes, &err);

	assert_null(sv_task_wait(task, 10 * SV_MS));
	sv_task_free(task);
	assert_int_equal(poll(&(struct pollfd){ pipes.released[0], POLLIN, 0 }, 1, 10), 0);
	assert_int_equal(write(pipes.go[1], "", 1), 1);
	assert_int_equal(read(pipes.released[0], &byte, 1), 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_thread_takes_only_the_signals_that_it_causes),
		cmocka_unit_test(a_spinning_thread_loses_its_priority_and_lives),
		cmocka_unit_test(a_sleep_that_fails_still_takes_its_time),
		cmocka_unit_test(an_abandoned_task_is_released_when_it_ends),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
