/* --output: what is heard, as a WAV file. A thread of its own writes it, so that the playback
 * thread never touches the disk. A listener's calls follow each other in the one file. */
#pragma once

#include "base/error.h"
#include "engine/hooks.h"

struct sv_recorder;

/* Keeps `path`; "-" is standard output. A file that exists is left as it is until there is sound
 * to put in it. NULL on failure. */
struct sv_recorder *sv_recorder_open(const char *path, struct sv_error *err);

/* Starts the thread if need be. Apart from opening, so that a listener can confine itself first. */
SV_MUST_USE bool sv_recorder_start(struct sv_recorder *recorder, struct sv_pcm_sink *ear,
                                   struct sv_error *err);

/* Why sound is being lost, or NULL. */
const struct sv_error *sv_recorder_failure(const struct sv_recorder *recorder);

/* Once the playback thread has ended: completes the file and frees the recorder. Fails if any
 * sound was lost. Takes NULL. */
SV_MUST_USE bool sv_recorder_close(struct sv_recorder *recorder, struct sv_error *err);
