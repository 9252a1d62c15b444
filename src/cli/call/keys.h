/* Tells key presses from what only looks like them on a terminal: a paste, the repeats of a held
 * key, and escape sequences. It is given the bytes and the time. */
#pragma once

#include "base/clock.h"

/* Ready when zeroed. */
struct sv_keys {
	uint64_t recent; /* the last eight bytes */
	sv_time last_at;
	bool is_in_paste;
	char pending; /* a press, unless more bytes show otherwise by `due_at` */
	bool is_doubtful;
	sv_time due_at;
};

void sv_keys_feed(struct sv_keys *keys, char byte, sv_time now);

/* When there may be a press to take, or SV_NEVER. */
sv_time sv_keys_due(const struct sv_keys *keys);

/* The press, or 0. */
char sv_keys_take(struct sv_keys *keys, sv_time now);
