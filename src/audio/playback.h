/* A speaker, kept as nearly empty as this machine allows, whatever its format and whether or not
 * it works.
 *
 * One audio thread calls start, wait, write and drain, which never allocate, lock or print. One
 * other thread calls the rest; a program with no deadlines may do all from one thread. */
#pragma once

#include "audio/device.h"
#include "base/error.h"
#include "base/sound.h"

#define SV_PLAYBACK_WRITE_MAX SV_BLOCK_MAX /* per channel */

struct sv_playback;

struct sv_playback_turn {
	size_t samples;   /* the fewest to write now: a few milliseconds, never more than a block */
	sv_time heard_at; /* when the first will leave the speaker; steady, but jumps at an xrun */
	sv_time lead;     /* how long before that the turn was due */
};

/* Plays nothing yet. NULL on failure. */
SV_MUST_USE struct sv_playback *sv_playback_open(const struct sv_device_config *config,
                                                 struct sv_error *err);

/* Once the audio thread has ended. Drops what has not been heard. Takes NULL. */
void sv_playback_close(struct sv_playback *playback);

/* Call once, before the first wait. */
void sv_playback_start(struct sv_playback *playback);

/* Waits until the device is about to run dry: the last safe moment to decide what comes next.
 * While the device is lost a timer sets the pace. */
struct sv_playback_turn sv_playback_wait(struct sv_playback *playback);

/* Follows each wait, with up to SV_PLAYBACK_WRITE_MAX samples. Never blocks.
 *
 * Write all the sound that is already decided, such as the rest of a decoded frame, even if the
 * turn asked for less. That adds no delay, and the next wait sleeps through it: one wake-up a
 * frame, and so one chance of an xrun, where there would be ten. */
void sv_playback_write(struct sv_playback *playback, const float *samples, size_t count);

/* Waits until all that was written has been heard. */
void sv_playback_drain(struct sv_playback *playback);

/* Call a few times a second: reopens a lost device. */
enum sv_device_news sv_playback_maintain(struct sv_playback *playback);

struct sv_device_status sv_playback_status(const struct sv_playback *playback);
