/* Sound that libsndfile cannot decode, such as phones' memos, turned into WAV by FFmpeg as a child
 * process. It is told the container and may open only files, so it follows no playlist and reaches
 * no network. Piped input is held in memory, never on disk. */
#pragma once

#include <sys/types.h>

#include "audio/file/source.h"

struct sv_container {
	size_t offset;
	const char *magic, *demuxer, *description;
	bool is_shared; /* libsndfile decodes some of what it may hold, and is tried first */
};

/* The container that begins here, if it is one for FFmpeg; or NULL. */
const struct sv_container *sv_ffmpeg_recognise(struct sv_source *source);

struct sv_ffmpeg {
	pid_t child; /* 0 if there is none */
	int messages;
	struct sv_source output;
};

/* Decodes `source` from its earlier position `start` to its end. If it is no regular file, it has
 * not been read past `start` without being gathered. Close `ffmpeg` whatever the result. */
SV_MUST_USE bool sv_ffmpeg_open(struct sv_ffmpeg *ffmpeg, const struct sv_container *container,
                                struct sv_source *source, uint64_t start, struct sv_error *err);

/* At the end of the output: whether FFmpeg met damage. */
bool sv_ffmpeg_complained(const struct sv_ffmpeg *ffmpeg);

/* Harmless on a zeroed one. */
void sv_ffmpeg_close(struct sv_ffmpeg *ffmpeg);
