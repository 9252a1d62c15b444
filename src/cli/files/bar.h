/* A progress bar on standard error, if that is a terminal and the work turns out to be long. */
#pragma once

#include "base/clock.h"

struct sv_bar {
	const char *name;
	uint64_t total; /* 0 if unknown */
	sv_time start, next_drawing;
	bool hides_speed; /* may be set after the start, if the units are not bytes */
	bool is_showing;
};

/* Keeps `name`. A zeroed bar may be cleared, but not updated. */
void sv_bar_start(struct sv_bar *bar, const char *name, uint64_t total_bytes);
void sv_bar_update(struct sv_bar *bar, uint64_t done_bytes);

/* Call it before anything else is printed. */
void sv_bar_clear(struct sv_bar *bar);
