/* Streams interleaved floats to a 16-bit WAV file. The header first says "until the end", so a
 * pipe, or the file of a process that was killed, still plays; finishing puts in the true length
 * where the output can seek and is under 4 GiB. Calls block: not for audio threads. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

struct sv_wav_writer {
	int fd;
	const char *name;
	off_t header_offset; /* -1 if it cannot be rewritten */
	unsigned channels;
	uint64_t samples; /* per channel */
};

/* Writes the header, but not to a terminal. `fd` stays the caller's, and `name` is kept. */
SV_MUST_USE bool sv_wav_writer_attach(struct sv_wav_writer *writer, int fd, const char *name,
                                      unsigned channels, struct sv_error *err);

/* `count` is per channel. Clips at full scale. Nothing is held back in a buffer. */
SV_MUST_USE bool sv_wav_writer_write(struct sv_wav_writer *writer, const float *samples,
                                     size_t count, struct sv_error *err);

/* Where in a mono file the sample after the first `samples` lies. */
uint64_t sv_wav_writer_offset(uint64_t samples);

/* Completes the header. */
SV_MUST_USE bool sv_wav_writer_finish(struct sv_wav_writer *writer, struct sv_error *err);
