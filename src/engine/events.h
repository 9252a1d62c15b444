/* Events and statistics on their way from the network thread to the program. Neither side waits for
 * the other, and memory is bounded however long the program stays away. */
#pragma once

#include "base/ring.h"
#include "base/thread.h"
#include "engine/snapshot.h"
#include <svoice.h>

#define SV_EVENTS_BACKLOG_MAX 256

/* A struct svoice_stats with what it points to. It may be copied: the pointers are set on delivery.
 */
struct sv_stats_copy {
	struct svoice_stats stats;
	struct svoice_peer peers[SVOICE_PEERS_MAX];
	const struct svoice_peer *peer_list[SVOICE_PEERS_MAX];
};

struct sv_queued_event;

struct sv_events {
	struct sv_wakeup has_events;
	const struct sv_wakeup *when_room;
	struct sv_ring ring; /* of pointers */
	atomic_bool has_backlog;

	/* The network thread's. */
	struct sv_queued_event *backlog[SV_EVENTS_BACKLOG_MAX];
	size_t backlog_len;

	struct sv_queued_event *taken; /* the program's */

	struct sv_stats_copy copies[SV_SNAPSHOT_COPIES];
	struct sv_snapshot latest;
};

/* Takes a zeroed one. Free it whatever the result. */
SV_MUST_USE bool sv_events_init(struct sv_events *events, const struct sv_wakeup *when_room,
                                struct sv_error *err);
void sv_events_free(struct sv_events *events);

/* The network thread's. */

/* Copies `event` and what it points to, with `copy` as its statistics. */
void sv_events_put(struct sv_events *events, const struct svoice_event *event,
                   const struct sv_stats_copy *copy);
void sv_events_publish(struct sv_events *events, const struct sv_stats_copy *copy);

/* Lets the program see what has been put. Call it again when `when_room` is signalled. */
void sv_events_flush(struct sv_events *events);

/* The program's. */

const struct svoice_event *sv_events_take(struct sv_events *events);
const struct svoice_stats *sv_events_latest_stats(struct sv_events *events);
