/* Datagrams from someone without the keys. */
#include "channel/parts.h"
#include "support/scene.h"

#define RECORDED_MAX 80

static struct flight recorded[RECORDED_MAX];
static size_t recorded_count;

static uint64_t dropped(const struct party *party)
{
	struct sv_channel_stats stats = sv_channel_stats(party->channel);

	return stats.malformed + stats.stray + stats.forged + stats.replayed + stats.throttled;
}

static bool record(struct world *in, struct flight *flight)
{
	(void)in;
	if (recorded_count < RECORDED_MAX)
		recorded[recorded_count++] = *flight;
	return true;
}

static struct party *party_at(const struct sv_address *address)
{
	return sv_address_equal(address, &caller->address) ? caller : listener;
}

static void inject_damaged(const struct flight *flight)
{
	struct party *to = party_at(&flight->to);
	struct flight damaged = *flight;
	uint64_t before = dropped(to);

	for (size_t at = 0; at < flight->len; at++) {
		world_inject(to, &flight->from, flight->bytes, at);
		damaged.bytes[at] ^= (uint8_t)(1 << at % 8);
		world_inject(to, &flight->from, damaged.bytes, damaged.len);
		damaged.bytes[at] = flight->bytes[at];
	}
	world_inject(to, &flight->from, damaged.bytes, damaged.len + 1);
	assert_int_equal(dropped(to) - before, 2 * flight->len + 1);
}

static void every_cut_or_altered_datagram_is_dropped_and_counted(UNUSED_STATE)
{
	for (size_t i = 0; i < SV_SUITE_COUNT; i++) {
		struct sv_terms terms = { .format = SV_VOICE_FORMAT_DEFAULT,
			                  .suite = &sv_suites[i] };
		size_t tried = 0;

		scene_begin(i, &terms, &terms);
		world->tap = record;
		scene_dial();
		for (recorded_count = 0; listener->heard < 2 || caller->heard < 2;
		     recorded_count = 0) {
			world_run(world, world->delay / 2);
			for (size_t at = 0, count = recorded_count; at < count; at++) {
				uint8_t type = recorded[at].bytes[0];

				/* The handshake is the same under every suite. */
				if (type == SV_TYPE_VOICE || (i == 0 && type != SV_TYPE_HELLO &&
				                              type != SV_TYPE_FIRST_HELLO)) {
					inject_damaged(&recorded[at]);
					tried++;
				}
			}
			assert_true(world->now < 1002 * SV_SECOND);
		}
		assert_true(tried >= 4 && caller->heard >= 2);
		assert_string_equal(caller->words, listener->words);
	}
}

static void an_altered_first_message_does_not_spoil_the_true_one(UNUSED_STATE)
{
	scene_dial();
	struct flight altered = world->last_sent[SV_TYPE_HELLO];

	altered.bytes[altered.len - 30] ^= 1;
	world_inject(listener, &caller->address, altered.bytes, altered.len);
	assert_true(world_await(caller, SV_EVENT_ANSWERED, SV_SECOND));
	assert_int_equal(sv_channel_stats(caller->channel).forged, scene_kind != SCENE_PINNED);
}

static const struct flight *last_to(const struct party *party)
{
	size_t at = recorded_count - 1;

	while (party_at(&recorded[at].to) != party)
		at--;
	return &recorded[at];
}

static void replay_and_reflect_all(void)
{
	struct sv_address elsewhere = world_address(66);

	world->tap = NULL;
	for (size_t at = 0; at < recorded_count; at++) {
		struct flight flight = recorded[at];
		struct party *sender = party_at(&flight.from);

		world_inject(party_at(&flight.to), &elsewhere, flight.bytes, flight.len);
		world_inject(sender, &flight.to, flight.bytes, flight.len);
		/* Again, with the id that its sender answers to. */
		memcpy(flight.bytes + 1, last_to(sender)->bytes + 1, 3);
		world_inject(sender, &flight.to, flight.bytes, flight.len);
	}
}

static void replayed_and_reflected_datagrams_change_nothing(UNUSED_STATE)
{
	recorded_count = 0;
	world->tap = record;
	scene_connect();
	world_run(world, SV_SECOND);
	size_t heard = caller->heard + listener->heard;

	replay_and_reflect_all();
	assert_int_equal(caller->heard + listener->heard, heard);
	assert_true(caller->in_call && listener->in_call);
	assert_true(sv_channel_stats(listener->channel).forged > 0);
	assert_true(sv_channel_stats(listener->channel).replayed > 10);
	world_run(world, SV_FRAME_NS);
	assert_int_equal(caller->heard + listener->heard, heard + 2);

	world_hang_up(caller);
	world_run(world, SV_SECOND);
	replay_and_reflect_all();
	world_run(world, SV_SECOND);
	assert_int_equal(listener->seen[SV_EVENT_INCOMING], 1);
}

static void a_reply_is_sent_only_when_asked_and_its_keys_expire(UNUSED_STATE)
{
	scene_dial();
	while (world->sent[SV_TYPE_CONFIRM] == 0)
		world_run(world, world->delay);
	struct flight third = world->last_sent[SV_TYPE_CONFIRM];

	world->flight_count = 0;
	caller->dead = true;
	world_run(world, SV_HALF_OPEN_LIFETIME);
	assert_true(listener->sent_bytes < caller->sent_bytes);
	world_inject(listener, &third.from, third.bytes, third.len);
	assert_int_equal(listener->seen[SV_EVENT_INCOMING], 0);
	assert_int_equal(listener->due, SV_NEVER);
}

static void a_repeated_hello_cannot_keep_a_held_confirm_good(UNUSED_STATE)
{
	scene_dial();
	while (world->sent[SV_TYPE_CONFIRM] == 0)
		world_run(world, world->delay);
	struct flight first = world->last_sent[scene_kind == SCENE_STRANGERS ? SV_TYPE_FIRST_HELLO
	                                                                     : SV_TYPE_HELLO];
	struct flight third = world->last_sent[SV_TYPE_CONFIRM];

	world->flight_count = 0;
	caller->dead = true;
	for (sv_time waited = 0; waited <= 2 * SV_HALF_OPEN_LIFETIME; waited += SV_SECOND) {
		world_inject(listener, &first.from, first.bytes, first.len);
		world_run(world, SV_SECOND);
	}
	world_inject(listener, &third.from, third.bytes, third.len);
	assert_int_equal(listener->seen[SV_EVENT_INCOMING], 0);
}

static bool drop_unless_to_a_party(struct world *in, struct flight *flight)
{
	for (size_t i = 0; i < in->party_count; i++)
		if (sv_address_equal(&flight->to, &in->parties[i].address))
			return true;
	return false;
}

static void write_hello_v1(struct sv_wire_datagram *out)
{
	struct sv_handshake handshake = { .pattern = SV_PATTERN_V1 };
	struct sv_noise_message hello;

	assert_true(sv_hello_write(&handshake, &hello, caller->identity, NULL, NULL));
	sv_part_write(out, &handshake, &hello, (struct sv_units){ 0, SV_UNITS }, NULL);
}

static void set_caller_id(struct sv_wire_datagram *hello, uint32_t id)
{
	sv_store_be32(hello->bytes + 4, 1 << 24 | id);
}

/* 20,000 a second: half junk, half first messages from addresses that never see the reply. */
static void flood(sv_time duration)
{
	struct sv_wire_datagram first, junk;

	write_hello_v1(&first);
	sv_prng_fill(&world->prng, junk.bytes, sizeof junk.bytes);
	world->tap = drop_unless_to_a_party;
	for (sv_time end = world->now + duration; world->now < end; world_run(world, SV_MS)) {
		for (int i = 0; i < 10; i++) {
			uint32_t random = (uint32_t)sv_prng_next(&world->prng);
			struct sv_address from = world_address(1000 + random % 60000);

			set_caller_id(&first, random >> 8);
			world_inject(listener, &from, first.bytes, first.len);
			sv_store_be32(junk.bytes, random | 0xf0000000);
			world_inject(listener, &from, junk.bytes, random % SV_DATAGRAM_MAX);
		}
	}
}

static void a_flood_gets_cookies_and_a_true_caller_gets_through(UNUSED_STATE)
{
	flood(SV_SECOND);
	scene_dial();
	flood(14 * world->delay);
	assert_true(caller->in_call);
	flood(SV_SECOND);
	assert_in_range(caller->counter - listener->heard, 0, 1);
	assert_in_range(world->sent[SV_TYPE_REPLY_V1], 50, 70);
	assert_true(world->sent[SV_TYPE_COOKIE] > 20000);
}

static void a_host_with_cookies_gets_only_its_share(UNUSED_STATE)
{
	const struct flight *cookie = &world->last_sent[SV_TYPE_COOKIE];
	struct sv_address from = world_address(1000);
	struct sv_wire_datagram first;

	write_hello_v1(&first);
	world->tap = drop_unless_to_a_party;
	for (uint32_t id = 1; id <= 2000; id++) {
		if (id == 1000)
			scene_dial();
		set_caller_id(&first, id);
		memcpy(first.bytes + SV_PREAMBLE_BYTES, cookie->bytes + SV_ADDRESSED_BYTES,
		       SV_COOKIE_BYTES);
		world_inject(listener, &from, first.bytes, first.len);
		world_run(world, SV_MS);
	}
	assert_in_range(world->sent[SV_TYPE_REPLY_V1], 78, 92);
	assert_true(caller->in_call);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scene_test(every_cut_or_altered_datagram_is_dropped_and_counted),
		scene_test(an_altered_first_message_does_not_spoil_the_true_one),
		scene_test(replayed_and_reflected_datagrams_change_nothing),
		scene_test(a_reply_is_sent_only_when_asked_and_its_keys_expire),
		scene_test(a_repeated_hello_cannot_keep_a_held_confirm_good),
		scene_test(a_flood_gets_cookies_and_a_true_caller_gets_through),
		scene_test(a_host_with_cookies_gets_only_its_share),
	};

	return scene_run(tests, SV_COUNT(tests), SCENE_V1, SCENE_PINNED);
}
