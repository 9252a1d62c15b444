/* Threads, and waking one from another. */
#pragma once

#include <poll.h>
#include <pthread.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/priority.h"

struct sv_thread {
	pthread_t id;
	const char *name;
	void *(*run)(void *);
	void *argument;
	enum sv_priority priority;
	bool is_running;
};

/* The thread takes only the signals that it causes itself: the rest are the program's. `name`
 * has at most 15 characters. `thread` must stay where it is until it is joined. */
SV_MUST_USE bool sv_thread_start(struct sv_thread *thread, const char *name, void *(*run)(void *),
                                 void *argument, struct sv_error *err);

/* The same for a thread with deadlines: it has asked for `priority` before `run` begins. */
SV_MUST_USE bool sv_thread_start_urgent(struct sv_thread *thread, const char *name,
                                        enum sv_priority priority, void *(*run)(void *),
                                        void *argument, struct sv_error *err);

/* Harmless on a thread that was never started, or has been joined. */
void sv_thread_join(struct sv_thread *thread);

/* A descriptor that polls readable from a signal until it is cleared. Signalling never blocks. */
struct sv_wakeup {
	int fd;
	bool is_open;
};

SV_MUST_USE bool sv_wakeup_open(struct sv_wakeup *wakeup, struct sv_error *err);
void sv_wakeup_close(struct sv_wakeup *wakeup); /* harmless on a zeroed wakeup */
void sv_wakeup_signal(const struct sv_wakeup *wakeup);
void sv_wakeup_clear(const struct sv_wakeup *wakeup);

/* Work that may never return, on a thread that can be abandoned. */
struct sv_task;

/* Runs `run` on a copy of the `size` bytes at `state`. `release`, if not NULL, frees what that copy
 * holds once the task has both ended and been freed. NULL on failure. */
struct sv_task *sv_task_new(const char *name, void (*run)(void *), void (*release)(void *),
                            const void *state, size_t size, struct sv_error *err);

/* Returns the state if the task ends within `patience`, or else NULL. */
void *sv_task_wait(struct sv_task *task, sv_time patience);

/* Polls readable once it has ended. */
int sv_task_fd(const struct sv_task *task);

/* Never waits for `run`. Takes NULL. */
void sv_task_free(struct sv_task *task);

/* poll(2) with a deadline, which may be SV_NEVER. */
void sv_poll_until(struct pollfd *fds, size_t count, sv_time deadline);
