/* The WAV file in which a process's calls follow each other. It replaces the file that had its name
 * at the start, and no other: if the name has since been taken, by another recording or by another
 * process that is writing, it goes to NAME-2.wav. Calls block. */
#pragma once

#include <limits.h>
#include <sys/stat.h>

#include "audio/file/wav_writer.h"

struct sv_output_file {
	char wanted[PATH_MAX], name[PATH_MAX + 16];
	int fd;
	bool is_stream, has_header;
	struct stat replaceable; /* as it was at the start; its size is 0 if there was none */
	struct sv_wav_writer writer;
};

/* `path` may be "-". Opens a stream, but only checks a file. Close it whatever the result. */
SV_MUST_USE bool sv_output_file_open(struct sv_output_file *file, const char *path,
                                     struct sv_error *err);

/* Before a call's first sound. A file that is new gets `channels`. Sets the cause of `notice` if
 * the sound does not go where the user would think. */
SV_MUST_USE bool sv_output_file_begin(struct sv_output_file *file, unsigned channels,
                                      struct sv_error *notice, struct sv_error *err);

/* Converts to the file's channels. `count` is at most SV_BLOCK_MAX. */
SV_MUST_USE bool sv_output_file_write(struct sv_output_file *file, const float *samples,
                                      size_t count, unsigned channels, struct sv_error *err);

/* After a call that began, even if a write failed: makes the header true. */
SV_MUST_USE bool sv_output_file_end(struct sv_output_file *file, struct sv_error *err);

void sv_output_file_close(struct sv_output_file *file);
