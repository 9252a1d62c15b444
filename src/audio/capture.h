/* A microphone, as a steady source of frames, whatever its format and whether or not it works.
 *
 * One audio thread calls start and read, which never allocate, lock or print. One other thread
 * calls the rest. */
#pragma once

#include "audio/device.h"
#include "base/error.h"
#include "base/sound.h"

struct sv_capture;

struct sv_capture_tick {
	/* When the frame's last sample reached the microphone. It steps by one frame of the card's
	 * clock, free of scheduling noise, and jumps only after a gap or a reopening. */
	sv_time captured_at;
	/* As steady, but late enough that the read has returned by then unless the machine
	 * stalled: at most a millisecond after `captured_at` on a good card, and a period after it
	 * on one that delivers in bursts. Always increases. Time packets from this. */
	sv_time ready_by;
	/* Whole frames lost just before this one, to an overrun or a stopped process. */
	unsigned missed;
};

/* Captures nothing yet. NULL on failure. */
SV_MUST_USE struct sv_capture *sv_capture_open(const struct sv_device_config *config,
                                               struct sv_error *err);

/* Once the audio thread has ended. Takes NULL. */
void sv_capture_close(struct sv_capture *capture);

/* Call once, before the first read. */
void sv_capture_start(struct sv_capture *capture);

/* Waits for the next frame, of `block` times `channels` floats, but never for much longer than a
 * frame or the device's period. While the device is lost it delivers silence on a timer. */
struct sv_capture_tick sv_capture_read(struct sv_capture *capture, float *frame);

/* Call a few times a second: reopens a lost device. */
enum sv_device_news sv_capture_maintain(struct sv_capture *capture);

struct sv_device_status sv_capture_status(const struct sv_capture *capture);
