/* What a microphone and a speaker have in common. */
#pragma once

#include "base/clock.h"

#define SV_DEVICE_DEFAULT "default"
#define SV_DEVICE_NONE "none" /* silence on a timer, without ALSA */

/* Losing a device and having it back are each reported once, in turn. */
enum sv_device_news {
	SV_DEVICE_NO_NEWS,
	SV_DEVICE_LOST,
	SV_DEVICE_BACK
};

struct sv_device_status {
	bool is_lost;
	bool has_worked; /* false until some sound has moved */
	uint64_t xruns;
	/* As last negotiated with the device. */
	unsigned rate, channels;
	const char *format; /* ALSA's name for it, such as S16_LE; static */
	sv_time period;
	/* How long sound now waits in the device, at the least. */
	sv_time latency;
};
