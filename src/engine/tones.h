/* The sounds that svoice makes itself. */
#pragma once

#include "base/sound.h"

enum sv_tone {
	SV_TONE_NONE,
	SV_TONE_RING,     /* someone is calling; repeats */
	SV_TONE_RINGBACK, /* it rings at the other end; repeats */
	SV_TONE_OPENED,   /* a call was answered without asking: the microphone is live */
	SV_TONE_CLOSED,   /* the call is over */
	SV_TONE_JOINED,   /* someone more can hear us */
	SV_TONE_LEFT,
};

/* Of one round. */
sv_time sv_tone_length(enum sv_tone tone);

/* Adds `count` samples of the tone, starting `position` samples into it. */
void sv_tone_mix(enum sv_tone tone, uint64_t position, float *samples, size_t count,
                 unsigned channels);
