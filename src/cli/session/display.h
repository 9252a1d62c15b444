/* The live display of a call, below what has been said on a terminal. */
#pragma once

#include "cli/session/state.h"

#define SV_DISPLAY_INTERVAL (80 * SV_MS)

/* `has_keys` says whether key presses reach us. */
void sv_display_draw(const struct sv_call_state *call, bool has_keys, sv_time now);
