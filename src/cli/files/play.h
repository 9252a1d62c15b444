/* decrypt --play: a thread decrypts into a pipe and the sound reader takes it from there, so every
 * kind of file plays and nothing touches the disk. A seek starts both again at another place. */
#pragma once

#include "cli/files/task.h"

/* Plays an unlocked file on an ALSA device from `start` seconds on. A terminal gets the position
 * and the keys. The task's summary is filled in, and says that a signature holds only if all of
 * the file was read in one go. */
SV_MUST_USE bool sv_play(struct sv_task *task, const char *device, double start,
                         struct sv_error *err);
