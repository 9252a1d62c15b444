/* Keeps calls on disk, in either or both of two ways. The output is one WAV file of what is heard,
 * in which a listener's calls follow each other. The folder gets a new encrypted file for each
 * call, with this end on the left and the far end on the right. Each is written by a thread that
 * lasts for the call, so the audio threads never touch the disk.
 *
 * One thread at a time opens, begins, ends and closes, and may block in doing so. No failure ends
 * a call: it becomes a warning, and the next call tries again. */
#pragma once

#include "engine/hooks.h"
#include "keys/public_key.h"

struct sv_recorder;

/* All of it is copied. */
struct sv_recorder_config {
	const char *output;                /* a path, "-" for standard output, or NULL */
	const char *folder;                /* made if it is missing; or NULL */
	const struct sv_public_key *owner; /* whom the folder's files are for */
};

/* Checks that both can be written, starts no thread, and leaves a file that exists as it is until
 * there is sound to put in it. If the output will replace one, a warning is waiting. A process
 * that confines itself afterwards has to allow the folder, and the output's. NULL on failure. */
SV_MUST_USE struct sv_recorder *sv_recorder_open(const struct sv_recorder_config *config,
                                                 struct sv_error *err);

/* For the mix that is heard and for what is sent, each fed by one audio thread. They last as long
 * as the recorder, and drop what comes outside a call. */
struct sv_pcm_sink sv_recorder_heard(struct sv_recorder *recorder);
struct sv_pcm_sink sv_recorder_sent(struct sv_recorder *recorder);

/* `peer` is any text, and goes into the file's name. `channels` is that of the mix. */
void sv_recorder_begin_call(struct sv_recorder *recorder, const char *peer, unsigned channels);

/* Once the sinks are no longer fed: completes the files. Returns the path of the call's file in
 * the folder, valid until the next call begins, or NULL. Harmless outside a call. */
const char *sv_recorder_end_call(struct sv_recorder *recorder);

/* Takes the oldest thing that the user should be told, as a cause and a remedy. From any thread but
 * an audio thread, and never waits for the disk: ask after each of the above, and now and then in a
 * call. */
SV_MUST_USE bool sv_recorder_take_warning(struct sv_recorder *recorder, struct sv_error *warning);

/* Ends any call and frees the recorder. Fails if sound was ever lost. Takes NULL. */
SV_MUST_USE bool sv_recorder_close(struct sv_recorder *recorder, struct sv_error *err);
