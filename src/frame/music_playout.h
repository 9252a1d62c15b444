/* The jitter buffer for music: packets in, in any order and at any time; steady stereo out. Sound
 * that is whole is never cut or repeated. The delay moves by resampling, within a cent of the
 * sender's pitch, or else where a dropout has broken the sound already. Only a delay that is far
 * too long, as when a queue has drained, is shed by fading out and in.
 * Only creation allocates. One thread. */
#pragma once

#include "frame/playout.h"

struct sv_music_playout;

/* NULL on failure. */
struct sv_music_playout *sv_music_playout_new(const struct sv_voice_format *format,
                                              struct sv_error *err);

/* Wipes the sound that it holds. Harmless on NULL. */
void sv_music_playout_free(struct sv_music_playout *playout);

/* Put all that has arrived just before you ask for sound. */
void sv_music_playout_put(struct sv_music_playout *playout,
                          const struct sv_received_packet *packet);

/* How much sound it holds that has not been played. */
sv_time sv_music_playout_backlog(const struct sv_music_playout *playout);

/* A piece's instants, on the clock of the arrivals. */
struct sv_music_turn {
	sv_time now;
	sv_time deadline; /* the earliest that it might have been asked for; free of noise */
	sv_time heard_at;
};

/* Yields the next piece, interleaved, and returns its length: a block, give or take a sample. */
size_t sv_music_playout_next(struct sv_music_playout *playout,
                             float sound[static SV_BLOCK_MAX * SV_CHANNELS_MAX],
                             const struct sv_music_turn *turn);

struct sv_playout_stats sv_music_playout_stats(const struct sv_music_playout *playout);
