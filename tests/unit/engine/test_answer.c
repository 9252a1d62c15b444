#include <svoice.h>

#include "engine/answer.h"
#include "support/check.h"

static const struct sv_caller stranger = { SV_STRANGER, true, true, false };
static const struct sv_caller saved = { SV_SAVED, true, true, false };
static const struct sv_caller mum = { SV_NAMED, true, true, false };

static struct sv_callee with(enum sv_occupancy occupancy, enum sv_standing standing,
                             sv_time silent_for)
{
	return (struct sv_callee){ .occupancy = occupancy,
		                   .peer_count = occupancy != SV_LINE_FREE,
		                   .standing = standing,
		                   .silent_for = silent_for,
		                   .can_group = true,
		                   .same_key_silent_for = -1 };
}

static struct sv_callee room_of(size_t peers)
{
	struct sv_callee room = with(SV_LINE_TALKING, SV_SAVED, 0);

	room.is_room = true;
	room.peer_count = peers;
	return room;
}

static void expect(struct sv_callee callee, struct sv_caller caller, enum sv_admission admission)
{
	assert_int_equal(sv_answer_admit(&callee, &caller), admission);
}

static void a_free_line_takes_whoever_is_expected(void **state)
{
	struct sv_caller uninvited = mum;

	(void)state;
	uninvited.is_expected = false;
	expect(with(SV_LINE_FREE, SV_STRANGER, SV_NEVER), stranger, SV_ADMIT_NEW_CALL);
	expect(with(SV_LINE_FREE, SV_STRANGER, SV_NEVER), uninvited, SV_REFUSE_UNEXPECTED);
	expect(with(SV_LINE_CLOSED, SV_STRANGER, SV_NEVER), mum, SV_REFUSE_BUSY);
	expect(with(SV_LINE_DIALLING, SV_STRANGER, SV_NEVER), mum, SV_REFUSE_BUSY);
}

static void a_ring_gives_way_only_to_a_higher_standing(void **state)
{
	const struct sv_caller callers[] = { stranger, saved, mum };

	(void)state;
	for (size_t ringing = 0; ringing < SV_COUNT(callers); ringing++)
		for (size_t next = 0; next < SV_COUNT(callers); next++)
			expect(with(SV_LINE_RINGING, callers[ringing].standing, 0), callers[next],
			       next > ringing ? SV_ADMIT_NEW_CALL : SV_REFUSE_BUSY);
}

static void a_live_call_gives_way_to_nobody(void **state)
{
	(void)state;
	expect(with(SV_LINE_TALKING, SV_STRANGER, 1900 * SV_MS), mum, SV_REFUSE_BUSY);
}

static void a_stranger_never_replaces_a_saved_peer(void **state)
{
	(void)state;
	expect(with(SV_LINE_TALKING, SV_SAVED, 29 * SV_SECOND), stranger, SV_REFUSE_BUSY);
	expect(with(SV_LINE_TALKING, SV_NAMED, 2 * SV_SECOND), saved, SV_ADMIT_NEW_CALL);
	expect(with(SV_LINE_TALKING, SV_STRANGER, 2 * SV_SECOND), stranger, SV_ADMIT_NEW_CALL);
}

static void a_peer_that_restarts_takes_its_own_place(void **state)
{
	struct sv_callee pair = with(SV_LINE_TALKING, SV_SAVED, 0),
			 room = room_of(SVOICE_PEERS_MAX);

	(void)state;
	pair.same_key_silent_for = room.same_key_silent_for = 100 * SV_MS;
	expect(pair, saved, SV_REFUSE_BUSY);
	expect(room, saved, SV_REFUSE_BUSY);
	pair.same_key_silent_for = room.same_key_silent_for = 500 * SV_MS;
	expect(pair, saved, SV_ADMIT_NEW_CALL);
	expect(room, saved, SV_ADMIT_TO_ROOM);
}

static void a_room_takes_seven_who_can_be_in_a_group(void **state)
{
	struct sv_caller old = saved, other_host = saved;
	struct sv_callee with_old = room_of(1);

	(void)state;
	old.can_group = with_old.can_group = false;
	other_host.brings_group = true;
	expect(room_of(SVOICE_PEERS_MAX - 1), stranger, SV_ADMIT_TO_ROOM);
	expect(room_of(SVOICE_PEERS_MAX), mum, SV_REFUSE_FULL);
	expect(room_of(1), old, SV_REFUSE_CANNOT_GROUP);
	expect(room_of(1), other_host, SV_REFUSE_BUSY);
	expect(with_old, saved, SV_REFUSE_BUSY);
}

static void the_microphone_opens_unasked_only_as_configured(void **state)
{
	struct sv_callee callee = with(SV_LINE_FREE, SV_STRANGER, 0);

	(void)state;
	assert_true(sv_answer_is_automatic(&callee, &mum));
	assert_false(sv_answer_is_automatic(&callee, &saved));
	callee.answers_anyone = true;
	assert_true(sv_answer_is_automatic(&callee, &stranger));

	assert_false(sv_answer_takes_member(true, false, SV_STRANGER));
	assert_true(sv_answer_takes_member(true, false, SV_SAVED));
	assert_true(sv_answer_takes_member(true, true, SV_STRANGER));
	assert_true(sv_answer_takes_member(false, false, SV_STRANGER));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_free_line_takes_whoever_is_expected),
		cmocka_unit_test(a_ring_gives_way_only_to_a_higher_standing),
		cmocka_unit_test(a_live_call_gives_way_to_nobody),
		cmocka_unit_test(a_stranger_never_replaces_a_saved_peer),
		cmocka_unit_test(a_peer_that_restarts_takes_its_own_place),
		cmocka_unit_test(a_room_takes_seven_who_can_be_in_a_group),
		cmocka_unit_test(the_microphone_opens_unasked_only_as_configured),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
