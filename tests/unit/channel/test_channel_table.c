/* What version 2 adds for the engine: many connections, messages, music and free payloads. */
#include "support/puppet.h"
#include "support/scene.h"

static const struct sv_voice_format music = { SV_CODEC_MUSIC, SV_MUSIC_BYTES_DEFAULT, 1 };

static void the_table_takes_so_many_and_then_says_busy(UNUSED_STATE)
{
	struct party *second = world_add(world, false, NULL);
	sv_connection_id ids[SV_CONNECTIONS_MAX];

	for (size_t i = 0; i < SV_CONNECTIONS_MAX; i++) {
		scene_connect();
		ids[i] = listener->call;
	}
	world_dial_as(caller, (struct sv_dial){ 0 });
	assert_int_equal(caller->call, SV_NO_CONNECTION);
	world_dial(second, listener);
	assert_ends(second, SV_END_BUSY, SV_SECOND);
	assert_int_equal(listener->last[SV_EVENT_TURNED_AWAY].reason, SV_END_BUSY);

	sv_channel_hang_up(listener->channel, ids[3], SV_END_REMOVED);
	world_dial(second, listener);
	assert_true(world_await(second, SV_EVENT_ANSWERED, SV_SECOND));
	assert_true(listener->call > ids[SV_CONNECTIONS_MAX - 1]);
	sv_channel_hang_up(listener->channel, ids[3], SV_END_REMOVED);
	assert_false(world_await(listener, SV_EVENT_ENDED, SV_SECOND));
	assert_int_equal(sv_channel_info(listener->channel, ids[3]).protocol, 0);
	assert_int_equal(sv_channel_info(listener->channel, ids[4]).protocol, 2);
}

static size_t length_of(size_t index)
{
	static const size_t lengths[] = { 0, 1, 637, SV_MESSAGE_MAX, 30, 1277, SV_MESSAGE_MAX - 1 };

	return lengths[index % SV_COUNT(lengths)];
}

static void messages_arrive_once_and_in_order_on_a_bad_network(UNUSED_STATE)
{
	enum {
		COUNT = 60
	};

	for (uint64_t seed = 0; seed < 10; seed++) {
		size_t sent[2] = { 0 };

		scene_begin(seed, NULL, NULL);
		listener->answers = false;
		world->loss = world->duplication = 0.25;
		world->jitter = 60 * SV_MS;
		scene_dial();
		assert_false(world_send_message(caller, 0, 0));
		assert_true(world_await(caller, SV_EVENT_CONNECTED, 30 * SV_SECOND));
		for (int step = 0; caller->messages < COUNT || listener->messages < COUNT; step++) {
			assert_true(step < 1000);
			for (size_t end = 0; end < 2; end++)
				while (sent[end] < COUNT &&
				       world_send_message(caller + end, sent[end],
				                          length_of(sent[end])))
					sent[end]++;
			if (step == 10) /* behind full outboxes */
				sv_channel_answer(listener->channel, listener->call);
			world_run(world, SV_SECOND / 10);
		}
		world_run(world, 10 * SV_SECOND);
		assert_true(caller->in_call && listener->in_call);
		assert_int_equal(caller->messages + listener->messages, 2 * COUNT);
		assert_int_equal(sv_channel_info(caller->channel, caller->call).undelivered, 0);
	}
}

static void the_outbox_is_bounded(UNUSED_STATE)
{
	scene_connect();
	world_run(world, SV_SECOND);
	assert_false(world_send_message(caller, 0, SV_MESSAGE_MAX + 1));
	assert_false(
		sv_channel_send_message(caller->channel, caller->call, SV_SETUP_ANSWER, "", 0));
	assert_false(sv_channel_send_message(caller->channel, caller->call, 256, "", 0));
	for (size_t i = 0; i < SV_MESSAGES_IN_FLIGHT; i++)
		assert_true(world_send_message(caller, i, SV_MESSAGE_MAX));
	assert_false(world_send_message(caller, SV_MESSAGES_IN_FLIGHT, 0));
	world_run(world, SV_SECOND);
	assert_int_equal(listener->messages, SV_MESSAGES_IN_FLIGHT);
}

static void an_oversized_message_ends_the_connection(UNUSED_STATE)
{
	struct sv_terms terms = { .format = SV_VOICE_FORMAT_DEFAULT, .suite = SV_SUITE_DEFAULT };
	struct puppet puppet;

	listener->hears_any = true;
	puppet_call(&puppet, listener, &terms, NULL, 0);
	puppet_send_message(&puppet, UINT8_MAX, NULL, SV_MESSAGE_MAX);
	puppet_send_message(&puppet, UINT8_MAX, NULL, SV_MESSAGE_MAX + 1);
	puppet_free(&puppet);
	assert_int_equal(listener->messages, 1);
	assert_ends(listener, SV_END_PROTOCOL, 0);
}

static void every_suite_carries_payloads_of_any_length(UNUSED_STATE)
{
	static const size_t lengths[] = { 1, 14, 60, 90, 188, 189, 270 };

	for (size_t i = 0; i < SV_SUITE_COUNT; i++) {
		struct sv_terms terms = { .format = SV_VOICE_FORMAT_DEFAULT,
			                  .suite = &sv_suites[i] };
		uint8_t payload[SV_DATAGRAM_MAX] = { 0 };
		struct sv_datagram datagram;

		scene_begin(i, &terms, &terms);
		scene_connect();
		for (size_t j = 0; j < SV_COUNT(lengths); j++) {
			caller->payload_len = lengths[j];
			world_run(world, 2 * SV_FRAME_NS);
			assert_int_equal(listener->last_payload_len, lengths[j]);
		}
		assert_false(sv_sender_seal(caller->sender, &datagram, 999, payload, 1207, 0));
	}
}

static void music_holds_when_both_ask_and_else_both_learn_why_not(UNUSED_STATE)
{
	static const struct {
		bool caller_asks, listener_asks;
		enum sv_suite_id suite;
		enum sv_music verdict;
	} cases[] = {
		{ false, false, 0, SV_MUSIC_NOT_ASKED },
		{ true, true, 0, SV_MUSIC_AGREED },
		{ true, false, 0, SV_MUSIC_CALLER_ONLY },
		{ false, true, 0, SV_MUSIC_LISTENER_ONLY },
		{ true, true, SV_SUITE_NTRU, SV_MUSIC_SUITE },
	};

	for (size_t i = 0; i < SV_COUNT(cases); i++) {
		struct sv_terms speech = { .format = SV_VOICE_FORMAT_DEFAULT,
			                   .suite = sv_suite_with_id(cases[i].suite) };
		struct sv_terms both = speech;

		both.music_format = music;
		scene_begin(i, cases[i].caller_asks ? &both : &speech,
		            cases[i].listener_asks ? &both : &speech);
		scene_connect();
		for (const struct party *party = caller; party <= listener; party++) {
			const struct sv_terms *agreed = &party->last[SV_EVENT_ANSWERED].terms;
			bool asks = party->terms.music_format.frame_bytes > 0;

			assert_int_equal(agreed->music, world->protocol > 1 ? cases[i].verdict
			                                : asks              ? SV_MUSIC_PROTOCOL_1
			                                                    : SV_MUSIC_NOT_ASKED);
			assert_int_equal(agreed->format.codec == SV_CODEC_MUSIC,
			                 agreed->music == SV_MUSIC_AGREED);
		}
	}
}

static void music_survives_reordering_and_an_outage_of_ten_minutes(UNUSED_STATE)
{
	struct sv_terms terms = { .format = SV_VOICE_FORMAT_DEFAULT, .music_format = music };
	sv_time outage = 600 * SV_SECOND;

	world->timeout = outage + SV_SECOND;
	caller = world_add(world, false, &terms);
	listener = world_add(world, true, &terms);
	scene_connect();
	world->jitter = 300 * SV_MS;
	world_run(world, 2 * SV_SECOND);
	world->jitter = 0;
	world_run(world, SV_SECOND);
	assert_int_equal(listener->heard, listener->last_heard + 1);

	for (struct party *party = caller; party <= listener; party++) {
		party->counter += (uint32_t)(outage / sv_voice_tick(&music));
		party->next_tick += outage;
	}
	world_run(world, outage + SV_SECOND / 10);
	assert_in_range(caller->counter - listener->last_heard, 1, 6);
	world->loss = 1;
	assert_false(world_await(listener, SV_EVENT_ENDED, 31 * SV_SECOND));
	caller->next_tick = listener->next_tick = SV_NEVER;
	assert_ends(listener, SV_END_TIMED_OUT, outage);
}

static void frame_keys_are_made_elsewhere_and_only_for_an_answer(UNUSED_STATE)
{
	struct sv_terms terms = { .format = SV_VOICE_FORMAT_DEFAULT,
		                  .suite = sv_suite_with_id(SV_SUITE_NTRU) };

	world->has_workers = true;
	caller = world_add(world, false, &terms);
	listener = world_add(world, true, &terms);
	listener->answers = false;
	world_dial(caller, listener);
	world_run(world, SV_SECOND);
	assert_int_equal(listener->frame_keys_asked, 0);
	assert_int_equal(caller->frame_keys_asked, world->protocol == 1);
	sv_channel_answer(listener->channel, listener->call);
	for (struct party *party = caller; party <= listener; party++) {
		assert_false(world_await(party, SV_EVENT_ANSWERED, SV_SECOND));
		assert_int_equal(party->frame_keys_asked, 1);
		sv_channel_give_frame_key(party->channel, party->call,
		                          sv_frame_key_new(terms.suite));
	}
	world_run(world, SV_SECOND);
	assert_true(caller->heard && listener->heard);
	sv_channel_give_frame_key(caller->channel, 99, sv_frame_key_new(terms.suite));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scene_test(the_table_takes_so_many_and_then_says_busy),
		scene_test(messages_arrive_once_and_in_order_on_a_bad_network),
		scene_test(the_outbox_is_bounded),
		scene_test(an_oversized_message_ends_the_connection),
		scene_test(every_suite_carries_payloads_of_any_length),
		scene_test(music_survives_reordering_and_an_outage_of_ten_minutes),
	};
	const struct CMUnitTest of_both_versions[] = {
		scene_test(music_holds_when_both_ask_and_else_both_learn_why_not),
		scene_test(frame_keys_are_made_elsewhere_and_only_for_an_answer),
	};

	return scene_run(tests, SV_COUNT(tests), SCENE_STRANGERS, SCENE_STRANGERS) +
	       scene_run(of_both_versions, SV_COUNT(of_both_versions), SCENE_V1, SCENE_STRANGERS);
}
