/* Reads any sound file, from a path or a pipe, as interleaved floats. WAV files with unfinished,
 * stale or crooked headers are read in full, and so are files that were joined. WAV, FLAC and MP3
 * stream as they arrive; anything else from a pipe is first gathered in memory, never on disk.
 * Calls block: not for audio threads. */
#pragma once

#include "base/error.h"

struct sv_sound_reader;

/* `path` is kept; "-" is standard input. Reads the header. It delivers `channels`, 1 or 2: stereo
 * keeps its sides, and anything else is heard in the middle. `channel` is the only one to take,
 * from 1, or 0. NULL on failure. */
SV_MUST_USE struct sv_sound_reader *sv_sound_reader_open(const char *path, unsigned channels,
                                                         unsigned channel, struct sv_error *err);

/* The same for a descriptor, which stays the caller's. `name` is kept, for messages. */
SV_MUST_USE struct sv_sound_reader *sv_sound_reader_attach(int fd, const char *name,
                                                           unsigned channels, unsigned channel,
                                                           struct sv_error *err);

/* Delivers samples at SV_SAMPLE_RATE, within +-1; counts are per channel. `*got` is less than
 * `count` only at the end. */
SV_MUST_USE bool sv_sound_reader_read(struct sv_sound_reader *reader, float *samples, size_t count,
                                      size_t *got, struct sv_error *err);

/* Roughly how many bytes of the input have been decoded, for a progress bar. */
uint64_t sv_sound_reader_position(const struct sv_sound_reader *reader);

/* Takes the next thing that the user should be warned of, such as a recording that was cut off,
 * as a sentence that names the file; NULL if there is none. Most come to light only at the end.
 * The text is valid until the next call. */
const char *sv_sound_reader_warning(struct sv_sound_reader *reader);

/* From any thread: a read that waits for input, now or later, finds its end. */
void sv_sound_reader_cut_off(const struct sv_sound_reader *reader);

/* Harmless on NULL. */
void sv_sound_reader_close(struct sv_sound_reader *reader);
