/* Scheduling for threads that have deadlines. */
#pragma once

#include "base/clock.h"

/* Above ordinary threads; below sound servers and the kernel's interrupt threads, which feed us.
 * Playback has the nearest deadline and little work, so it must not wait for an encoder. */
enum sv_priority {
	SV_PRIORITY_NETWORK = 2,
	SV_PRIORITY_CAPTURE,
	SV_PRIORITY_PLAYBACK,
};

/* Asks for real-time priority and exact timers for the calling thread, and settles for what it
 * may have. Returns whether the thread is now real-time. */
bool sv_priority_raise(enum sv_priority priority);

/* Ready when zeroed. */
struct sv_cpu_budget {
	sv_time checked_at, used;
	bool was_modest;
};

/* For a thread whose load strangers decide; call it at every turn of its loop. The thread is
 * real-time, below the audio threads, only while it uses under a quarter of a processor. */
void sv_priority_within_budget(struct sv_cpu_budget *budget);
