/* What a microphone and a speaker have in common. */
#pragma once

#include "base/sound.h"

#define SV_DEVICE_DEFAULT "default"
#define SV_DEVICE_NONE "none" /* silence on a timer, without ALSA */

#define SV_DEVICE_BLOCK_MAX SV_FRAME_SAMPLES

/* Sound comes and goes as interleaved floats at SV_SAMPLE_RATE, whatever the device's own format.
 * Every count of samples is per channel. */
struct sv_device_config {
	const char *name;  /* ALSA's, or SV_DEVICE_NONE; copied */
	unsigned channels; /* 1 or 2; a mono microphone is heard on both */
	size_t block;      /* samples in each read, and in a usual write */
	unsigned channel;  /* the only one of a microphone's to take, from 1; or 0 */
	/* Starts from the shortest period and margin, which grow if they must, and leaves a
	 * microphone's constant offset in, so that nothing filters the sound. */
	bool is_music;
};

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
