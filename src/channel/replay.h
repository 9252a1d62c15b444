/* A sliding window of the counters that have been accepted. Zeroed, it has seen none. */
#pragma once

#include "base/base.h"

#define SV_REPLAY_WINDOW 1024 /* 2.5 s of the shortest frames */

struct sv_replay {
	uint64_t next;                        /* one more than the highest */
	uint64_t seen[SV_REPLAY_WINDOW / 64]; /* by counter, round and round */
};

static inline bool sv_replay_is_fresh(const struct sv_replay *replay, uint32_t counter)
{
	return counter >= replay->next ||
	       (replay->next - counter <= SV_REPLAY_WINDOW &&
	        !(replay->seen[counter % SV_REPLAY_WINDOW / 64] >> counter % 64 & 1));
}

/* Only for a fresh counter whose packet is authentic. */
static inline void sv_replay_accept(struct sv_replay *replay, uint32_t counter)
{
	for (uint64_t at = replay->next; at < counter && at < replay->next + SV_REPLAY_WINDOW; at++)
		replay->seen[at % SV_REPLAY_WINDOW / 64] &= ~((uint64_t)1 << at % 64);
	replay->seen[counter % SV_REPLAY_WINDOW / 64] |= (uint64_t)1 << counter % 64;
	replay->next = SV_MAX(replay->next, (uint64_t)counter + 1);
}
