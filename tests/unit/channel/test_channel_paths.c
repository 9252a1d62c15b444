/* Version 2 on thin, small and lossy paths, and on several at once. */
#include "support/scene.h"

#define RADIO_BITS_PER_SECOND 9600

static enum sv_path_kind kind_in_use(const struct party *party)
{
	return sv_channel_info(party->channel, party->call).path.kind;
}

static void connect_by(enum world_transport transport)
{
	world_dial_as(caller, (struct sv_dial){ .peer = caller->saved[0] });
	world_add_path(caller, listener->address, transport);
	world_run(world, SV_SECOND);
	assert_true(caller->heard && listener->heard);
}

/* Counts a packet or two that are on their way. */
static size_t unheard_by(const struct party *party)
{
	return (party == caller ? listener : caller)->counter - party->heard;
}

static void set_up_succeeds_at_a_fifth_lost_and_on_a_small_path(UNUSED_STATE)
{
	static const size_t limits[] = { SV_DATAGRAM_MAX, 1000, SV_SMALL_DATAGRAM_MAX };
	enum {
		RUNS = 150
	};
	sv_time spent = 0;

	for (uint64_t seed = 0; seed < RUNS; seed++) {
		scene_begin(seed, NULL, NULL);
		world->loss = 0.2;
		world->datagram_max = limits[seed % SV_COUNT(limits)];
		spent -= world->now;
		scene_connect();
		spent += world->now;
	}
	assert_true(spent / RUNS < 5 * SV_SECOND);
}

static void a_path_too_small_for_version_1_is_named(UNUSED_STATE)
{
	world->protocol = 1;
	struct party *old = world_add(world, true, NULL);

	world->datagram_max = 1100;
	world_dial(caller, old);
	assert_ends(caller, SV_END_SMALL_PATH, 30 * SV_SECOND);
}

static sv_time longer_queue(void)
{
	return SV_MAX(caller->link_free_at, listener->link_free_at) - world->now;
}

static void setting_up_leaves_no_backlog_on_a_radio_link(UNUSED_STATE)
{
	struct sv_terms thin = { .format = { SV_CODEC_MELP, 7, 4 } };

	scene_begin(1, &thin, &thin);
	world->bits_per_second = RADIO_BITS_PER_SECOND;
	sv_time start = world->now;

	scene_connect();
	assert_true(world->now - start < (scene_kind == SCENE_PINNED ? 8 : 10) * SV_SECOND);
	assert_true(longer_queue() < SV_SECOND / 2);
	world_run(world, 2 * SV_SECOND);
	assert_true(longer_queue() < sv_voice_tick(&thin.format));
}

static bool drop_one_before_voice(struct world *in, struct flight *flight)
{
	int *countdown = in->context;

	return flight->bytes[0] == SV_TYPE_VOICE || (*countdown)-- != 0;
}

static void no_lost_datagram_of_setting_up_costs_any_sound(UNUSED_STATE)
{
	for (int victim = 0, countdown = -1; countdown < 0; victim++) {
		scene_begin(1, NULL, NULL);
		countdown = victim;
		world->delay = 150 * SV_MS;
		world->tap = drop_one_before_voice;
		world->context = &countdown;
		scene_connect();
		world_run(world, SV_SECOND);
		assert_int_equal(caller->heard, caller->last_heard + 1);
		assert_int_equal(listener->heard, listener->last_heard + 1);
	}
}

static void a_call_moves_to_a_better_path_and_loses_nothing(UNUSED_STATE)
{
	connect_by(WORLD_SERVER);
	world_add_path(caller, world_address(77), WORLD_LAN);
	world_add_path(caller, listener->address, WORLD_UDP);
	world_run(world, SV_SECOND / 10);
	for (const struct party *party = caller; party <= listener; party++) {
		assert_int_equal(party->seen[SV_EVENT_MOVED], 1);
		assert_int_equal(party->last[SV_EVENT_MOVED].path.kind, SV_PATH_IPV6);
	}
	world->is_down[WORLD_SERVER] = true;
	world_run(world, 20 * SV_SECOND);
	size_t probes = world->sent[SV_TYPE_CONTROL];

	world_run(world, 20 * SV_SECOND);
	assert_int_equal(world->sent[SV_TYPE_CONTROL], probes);
	assert_true(unheard_by(caller) <= 1 && unheard_by(listener) <= 1);
}

static bool drop_callers_udp(struct world *in, struct flight *flight)
{
	(void)in;
	return flight->transport != WORLD_UDP || !sv_address_equal(&flight->from, &caller->address);
}

static void a_call_falls_back_within_a_second_and_returns(UNUSED_STATE)
{
	for (int is_one_way = 0; is_one_way < 2; is_one_way++) {
		scene_begin(1, NULL, NULL);
		connect_by(WORLD_UDP);
		world_add_path(caller, listener->address, WORLD_SERVER);
		world->is_down[WORLD_UDP] = !is_one_way;
		world->tap = drop_callers_udp;
		world_run(world, 5 * SV_SECOND);
		assert_int_equal(kind_in_use(caller), SV_PATH_SERVER);
		assert_int_equal(kind_in_use(listener), SV_PATH_SERVER);
		size_t lost = unheard_by(listener);

		assert_true(lost < SV_SECOND / SV_FRAME_NS);
		world->is_down[WORLD_UDP] = false;
		world->tap = NULL;
		world_run(world, 2 * SV_SECOND);
		assert_int_equal(kind_in_use(caller), SV_PATH_IPV6);
		assert_int_equal(kind_in_use(listener), SV_PATH_IPV6);
		assert_true(unheard_by(listener) <= lost + 1);
	}
}

static void a_ringing_call_falls_back_too(UNUSED_STATE)
{
	listener->answers = false;
	scene_dial();
	world_run(world, SV_SECOND);
	world_add_path(caller, listener->address, WORLD_SERVER);
	world->is_down[WORLD_UDP] = true;
	sv_channel_answer(listener->channel, listener->call);
	world_run(world, 3 * SV_SECOND);
	assert_true(caller->heard && listener->heard);
}

static void a_dropped_path_is_left_once_another_is_proved(UNUSED_STATE)
{
	struct sv_path direct = world_path(listener->address, WORLD_UDP);

	connect_by(WORLD_UDP);
	sv_channel_drop_path(caller->channel, caller->call, &direct);
	world_run(world, SV_SECOND);
	world_add_path(caller, listener->address, WORLD_HOST);
	assert_true(world_await(caller, SV_EVENT_MOVED, 2 * world->delay));
	assert_int_equal(kind_in_use(caller), SV_PATH_HOST);
	assert_true(unheard_by(listener) <= 1);
}

static void a_stall_on_the_only_path_adds_no_datagram(UNUSED_STATE)
{
	connect_by(WORLD_UDP);
	size_t before = world->sent[SV_TYPE_CONTROL];

	world->loss = 1;
	world_run(world, 5 * SV_SECOND);
	assert_int_equal(world->sent[SV_TYPE_CONTROL], before);
}

/* Copies whatever one party sends, ahead of it and from an address of its own. */
static bool race_copies(struct world *in, struct flight *flight)
{
	struct sv_address racer = world_address(500);

	if (sv_address_equal(&flight->to, &racer)) {
		*(size_t *)in->context += flight->bytes[0] == SV_TYPE_VOICE;
	} else if (in->flight_count < WORLD_FLIGHTS_MAX) {
		struct flight *copy = &in->flights[in->flight_count++];

		*copy = *flight;
		copy->from = racer;
		copy->arrival -= in->delay / 2;
	}
	return true;
}

static void raced_copies_do_not_redirect_voice(UNUSED_STATE)
{
	size_t redirected = 0;

	connect_by(WORLD_UDP);
	world->tap = race_copies;
	world->context = &redirected;
	world_run(world, 20 * SV_SECOND);
	assert_int_equal(redirected, 0);
	assert_int_equal(caller->seen[SV_EVENT_MOVED] + listener->seen[SV_EVENT_MOVED], 0);
}

static bool forge_callers_address(struct world *in, struct flight *flight)
{
	struct sv_address stranger = world_address(500);

	if (sv_address_equal(&flight->to, &stranger)) {
		assert_int_not_equal(flight->bytes[0], SV_TYPE_VOICE);
		*(size_t *)in->context += flight->len;
	}
	if (sv_address_equal(&flight->from, &caller->address))
		flight->from = stranger;
	return true;
}

static void a_forged_address_gets_a_few_probes_and_no_voice(UNUSED_STATE)
{
	size_t at_stranger = 0;

	connect_by(WORLD_UDP);
	world->tap = forge_callers_address;
	world->context = &at_stranger;
	world_run(world, 20 * SV_SECOND);
	assert_in_range(at_stranger, 1, 2000);
	assert_int_equal(listener->seen[SV_EVENT_MOVED], 0);
}

static void only_the_listener_whose_key_fits_answers_a_multicast(UNUSED_STATE)
{
	struct party *neighbour = world_add(world, true, NULL);

	world_dial_as(neighbour, (struct sv_dial){ 0 });
	world_add_path(neighbour, WORLD_MULTICAST, WORLD_LAN);
	world_dial_as(caller, (struct sv_dial){ .peer = &listener->identity->public_key });
	world_add_path(caller, WORLD_MULTICAST, WORLD_LAN);
	world_run(world, SV_SECOND);
	assert_true(caller->heard && listener->heard);
	assert_true(
		sv_address_equal(&caller->last[SV_EVENT_ANSWERED].path.remote, &listener->address));
	assert_int_equal(neighbour->sent_bytes, 0);
}

static void a_call_on_the_server_finds_the_lan_by_multicast(UNUSED_STATE)
{
	connect_by(WORLD_SERVER);
	world_add_path(caller, WORLD_MULTICAST, WORLD_LAN);
	world_run(world, SV_SECOND);
	assert_true(
		sv_address_equal(&caller->last[SV_EVENT_MOVED].path.remote, &listener->address));
	assert_int_equal(kind_in_use(caller), SV_PATH_LOCAL);
	assert_int_equal(kind_in_use(listener), SV_PATH_LOCAL);
}

static void one_who_does_not_listen_is_reached_only_through_a_host(UNUSED_STATE)
{
	sv_channel_listen(listener->channel,
	                  &(struct sv_listening){ .preferences = listener->terms });
	caller->terms.is_group = true;
	scene_dial();
	world_add_path(caller, listener->address, WORLD_SERVER);
	world_run(world, 5 * SV_SECOND);
	assert_int_equal(listener->sent_bytes, 0);
	world_add_path(caller, listener->address, WORLD_HOST);
	world_run(world, SV_SECOND);
	assert_true(listener->last[SV_EVENT_INCOMING].terms.is_group && listener->heard);
	assert_int_equal(kind_in_use(listener), SV_PATH_IPV6);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scene_test(set_up_succeeds_at_a_fifth_lost_and_on_a_small_path),
		scene_test(a_path_too_small_for_version_1_is_named),
		scene_test(setting_up_leaves_no_backlog_on_a_radio_link),
		scene_test(a_call_moves_to_a_better_path_and_loses_nothing),
		scene_test(a_call_falls_back_within_a_second_and_returns),
		scene_test(a_ringing_call_falls_back_too),
		scene_test(a_dropped_path_is_left_once_another_is_proved),
		scene_test(a_stall_on_the_only_path_adds_no_datagram),
		scene_test(a_forged_address_gets_a_few_probes_and_no_voice),
		scene_test(only_the_listener_whose_key_fits_answers_a_multicast),
		scene_test(a_call_on_the_server_finds_the_lan_by_multicast),
		scene_test(one_who_does_not_listen_is_reached_only_through_a_host),
	};
	const struct CMUnitTest of_both_versions[] = {
		scene_test(no_lost_datagram_of_setting_up_costs_any_sound),
		scene_test(raced_copies_do_not_redirect_voice),
	};

	return scene_run(tests, SV_COUNT(tests), SCENE_STRANGERS, SCENE_PINNED) +
	       scene_run(of_both_versions, SV_COUNT(of_both_versions), SCENE_V1, SCENE_PINNED);
}
