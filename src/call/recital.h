/* --input: a sound file in place of the microphone. A thread of its own reads ahead, so that the
 * capture thread never touches the disk. */
#pragma once

#include "base/error.h"
#include "call/taps.h"

struct sv_recital;

/* Keeps `path`; "-" is standard input. NULL if the file cannot be read as sound. */
struct sv_recital *sv_recital_open(const char *path, struct sv_error *err);

/* Once the capture thread has ended. Takes NULL. */
void sv_recital_close(struct sv_recital *recital);

/* Starts the thread if need be. Apart from opening, so that a listener can confine itself first. */
SV_MUST_USE bool sv_recital_start(struct sv_recital *recital, struct sv_mouth *mouth,
                                  struct sv_error *err);

/* Whether the last sample has been spoken. */
bool sv_recital_is_over(const struct sv_recital *recital);

/* Once it is over: whether that was the file's end rather than an error, and each warning in turn
 * until NULL. */
SV_MUST_USE bool sv_recital_result(const struct sv_recital *recital, struct sv_error *err);
const char *sv_recital_warning(struct sv_recital *recital);
