/* Those who cannot drop a datagram, but can copy one, be faster, or crowd others out. */
#include "channel/parts.h"
#include "support/scene.h"

static struct sv_address racer;

static void send_copy(const struct flight *flight, struct sv_address from, sv_time arrival)
{
	assert_true(world->flight_count < WORLD_FLIGHTS_MAX);
	struct flight *copy = &world->flights[world->flight_count++];

	*copy = *flight;
	copy->from = from;
	copy->arrival = arrival;
}

static bool is_reply(const struct flight *flight)
{
	return flight->bytes[0] == SV_TYPE_REPLY || flight->bytes[0] == SV_TYPE_REPLY_V1;
}

static bool is_hello(const struct flight *flight)
{
	return flight->bytes[0] == SV_TYPE_HELLO || flight->bytes[0] == SV_TYPE_FIRST_HELLO;
}

static bool is_for_racer(const struct flight *flight)
{
	bool is_for_it = sv_address_equal(&flight->to, &racer);

	assert_false(is_for_it && flight->bytes[0] == SV_TYPE_VOICE);
	return is_for_it;
}

static void assert_talks_directly(void)
{
	world_run(world, 5 * SV_SECOND);
	assert_true(caller->heard && listener->heard);
	assert_int_equal(caller->seen[SV_EVENT_ENDED] + listener->seen[SV_EVENT_ENDED], 0);
}

static bool race_the_listener(struct world *in, struct flight *flight)
{
	if (!is_for_racer(flight) && sv_address_equal(&flight->from, &listener->address))
		send_copy(flight, racer, flight->arrival - in->delay / 2);
	return true;
}

static void a_raced_reply_does_not_take_the_call_elsewhere(UNUSED_STATE)
{
	world->tap = race_the_listener;
	scene_dial();
	assert_talks_directly();
}

static bool move_the_listeners_replies(struct world *in, struct flight *flight)
{
	(void)in;
	if (!is_for_racer(flight) && sv_address_equal(&flight->from, &listener->address))
		flight->from = racer;
	return true;
}

/* The tap fails the test if voice goes there. Version 1 can try an address only with voice. */
static void a_listener_that_forges_its_address_has_no_voice_sent_there(UNUSED_STATE)
{
	world->tap = move_the_listeners_replies;
	scene_dial();
	assert_talks_directly();
}

static void a_listener_may_reply_from_another_of_its_addresses(UNUSED_STATE)
{
	struct sv_address dialled = world_address(77);

	world_dial_as(caller, (struct sv_dial){ .peer = caller->saved[0] });
	world_add_path(caller, dialled, WORLD_UDP);
	for (int step = 0; step < 1000; step++) {
		for (size_t i = 0; i < world->flight_count; i++)
			if (sv_address_equal(&world->flights[i].to, &dialled))
				world->flights[i].to = listener->address;
		world_run(world, world->delay / 2);
	}
	assert_true(caller->heard && listener->heard);
}

/* It has the listener reply to itself, hands that on in the listener's name, and goes away. */
static bool relay_the_opening_faster(struct world *in, struct flight *flight)
{
	if (is_hello(flight))
		send_copy(flight, racer, in->now + in->delay / 4);
	if (is_for_racer(flight) && is_reply(flight)) {
		flight->to = caller->address;
		flight->arrival = in->now + in->delay / 4;
	}
	return true;
}

static void a_raced_hello_does_not_take_the_call_elsewhere(UNUSED_STATE)
{
	world->tap = relay_the_opening_faster;
	scene_dial();
	assert_talks_directly();
}

static bool scatter_replies(struct world *in, struct flight *flight)
{
	bool is_first_unit = flight->bytes[SV_ADDRESSED_BYTES] >> 4 == 0;

	if (flight->bytes[0] == SV_TYPE_REPLY && is_first_unit)
		for (unsigned host = 0; host < 20; host++)
			send_copy(flight, world_address(500 + host), flight->arrival + 1);
	/* The rest of the REPLY follows a moment later, as on any real link. */
	if (flight->bytes[0] == SV_TYPE_REPLY && !is_first_unit)
		flight->arrival += in->delay / 10;
	return true;
}

static void copies_of_one_part_do_not_push_out_the_true_reply(UNUSED_STATE)
{
	world->tap = scatter_replies;
	scene_dial();
	assert_true(world_await(caller, SV_EVENT_ANSWERED, 6 * world->delay + SV_SECOND / 10));
}

static void forged_confirms_do_not_keep_the_true_one_out(UNUSED_STATE)
{
	scene_dial();
	while (world->sent[SV_TYPE_CONFIRM] == 0)
		world_run(world, world->delay);
	struct flight forged = world->last_sent[SV_TYPE_CONFIRM];

	forged.bytes[forged.len - 1] ^= 1;
	for (int i = 0; i < 1000; i++)
		world_inject(listener, &racer, forged.bytes, forged.len);
	assert_true(world_await(listener, SV_EVENT_INCOMING, world->delay));
}

static void send_hello(struct sv_handshake *handshake, const struct sv_noise_message *hello,
                       struct sv_units units, struct sv_address from, size_t *sent)
{
	struct sv_wire_datagram datagram;

	sv_part_write(&datagram, handshake, hello, units,
	              world->last_sent[SV_TYPE_COOKIE].bytes + SV_ADDRESSED_BYTES);
	world_inject(listener, &from, datagram.bytes, datagram.len);
	*sent += datagram.len;
}

static void no_cut_of_a_hello_draws_more_than_it_brought(UNUSED_STATE)
{
	struct sv_handshake handshake = { .pattern = SV_PATTERN_FIRST_CONTACT };
	struct sv_noise_message hello;

	assert_true(sv_hello_write(&handshake, &hello, caller->identity, NULL, NULL));
	for (unsigned cut = 1; cut < SV_UNITS; cut++) {
		struct sv_address from = world_address(500 + cut);
		size_t sent = 0, datagrams = world->sent[SV_TYPE_REPLY];

		listener->sent_bytes = 0;
		send_hello(&handshake, &hello, (struct sv_units){ 0, cut }, from, &sent);
		send_hello(&handshake, &hello, (struct sv_units){ cut, SV_UNITS }, from, &sent);
		assert_in_range(listener->sent_bytes, 1, sent);
		assert_in_range(world->sent[SV_TYPE_REPLY] - datagrams, 1, 2);
	}
}

static bool drop_unless_between_parties(struct world *in, struct flight *flight)
{
	(void)in;
	return sv_address_equal(&flight->to, &caller->address) ||
	       sv_address_equal(&flight->to, &listener->address);
}

static void strangers_with_cookies_do_not_use_up_a_saved_peers_share(UNUSED_STATE)
{
	struct sv_handshake handshake = { .pattern = SV_PATTERN_FIRST_CONTACT };
	struct sv_noise_message hello;
	size_t sent = 0;

	assert_true(sv_hello_write(&handshake, &hello, caller->identity, NULL, NULL));
	world->tap = drop_unless_between_parties;
	for (unsigned step = 0; step < 1200; step++) {
		struct sv_address from = world_address(500 + step % 50);

		if (step == 1000)
			scene_dial();
		for (int has_cookie = 0; has_cookie < 2; has_cookie++) {
			handshake.own_id++;
			send_hello(&handshake, &hello, (struct sv_units){ 0, 1 }, from, &sent);
		}
		world_run(world, SV_MS);
	}
	assert_true(sv_channel_stats(listener->channel).throttled > 1000);
	assert_true(caller->in_call);
}

/* A caller who says that it brings a group is kept waiting for its roster. */
static void strangers_who_wait_to_ring_cannot_fill_the_table(UNUSED_STATE)
{
	struct party *stranger = world_add(world, false, NULL);

	listener->screens = true;
	for (size_t i = 0; i < SV_CONNECTIONS_MAX; i++) {
		world_dial(stranger, listener);
		world_run(world, SV_SECOND / 5);
	}
	listener->screens = false;
	scene_connect();
}

int main(void)
{
	const struct CMUnitTest of_both_versions[] = {
		scene_test(a_raced_reply_does_not_take_the_call_elsewhere),
		scene_test(a_listener_may_reply_from_another_of_its_addresses),
		scene_test(forged_confirms_do_not_keep_the_true_one_out),
	};
	const struct CMUnitTest of_version_2[] = {
		scene_test(a_listener_that_forges_its_address_has_no_voice_sent_there),
		scene_test(a_raced_hello_does_not_take_the_call_elsewhere),
		scene_test(copies_of_one_part_do_not_push_out_the_true_reply),
	};
	const struct CMUnitTest of_saved_peers[] = {
		scene_test(no_cut_of_a_hello_draws_more_than_it_brought),
		scene_test(strangers_with_cookies_do_not_use_up_a_saved_peers_share),
		scene_test(strangers_who_wait_to_ring_cannot_fill_the_table),
	};

	racer = world_address(500);
	return scene_run(of_both_versions, SV_COUNT(of_both_versions), SCENE_V1, SCENE_PINNED) +
	       scene_run(of_version_2, SV_COUNT(of_version_2), SCENE_STRANGERS, SCENE_PINNED) +
	       scene_run(of_saved_peers, SV_COUNT(of_saved_peers), SCENE_PINNED, SCENE_PINNED);
}
