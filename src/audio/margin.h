/* How long before a speaker runs dry its thread must wake: the least that this machine sustains.
 * No I/O. */
#pragma once

#include "base/clock.h"

#define SV_MARGIN_VOICE (3 * SV_MS)
#define SV_MARGIN_MUSIC SV_MS
#define SV_MARGIN_MAX (120 * SV_MS)

struct sv_margin {
	sv_time value, least;
	sv_time patience; /* how long a spell without xruns earns a smaller margin */
	sv_time spell_start;
	sv_time most_used; /* in this spell */
	sv_time last_xrun;
	bool has_shrunk; /* since the last xrun */
};

void sv_margin_init(struct sv_margin *margin, sv_time least, sv_time now);

/* A turn ended in time, having used this much of the margin. */
void sv_margin_held(struct sv_margin *margin, sv_time used, sv_time now);

/* A turn ended in an xrun, this long after it should have begun. */
void sv_margin_failed(struct sv_margin *margin, sv_time used, sv_time now);
