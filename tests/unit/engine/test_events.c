#include <stdlib.h>

#include "engine/events.h"
#include "support/check.h"

static struct sv_wakeup has_room;

static struct sv_events *new_events(void)
{
	struct sv_events *events = calloc(1, sizeof *events);
	struct sv_error err;

	assert_true(sv_wakeup_open(&has_room, &err) && sv_events_init(events, &has_room, &err));
	return events;
}

static void free_events(struct sv_events *events)
{
	sv_events_free(events);
	sv_wakeup_close(&has_room);
	free(events);
}

static void put(struct sv_events *events, enum svoice_event_kind kind, svoice_id mark)
{
	sv_events_put(events, &(struct svoice_event){ .kind = kind },
	              &(struct sv_stats_copy){ .stats.call = mark });
	sv_events_flush(events);
}

static bool is_readable(int fd)
{
	return poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, 0) == 1;
}

static void an_absent_reader_loses_only_what_is_outdated(void **state)
{
	enum {
		PUT = 5000,
		FLOW_AT = 100
	};
	struct sv_events *events = new_events();
	uint64_t taken = 0, dropped = 0, last = 0, flow = 0;

	(void)state;
	for (svoice_id mark = 1; mark <= PUT; mark++)
		put(events, mark == FLOW_AT ? SVOICE_EVENT_FLOW : SVOICE_EVENT_MUTE, mark);
	for (const struct svoice_event *event; (event = sv_events_take(events)); taken++) {
		assert_int_equal(event->stats->call, last + event->dropped + 1);
		last = event->stats->call;
		dropped += event->dropped;
		flow = event->kind == SVOICE_EVENT_FLOW ? last : flow;
		if (is_readable(has_room.fd)) {
			sv_wakeup_clear(&has_room);
			sv_events_flush(events);
		}
	}
	assert_true(last == PUT && flow == FLOW_AT && taken + dropped == PUT);
	assert_in_range(taken, SV_EVENTS_BACKLOG_MAX, 2 * SV_EVENTS_BACKLOG_MAX);
	free_events(events);
}

static void the_descriptor_is_readable_until_all_is_taken(void **state)
{
	struct sv_events *events = new_events();

	(void)state;
	assert_false(is_readable(events->has_events.fd));
	put(events, SVOICE_EVENT_MUTE, 1);
	put(events, SVOICE_EVENT_MUTE, 2);
	assert_string_equal(sv_events_take(events)->text, "");
	assert_true(is_readable(events->has_events.fd));
	assert_non_null(sv_events_take(events));
	assert_null(sv_events_take(events));
	assert_false(is_readable(events->has_events.fd));
	free_events(events);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_absent_reader_loses_only_what_is_outdated),
		cmocka_unit_test(the_descriptor_is_readable_until_all_is_taken),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
