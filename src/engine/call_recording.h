/* One call's encrypted file. The two ends' sound comes on two clocks, and either may stall, so it
 * is laid on one timeline before it is coded. Calls block. */
#pragma once

#include "base/sound.h"
#include "keys/public_key.h"

/* In the order of the file's channels. In music, the file is a stereo mix of both. */
enum sv_call_side {
	SV_SIDE_NEAR,
	SV_SIDE_FAR,
	SV_SIDE_COUNT
};

struct sv_call_recording;

/* Makes `folder` if it is missing, and checks that files can be made in it. */
SV_MUST_USE bool sv_call_recording_prepare(const char *folder, struct sv_error *err);

/* Makes a file named by the local time and `peer`. NULL on failure. */
SV_MUST_USE struct sv_call_recording *sv_call_recording_new(const char *folder, const char *peer,
                                                            const struct sv_public_key *owner,
                                                            struct sv_error *err);

const char *sv_call_recording_path(const struct sv_call_recording *recording);

/* The side that is behind: give its sound first, if there is any. */
enum sv_call_side sv_call_recording_lagging_side(const struct sv_call_recording *recording);

/* `at` is the time of the first sample, and `count` at most SV_BLOCK_MAX. */
SV_MUST_USE bool sv_call_recording_put(struct sv_call_recording *recording, enum sv_call_side side,
                                       const float *samples, size_t count, unsigned channels,
                                       sv_time at, struct sv_error *err);

/* Not after a failure. */
SV_MUST_USE bool sv_call_recording_finish(struct sv_call_recording *recording,
                                          struct sv_error *err);

/* Removes the file if nothing could be written to it. Takes NULL. */
void sv_call_recording_free(struct sv_call_recording *recording);
