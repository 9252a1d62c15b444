/* --input: a sound file in place of the microphone. A thread of its own reads ahead, so that the
 * capture thread never touches the disk. */
#pragma once

#include "base/error.h"

struct sv_file_source;

/* Keeps `path`; "-" is standard input. `channel` is the only one to take, from 1, or 0. NULL if the
 * file cannot be read as sound. */
struct sv_file_source *sv_file_source_open(const char *path, unsigned channel,
                                           struct sv_error *err);

/* Once the capture thread has ended. Takes NULL. */
void sv_file_source_close(struct sv_file_source *file_source);

/* Starts the thread if need be. Apart from opening, so that a listener can confine itself first. */
SV_MUST_USE bool sv_file_source_start(struct sv_file_source *file_source, struct sv_error *err);

/* For the capture thread; never blocks. Fills in `count` samples for each of `channels`, 1 or 2,
 * with silence where the file has ended or lags. */
void sv_file_source_read(struct sv_file_source *file_source, float *samples, size_t count,
                         unsigned channels);

/* Whether the last sample has been spoken. */
bool sv_file_source_is_over(const struct sv_file_source *file_source);

/* Once it is over: whether that was the file's end rather than an error, and each warning in turn
 * until NULL. */
SV_MUST_USE bool sv_file_source_result(const struct sv_file_source *file_source,
                                       struct sv_error *err);
const char *sv_file_source_warning(struct sv_file_source *file_source);
