/* Hands the latest of some value from one thread to another, and neither ever waits. The value
 * lives in an array of three, and this says which element each thread may touch. */
#pragma once

#include <stdatomic.h>

#define SV_SNAPSHOT_COPIES 3
#define SV_SNAPSHOT_FRESH 4U

struct sv_snapshot {
	unsigned writing, reading;
	atomic_uint spare;
};

#define SV_SNAPSHOT_INIT ((struct sv_snapshot){ 0, 1, 2 })

/* Once element `writing` has been filled. */
static inline void sv_snapshot_publish(struct sv_snapshot *snapshot)
{
	snapshot->writing =
		atomic_exchange(&snapshot->spare, snapshot->writing | SV_SNAPSHOT_FRESH) &
		~SV_SNAPSHOT_FRESH;
}

static inline unsigned sv_snapshot_latest(struct sv_snapshot *snapshot)
{
	if (snapshot->spare & SV_SNAPSHOT_FRESH)
		snapshot->reading =
			atomic_exchange(&snapshot->spare, snapshot->reading) & ~SV_SNAPSHOT_FRESH;
	return snapshot->reading;
}
