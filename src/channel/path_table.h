/* The paths of a connection in version 2, and which of them it sends by. It moves only to one by
 * which the proof of a probe has come back: at once if that is of a better kind, and otherwise when
 * the current one is silent and fails a probe of its own. With one path it sends nothing. */
#pragma once

#include "channel/channel.h"
#include "channel/rate.h"

struct sv_known_path {
	struct sv_path path;
	bool is_given, is_dropped;
	sv_time heard_at, proved_at; /* 0 for never */
	uint8_t challenge[SV_PROBE_BYTES];
	unsigned probes_left;
	struct sv_resend resend;
	uint64_t probes_answered; /* one more than the highest counter */
};

struct sv_path_table {
	struct sv_known_path paths[SV_CONNECTION_PATHS_MAX]; /* the current one is first */
	size_t count;
	sv_time doubted_at; /* when the current one was found silent, or SV_NEVER */
	sv_time hurries_until;
};

void sv_path_table_start(struct sv_path_table *table, const struct sv_path *proved, sv_time now);
void sv_path_table_add(struct sv_path_table *table, const struct sv_path *path, sv_time now);
void sv_path_table_drop(struct sv_path_table *table, const struct sv_path *path);

/* A new, authentic packet came by `from`. The second is for voice and the stream, which also show
 * that the path is alive. */
void sv_path_table_learn(struct sv_path_table *table, const struct sv_path *from, sv_time now);
void sv_path_table_hear(struct sv_path_table *table, const struct sv_path *from, sv_time now);

/* An authentic probe came. Returns whether to answer it. A copy that was raced ahead must not spoil
 * the original, so one that is not fresh is still answered once on each known path. */
bool sv_path_table_take_probe(struct sv_path_table *table, const struct sv_path *from,
                              uint32_t counter, bool is_fresh, sv_time now);
void sv_path_table_take_proof(struct sv_path_table *table, const struct sv_path *from,
                              const uint8_t challenge[static SV_PROBE_BYTES], sv_time now);

/* Moves if it is time. `silence` is more than the peer ever leaves between packets. Returns when
 * this or a probe is next due, which may be now. */
sv_time sv_path_table_tick(struct sv_path_table *table, sv_time silence, sv_time round_trip,
                           sv_time now);

/* A path to probe now with its challenge, or NULL. */
const struct sv_known_path *sv_path_table_next_probe(struct sv_path_table *table, sv_time now);
