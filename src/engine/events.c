#include "engine/events.h"

#include <stdlib.h>
#include <string.h>

#define RING_EVENTS 32

struct sv_queued_event {
	struct svoice_event event;
	struct sv_stats_copy copy;
	struct svoice_peer peer;
	struct svoice_error error;
	char text[];
};

static const struct svoice_stats *deliver(struct sv_stats_copy *copy)
{
	for (size_t i = 0; i < SVOICE_PEERS_MAX; i++)
		copy->peer_list[i] = &copy->peers[i];
	copy->stats.peers = copy->peer_list;
	return &copy->stats;
}

bool sv_events_init(struct sv_events *events, const struct sv_wakeup *when_room,
                    struct sv_error *err)
{
	events->when_room = when_room;
	events->latest = SV_SNAPSHOT_INIT;
	return (sv_ring_init(&events->ring, sizeof(struct sv_queued_event *), RING_EVENTS) ||
	        sv_fail_memory(err)) &&
	       sv_wakeup_open(&events->has_events, err);
}

void sv_events_free(struct sv_events *events)
{
	do
		free(events->taken);
	while (events->ring.items && sv_ring_read(&events->ring, (void *)&events->taken, 1));
	while (events->backlog_len)
		free(events->backlog[--events->backlog_len]);
	sv_ring_free(&events->ring);
	sv_wakeup_close(&events->has_events);
}

static void remove_from_backlog(struct sv_events *events, size_t first, size_t count)
{
	events->backlog_len -= count;
	memmove((void *)&events->backlog[first], (void *)&events->backlog[first + count],
	        (events->backlog_len - first) * sizeof(struct sv_queued_event *));
}

/* There are far fewer kinds than places, so some event always has a later one of its kind. */
static void drop_oldest_superseded(struct sv_events *events)
{
	struct sv_queued_event **backlog = events->backlog;
	uint64_t later_kinds = 0;
	size_t oldest = 0;

	for (size_t i = events->backlog_len; i-- > 0;) {
		uint64_t kind = (uint64_t)1 << backlog[i]->event.kind;

		if (later_kinds & kind)
			oldest = i;
		later_kinds |= kind;
	}
	backlog[oldest + 1]->event.dropped += backlog[oldest]->event.dropped + 1;
	free(backlog[oldest]);
	remove_from_backlog(events, oldest, 1);
}

void sv_events_put(struct sv_events *events, const struct svoice_event *event,
                   const struct sv_stats_copy *copy)
{
	const char *text = event->text ? event->text : "";
	struct sv_queued_event *queued = calloc(1, sizeof *queued + strlen(text) + 1);

	if (!queued)
		return;
	queued->event = *event;
	queued->event.text = memcpy(queued->text, text, strlen(text) + 1);
	queued->copy = *copy;
	queued->event.stats = deliver(&queued->copy);
	if (event->peer)
		queued->event.peer = memcpy(&queued->peer, event->peer, sizeof queued->peer);
	if (event->error)
		queued->event.error = memcpy(&queued->error, event->error, sizeof queued->error);
	if (events->backlog_len == SV_EVENTS_BACKLOG_MAX)
		drop_oldest_superseded(events);
	events->backlog[events->backlog_len++] = queued;
}

void sv_events_publish(struct sv_events *events, const struct sv_stats_copy *copy)
{
	events->copies[events->latest.writing] = *copy;
	sv_snapshot_publish(&events->latest);
}

void sv_events_flush(struct sv_events *events)
{
	if (!events->backlog_len)
		return;
	events->has_backlog = true; /* first, or room made meanwhile would go unsignalled */
	size_t moved = sv_ring_write(&events->ring, (void *)events->backlog, events->backlog_len);

	remove_from_backlog(events, 0, moved);
	events->has_backlog = events->backlog_len > 0;
	if (moved)
		sv_wakeup_signal(&events->has_events);
}

const struct svoice_event *sv_events_take(struct sv_events *events)
{
	free(events->taken);
	events->taken = NULL;
	if (!sv_ring_readable(&events->ring))
		sv_wakeup_clear(&events->has_events);
	if (!sv_ring_read(&events->ring, (void *)&events->taken, 1))
		return NULL;
	if (events->has_backlog)
		sv_wakeup_signal(events->when_room);
	return &events->taken->event;
}

const struct svoice_stats *sv_events_latest_stats(struct sv_events *events)
{
	return deliver(&events->copies[sv_snapshot_latest(&events->latest)]);
}
