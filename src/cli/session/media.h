/* What stands in for the devices in a session: --input, --output and --mirror. */
#pragma once

#include "cli/session/settings.h"
#include "engine/file_source.h"
#include "engine/loopback.h"
#include "engine/recorder.h"

struct sv_media {
	const char *input;
	struct sv_file_source *file_source;
	struct sv_recorder *recorder;
	struct sv_loopback *mirror;
	bool has_told_input_end, has_told_output_failure;
};

enum sv_media_news {
	SV_MEDIA_NO_NEWS,
	SV_MEDIA_INPUT_OVER,
	SV_MEDIA_INPUT_FAILED,
};

/* Takes zeroed media. Close them whatever the result. */
SV_MUST_USE bool sv_media_open(struct sv_media *media, const struct sv_settings *settings,
                               bool mirrors, struct sv_error *err);

/* For the next call. */
SV_MUST_USE bool sv_media_hooks(struct sv_media *media, struct sv_hooks *hooks,
                                struct sv_error *err);

/* Gives warnings, and each piece of news once; `err` goes with a failure. */
enum sv_media_news sv_media_tend(struct sv_media *media, struct sv_error *err);

/* Between calls: the next caller hears the input from its start, and nothing of this one. */
void sv_media_rewind(struct sv_media *media);

/* Fails if the output is not whole. */
SV_MUST_USE bool sv_media_close(struct sv_media *media, struct sv_error *err);
