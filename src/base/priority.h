/* Scheduling for threads that have deadlines. */
#pragma once

#include "base/clock.h"

/* Above ordinary threads; below sound servers and the kernel's interrupt threads, which feed us.
 * Playback has the nearest deadline and little work, so it must not wait for an encoder. */
enum sv_priority {
	SV_PRIORITY_ORDINARY,
	SV_PRIORITY_NETWORK = 2,
	SV_PRIORITY_CAPTURE,
	SV_PRIORITY_PLAYBACK,
};

/* Asks for real-time priority and exact timers for the calling thread, and settles for what it
 * may have. Where the system refuses, rtkit is asked in the background, which allocates. It serves
 * only a program that has set RLIMIT_RTTIME to 200 ms or less. */
void sv_priority_raise(enum sv_priority priority);

/* Whether raising is likely to succeed. For an ordinary thread; may wait half a second. */
bool sv_priority_is_available(void);

/* Makes the calling thread an ordinary one. Safe in a signal handler. */
void sv_priority_drop(void);

/* Ready when zeroed. */
struct sv_cpu_budget {
	sv_time checked_at, used, raised_at;
	bool was_modest;
};

/* For a thread whose load strangers decide; call it at every turn of its loop. The thread is
 * real-time, below the audio threads, only while it uses under a quarter of a processor. */
void sv_priority_within_budget(struct sv_cpu_budget *budget);
