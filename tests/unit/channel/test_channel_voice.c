/* An answered call: packets, epochs, feedback, roaming and the end. */
#include <stdlib.h>

#include "channel/replay.h"
#include "support/puppet.h"
#include "support/scene.h"

#define EPOCH ((uint32_t)SV_EPOCH_LENGTH)
#define TWO_HOURS (7200 * SV_SECOND)

static const struct sv_terms default_terms = { .format = { SV_CODEC_OPUS, 90, 1 },
	                                       .suite = SV_SUITE_DEFAULT };

static bool is_voice_from(const struct flight *flight, const struct party *party)
{
	return flight->bytes[0] == SV_TYPE_VOICE &&
	       sv_address_equal(&flight->from, &party->address);
}

static bool check_size(struct world *in, struct flight *flight)
{
	assert_int_equal(flight->len, *(size_t *)in->context);
	return true;
}

static void every_suite_carries_voice_at_one_size_to_the_very_end(UNUSED_STATE)
{
	static size_t sizes[SV_SUITE_COUNT] = { 116, 120, 116, 116, 1046, 280, 280 };

	for (size_t i = 0; i < SV_SUITE_COUNT; i++) {
		struct sv_terms terms = { .format = SV_VOICE_FORMAT_DEFAULT,
			                  .suite = &sv_suites[i] };

		scene_begin(i, &terms, &terms);
		scene_connect();
		world_run(world, SV_SECOND / 10);
		world->tap = check_size;
		world->context = &sizes[i];
		caller->counter = listener->counter = EPOCH - 10;
		world_run(world, 20 * SV_FRAME_NS);
		assert_true(caller->heard >= 20 && listener->heard >= 20);
		world_hang_up(caller);
		assert_ends(listener, SV_END_PEER_HUNG_UP, SV_SECOND);
		assert_ends(caller, SV_END_HUNG_UP, SV_SECOND);
		world_run(world, 5 * SV_SECOND);
	}
}

struct long_call {
	uint64_t *key_streams;
	size_t count, dropped;
};

/* The payloads are zeroes, so the wire shows the key stream itself. */
static bool record_and_drop_at_boundaries(struct world *in, struct flight *flight)
{
	struct long_call *call = in->context;
	uint32_t counter = sv_packet_counter(flight->bytes), place = counter % EPOCH;
	uint32_t gap = counter / EPOCH % 7;
	bool lost = place < gap || EPOCH - place <= gap;

	call->key_streams[call->count++] = sv_load_be64(flight->bytes + 16);
	call->dropped += lost;
	return !lost;
}

static int by_value(const void *a, const void *b)
{
	return memcmp(a, b, sizeof(uint64_t));
}

static void two_hours_cross_every_epoch_and_repeat_no_nonce(UNUSED_STATE)
{
	struct long_call call = { calloc(2 * (TWO_HOURS / SV_FRAME_NS + 10), sizeof(uint64_t)), 0,
		                  0 };

	caller->says_zeroes = listener->says_zeroes = true;
	scene_connect();
	world_run(world, SV_SECOND / 10);
	world->tap = record_and_drop_at_boundaries;
	world->context = &call;
	world->jitter = 200 * SV_MS;
	world_run(world, TWO_HOURS);
	world->tap = NULL;
	world_run(world, SV_SECOND);
	assert_int_equal(caller->last_heard / EPOCH, 78);
	assert_true(call.dropped > 800);
	/* All but those dropped arrive, bar a few that are still on their way. */
	size_t missing =
		world->sent[SV_TYPE_VOICE] - call.dropped - caller->heard - listener->heard;

	assert_int_equal(missing, world->flight_count);
	qsort(call.key_streams, call.count, sizeof(uint64_t), by_value);
	for (size_t i = 1; i < call.count; i++)
		assert_true(call.key_streams[i] != call.key_streams[i - 1]);
	free(call.key_streams);
}

static bool delivers(struct puppet *puppet, uint32_t counter)
{
	static const uint8_t contents[SV_INBAND_BYTES + SV_OPUS_BYTES_DEFAULT];
	size_t before = listener->heard;

	listener->hears_any = true;
	puppet_send_voice(puppet, SV_SUITE_DEFAULT, counter, contents, sizeof contents);
	return listener->heard > before;
}

static void each_counter_is_taken_once_within_the_window(UNUSED_STATE)
{
	struct puppet puppet;

	puppet_call(&puppet, listener, &default_terms, NULL, 0);
	puppet_send_key(&puppet);
	assert_true(delivers(&puppet, 0));
	assert_false(delivers(&puppet, 0));
	assert_true(delivers(&puppet, 36 + SV_REPLAY_WINDOW));
	assert_true(delivers(&puppet, 37));
	assert_false(delivers(&puppet, 37));
	assert_false(delivers(&puppet, 36));
	assert_false(delivers(&puppet, 36 + SV_REPLAY_WINDOW));
	assert_int_equal(sv_channel_stats(listener->channel).replayed, 4);
	puppet_free(&puppet);
}

static void keys_reach_two_epochs_ahead_and_two_seconds_back(UNUSED_STATE)
{
	struct puppet puppet;

	puppet_call(&puppet, listener, &default_terms, NULL, 0);
	puppet_send_key(&puppet);
	assert_false(delivers(&puppet, 3 * EPOCH));
	assert_true(delivers(&puppet, 1));
	assert_true(delivers(&puppet, 2 * EPOCH));
	world_run(world, 1900 * SV_MS);
	assert_true(delivers(&puppet, 2 * EPOCH - 1));
	world_run(world, 200 * SV_MS);
	assert_false(delivers(&puppet, 2 * EPOCH - 2));
	assert_true(delivers(&puppet, 5 * EPOCH - 1));
	puppet_free(&puppet);
}

static void a_sender_refuses_old_counters_and_outlives_its_channel(UNUSED_STATE)
{
	static const uint8_t payload[SV_OPUS_BYTES_DEFAULT];
	struct sv_datagram datagram;

	scene_connect();
	assert_true(sv_sender_seal(caller->sender, &datagram, 9, payload, sizeof payload, 0));
	assert_false(sv_sender_seal(caller->sender, &datagram, 9, payload, sizeof payload, 0));
	assert_false(sv_sender_seal(caller->sender, &datagram, 8, payload, sizeof payload, 0));
	sv_channel_free(caller->channel);
	caller->channel = NULL;
	assert_false(sv_sender_seal(caller->sender, &datagram, 10, payload, sizeof payload, 0));
}

static void reports_and_the_round_trip_ride_in_packets(UNUSED_STATE)
{
	world->delay = 37 * SV_MS;
	scene_connect();
	assert_int_equal(sv_sender_peer_report(listener->sender), -1);
	sv_sender_set_report(caller->sender, SV_REPORT_MAX);
	world_run(world, 3 * SV_SECOND);
	assert_int_equal(sv_sender_peer_report(listener->sender), SV_REPORT_MAX);
	assert_in_range(sv_channel_info(caller->channel, caller->call).round_trip, 73 * SV_MS,
	                75 * SV_MS);
	assert_in_range(sv_channel_info(listener->channel, listener->call).round_trip, 73 * SV_MS,
	                75 * SV_MS);
}

static bool drop_callers_voice(struct world *in, struct flight *flight)
{
	(void)in;
	return !is_voice_from(flight, caller);
}

static void both_ends_know_which_direction_is_lost(UNUSED_STATE)
{
	const struct sv_event *at_caller = &caller->last[SV_EVENT_FLOW];
	const struct sv_event *at_listener = &listener->last[SV_EVENT_FLOW];

	scene_connect();
	world->tap = drop_callers_voice;
	world_run(world, 3 * SV_SECOND);
	assert_true(at_caller->hearing && !at_caller->heard && !at_listener->hearing);
	world->tap = NULL;
	world_run(world, SV_SECOND);
	assert_true(at_caller->heard && at_listener->hearing);
	assert_int_equal(caller->seen[SV_EVENT_FLOW], 2);
	world->tap = drop_callers_voice;
	assert_false(world_await(listener, SV_EVENT_ENDED, 29 * SV_SECOND));
	assert_ends(listener, SV_END_TIMED_OUT, 2 * SV_SECOND);
	assert_ends(caller, SV_END_NOT_HEARD, SV_SECOND);
}

static void a_lost_hang_up_is_made_good(UNUSED_STATE)
{
	scene_connect();
	world->loss = 1;
	world_hang_up(listener);
	assert_ends(listener, SV_END_HUNG_UP, SV_SECOND);
	world->loss = 0;
	assert_ends(caller, SV_END_PEER_HUNG_UP, 2 * SV_SECOND);
}

static void a_hang_up_gets_through_when_nothing_is_sealed(UNUSED_STATE)
{
	scene_connect();
	caller->next_tick = SV_NEVER;
	world_hang_up(caller);
	assert_ends(listener, SV_END_PEER_HUNG_UP, SV_SECOND / 2);
}

/* Its program may be about to exit. */
static void one_who_disconnects_says_so_at_once(UNUSED_STATE)
{
	scene_connect();
	caller->next_tick = SV_NEVER;
	sv_channel_disconnect(caller->channel, caller->call, SV_END_HUNG_UP);
	assert_ends(listener, SV_END_PEER_HUNG_UP, 2 * world->delay);
}

static void a_call_follows_a_peer_that_moves(UNUSED_STATE)
{
	scene_connect();
	world->loss = 0.1;
	for (unsigned host = 100; host < 120; host++) {
		struct party *mover = host % 2 ? caller : listener;
		struct party *other = host % 2 ? listener : caller;
		size_t before = mover->heard;

		mover->address = world_address(host);
		world_run(world, SV_SECOND);
		assert_true(mover->heard - before > 20);
		assert_true(sv_address_equal(&other->last[SV_EVENT_MOVED].path.remote,
		                             &mover->address));
	}
}

static bool forge_callers_address(struct world *in, struct flight *flight)
{
	struct sv_address stranger = world_address(500);

	*(size_t *)in->context += sv_address_equal(&flight->to, &stranger);
	if (is_voice_from(flight, caller))
		flight->from = stranger;
	return true;
}

static void an_address_that_proves_nothing_gets_only_short_bursts(UNUSED_STATE)
{
	size_t at_stranger = 0;

	scene_connect();
	world->tap = forge_callers_address;
	world->context = &at_stranger;
	world_run(world, 3 * SV_SECOND);
	assert_in_range(at_stranger, 1, 35);
	world_run(world, 60 * SV_SECOND);
	assert_true(at_stranger < listener->counter / 15);
	assert_int_equal(listener->seen[SV_EVENT_MOVED], 0);
}

static bool end_each_trial_early(struct world *in, struct flight *flight)
{
	struct sv_address own = flight->from;

	forge_callers_address(in, flight);
	if (sv_packet_counter(flight->bytes) % 30 == 0)
		flight->from = own;
	return true;
}

static void ending_trials_early_earns_no_more_bursts(UNUSED_STATE)
{
	size_t at_stranger = 0;

	scene_connect();
	world->tap = end_each_trial_early;
	world->context = &at_stranger;
	world_run(world, 120 * SV_SECOND);
	assert_in_range(at_stranger, 1, listener->counter / 15);
}

static void true_moves_in_between_earn_no_more_bursts(UNUSED_STATE)
{
	size_t at_stranger = 0;

	scene_connect();
	world->context = &at_stranger;
	for (unsigned host = 100; host < 130; host++) {
		world->tap = forge_callers_address;
		world_run(world, SV_SECOND);
		world->tap = NULL;
		world_run(world, 3 * SV_SECOND);
		caller->address = world_address(host);
		world_run(world, SV_SECOND / 4);
	}
	assert_in_range(at_stranger, 1, listener->counter / 15);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scene_test(every_suite_carries_voice_at_one_size_to_the_very_end),
		scene_test(each_counter_is_taken_once_within_the_window),
		scene_test(keys_reach_two_epochs_ahead_and_two_seconds_back),
		scene_test(a_sender_refuses_old_counters_and_outlives_its_channel),
		scene_test(reports_and_the_round_trip_ride_in_packets),
		scene_test(both_ends_know_which_direction_is_lost),
		scene_test(a_lost_hang_up_is_made_good),
		scene_test(a_hang_up_gets_through_when_nothing_is_sealed),
		scene_test(one_who_disconnects_says_so_at_once),
		scene_test(a_call_follows_a_peer_that_moves),
	};
	const struct CMUnitTest once[] = {
		scene_test(two_hours_cross_every_epoch_and_repeat_no_nonce),
	};
	const struct CMUnitTest of_v1[] = {
		scene_test(an_address_that_proves_nothing_gets_only_short_bursts),
		scene_test(ending_trials_early_earns_no_more_bursts),
		scene_test(true_moves_in_between_earn_no_more_bursts),
	};

	return scene_run(tests, SV_COUNT(tests), SCENE_V1, SCENE_STRANGERS) +
	       scene_run(once, SV_COUNT(once), SCENE_PINNED, SCENE_PINNED) +
	       scene_run(of_v1, SV_COUNT(of_v1), SCENE_V1, SCENE_V1);
}
