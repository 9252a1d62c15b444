/* The live display of a call and of any prompt, below what has been said on a terminal. */
#pragma once

#include "cli/call/loop.h"

#define SV_DISPLAY_INTERVAL (80 * SV_MS)

/* False if the terminal has yet to take the last frame, so that this one was dropped. */
bool sv_display_draw(const struct sv_call_loop *loop);
