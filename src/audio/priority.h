/* Scheduling for threads that have deadlines. */
#pragma once

#include "base/base.h"

/* Asks for real-time priority and exact timers for the calling thread, and settles for what it
 * may have. Returns whether the thread is now real-time. */
bool sv_priority_raise(void);
