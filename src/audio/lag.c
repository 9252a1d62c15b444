#include "audio/lag.h"

#include <stdlib.h>

#define FIRST_WINDOW (100 * SV_MS)
#define WINDOW SV_SECOND
#define CLEAR_MOVE (3 * SV_MS)

void sv_lag_observe(struct sv_lag *lag, sv_time reported, sv_time now)
{
	if (lag->count++ == 0)
		lag->window_start = now;
	lag->sum += reported;
	if (now - lag->window_start < (lag->is_known ? WINDOW : FIRST_WINDOW))
		return;

	sv_time mean = SV_MAX(lag->sum / lag->count, 0);

	if (!lag->is_known || llabs(mean - lag->value) > CLEAR_MOVE)
		lag->value = mean;
	lag->is_known = true;
	lag->sum = 0;
	lag->count = 0;
}
