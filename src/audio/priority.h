/* Scheduling for threads that have deadlines. */
#pragma once

#include "base/base.h"

/* Asks for real-time priority and exact timers for the calling thread, and settles for what it
 * may have. Returns whether the thread is now real-time. */
bool sv_priority_raise(void);

/* The most that an ordinary thread may have. For those whose load strangers decide, which must not
 * be able to take a whole processor. */
void sv_priority_prefer(void);
