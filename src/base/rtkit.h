/* RealtimeKit, through which desktops grant real-time priority. */
#pragma once

#include "base/base.h"

/* Asks on behalf of the calling thread, and does not wait for the answer. */
void sv_rtkit_ask(unsigned priority);

/* Whether it is there to be asked. Waits for half a second at most. */
bool sv_rtkit_answers(void);
