#include "dsp/echo.h"

#include <stdlib.h>

/* Finds no echo yet, so every frame is left as it is. */
struct sv_echo {
	sv_time heard_at;
};

struct sv_echo *sv_echo_create(void)
{
	return calloc(1, sizeof(struct sv_echo));
}

void sv_echo_destroy(struct sv_echo *echo)
{
	free(echo);
}

void sv_echo_played(struct sv_echo *echo, const float *samples, size_t count, sv_time heard_at)
{
	(void)samples, (void)count;
	echo->heard_at = heard_at;
}

void sv_echo_cancel(struct sv_echo *echo, float frame[static SV_FRAME_SAMPLES], sv_time captured_at)
{
	(void)echo, (void)frame, (void)captured_at;
}
