#include "base/thread.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#define BACK_OFF (10 * SV_MS)

struct sv_task {
	struct sv_thread thread;
	struct sv_wakeup ended;
	void (*run)(void *);
	void (*release)(void *);
	atomic_bool has_ended;
	atomic_flag is_let_go; /* by the first of its thread and its owner */
	max_align_t state[];
};

/* A thread names itself: naming another means writing to /proc, which a listener may not. */
static void *begin(void *argument)
{
	const struct sv_thread *thread = argument;

	if (thread->priority != SV_PRIORITY_ORDINARY)
		sv_priority_raise(thread->priority);
	pthread_setname_np(pthread_self(), thread->name);
	return thread->run(thread->argument);
}

bool sv_thread_start_urgent(struct sv_thread *thread, const char *name, enum sv_priority priority,
                            void *(*run)(void *), void *argument, struct sv_error *err)
{
	/* The program's handlers for these have to run on the thread that caused them. */
	static const int synchronous[] = { SIGSEGV, SIGBUS, SIGFPE,  SIGILL,
		                           SIGTRAP, SIGSYS, SIGABRT, SIGXCPU };
	sigset_t all, previous;

	*thread = (struct sv_thread){
		.name = name, .priority = priority, .run = run, .argument = argument
	};
	sigfillset(&all);
	for (size_t i = 0; i < SV_COUNT(synchronous); i++)
		sigdelset(&all, synchronous[i]);
	pthread_sigmask(SIG_SETMASK, &all, &previous);
	int status = pthread_create(&thread->id, NULL, begin, thread);
	pthread_sigmask(SIG_SETMASK, &previous, NULL);
	if (status != 0)
		return sv_fail(err, SV_EXIT_FAILURE, "check the limit on processes (ulimit -u)",
		               "cannot start the %s thread: %s", name, strerror(status));
	thread->is_running = true;
	return true;
}

bool sv_thread_start(struct sv_thread *thread, const char *name, void *(*run)(void *),
                     void *argument, struct sv_error *err)
{
	return sv_thread_start_urgent(thread, name, SV_PRIORITY_ORDINARY, run, argument, err);
}

void sv_thread_join(struct sv_thread *thread)
{
	if (thread->is_running)
		pthread_join(thread->id, NULL);
	thread->is_running = false;
}

bool sv_wakeup_open(struct sv_wakeup *wakeup, struct sv_error *err)
{
	wakeup->fd = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
	wakeup->is_open = wakeup->fd >= 0;
	return wakeup->is_open ||
	       sv_fail(err, SV_EXIT_FAILURE, "check the limit on open files (ulimit -n)",
	               "cannot open an event descriptor: %s", strerror(errno));
}

void sv_wakeup_close(struct sv_wakeup *wakeup)
{
	if (wakeup->is_open)
		close(wakeup->fd);
	wakeup->is_open = false;
}

void sv_wakeup_signal(const struct sv_wakeup *wakeup)
{
	eventfd_write(wakeup->fd, 1);
}

void sv_wakeup_clear(const struct sv_wakeup *wakeup)
{
	eventfd_t signals;

	eventfd_read(wakeup->fd, &signals);
}

static void destroy_task(struct sv_task *task)
{
	if (task->release && task->has_ended)
		task->release(task->state);
	sv_wakeup_close(&task->ended);
	free(task);
}

static void *run_task(void *argument)
{
	struct sv_task *task = argument;

	task->run(task->state);
	task->has_ended = true;
	sv_wakeup_signal(&task->ended);
	if (atomic_flag_test_and_set(&task->is_let_go))
		destroy_task(task);
	return NULL;
}

struct sv_task *sv_task_new(const char *name, void (*run)(void *), void (*release)(void *),
                            const void *state, size_t size, struct sv_error *err)
{
	struct sv_task *task = calloc(1, sizeof *task + size);

	if (!task)
		return sv_fail_memory(err), NULL;
	task->run = run;
	task->release = release;
	atomic_flag_clear(&task->is_let_go);
	memcpy(task->state, state, size);
	if (sv_wakeup_open(&task->ended, err) &&
	    sv_thread_start(&task->thread, name, run_task, task, err))
		return task;
	destroy_task(task);
	return NULL;
}

void *sv_task_wait(struct sv_task *task, sv_time patience)
{
	struct pollfd ended = { task->ended.fd, POLLIN, 0 };

	while (poll(&ended, 1, (int)(patience / SV_MS)) < 0 && errno == EINTR)
		continue;
	return task->has_ended ? task->state : NULL;
}

int sv_task_fd(const struct sv_task *task)
{
	return task->ended.fd;
}

void sv_task_free(struct sv_task *task)
{
	if (!task)
		return;
	if (task->has_ended) {
		sv_thread_join(&task->thread);
		destroy_task(task);
		return;
	}
	pthread_detach(task->thread.id);
	if (atomic_flag_test_and_set(&task->is_let_go))
		destroy_task(task);
}

void sv_poll_until(struct pollfd *fds, size_t count, sv_time deadline)
{
	sv_time now = sv_now(), wait = deadline > now ? deadline - now : 0;
	struct timespec timeout = { (time_t)(wait / SV_SECOND), (long)(wait % SV_SECOND) };

	if (ppoll(fds, count, deadline == SV_NEVER ? NULL : &timeout, NULL) >= 0)
		return;
	/* A caller would try again at once, perhaps at real-time priority. */
	if (errno != EINTR)
		sv_sleep_until(SV_MIN(deadline, now + BACK_OFF));
	for (size_t i = 0; i < count; i++)
		fds[i].revents = 0;
}
