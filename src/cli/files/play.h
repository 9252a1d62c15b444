/* decrypt --play: a thread decrypts into a pipe and the sound reader takes it from there, so every
 * kind of file plays and nothing touches the disk. */
#pragma once

#include "base/error.h"

/* Writes a sound file to `fd`. It runs on a thread of its own. */
typedef bool sv_sound_producer(void *context, int fd, struct sv_error *err);

/* Plays it to its end on an ALSA device. `name` is the file's, for messages. */
SV_MUST_USE bool sv_play(const char *device, const char *name, sv_sound_producer *produce,
                         void *context, struct sv_error *err);
