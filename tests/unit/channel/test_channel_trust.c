/* Who gets through in version 2: pins, downgrades, silence, pairing, and what strangers inject. */
#include "support/puppet.h"
#include "support/scene.h"

static const uint8_t psk[SV_PSK_BYTES] = { 1, 2, 3 }, other_psk[SV_PSK_BYTES] = { 4 };

static const struct sv_public_key *key_of(const struct party *party)
{
	return &party->identity->public_key;
}

static void listen_as(struct sv_listening listening)
{
	listening.preferences = listener->terms;
	sv_channel_listen(listener->channel, &listening);
}

static void dial_as(struct party *party, struct sv_dial dial, const struct party *to)
{
	world_dial_as(party, dial);
	world_add_path(party, to->address, WORLD_UDP);
}

enum theft {
	SPEAKS_V1,
	SHOWS_OWN_MLKEM_KEY,
	SHOWS_VICTIMS_MLKEM_KEY,
	THEFTS
};

/* Has every secret of the victim's but the ML-KEM one. */
static struct party *add_thief(const struct party *victim, enum theft theft, bool listens)
{
	struct sv_identity *identity = sv_identity_generate(), own = *identity;

	*identity = *victim->identity;
	memcpy(identity->call_mlkem_secret, own.call_mlkem_secret, SV_MLKEM_SECRET_BYTES);
	if (theft == SHOWS_OWN_MLKEM_KEY)
		memcpy(identity->public_key.call_mlkem, own.public_key.call_mlkem,
		       SV_MLKEM_PUBLIC_BYTES);
	world->protocol = theft == SPEAKS_V1 ? 1 : 2;
	return world_add_as(world, identity, listens, NULL);
}

static void a_stolen_x25519_key_does_not_ring(UNUSED_STATE)
{
	for (int run = 0; run < 4 * THEFTS; run++) {
		bool is_pinned = run % 2, has_our_key = run / 2 % 2;

		scene_begin((uint64_t)run, NULL, NULL);
		enum theft theft = (enum theft)(run / 4);
		struct party *thief = add_thief(caller, theft, false);

		listener->saved[0] = is_pinned ? key_of(caller) : NULL;
		dial_as(thief, (struct sv_dial){ .peer = has_our_key ? key_of(listener) : NULL },
		        listener);
		world_run(world, 31 * SV_SECOND);
		assert_int_equal(listener->seen[SV_EVENT_INCOMING], !is_pinned);
		assert_int_equal(thief->seen[SV_EVENT_ENDED], is_pinned);
		assert_false(listener->last[SV_EVENT_INCOMING].post_quantum_auth);
		if (is_pinned && (theft == SPEAKS_V1 || !has_our_key))
			assert_int_equal(listener->last[SV_EVENT_TURNED_AWAY].reason,
			                 theft == SPEAKS_V1 ? SV_END_DOWNGRADE : SV_END_WRONG_KEY);
	}
}

static void a_stolen_x25519_key_does_not_take_a_call(UNUSED_STATE)
{
	for (int run = 0; run < 2 * THEFTS; run++) {
		bool is_by_name = run % 2;

		scene_begin((uint64_t)run, NULL, NULL);
		enum theft theft = (enum theft)(run / 2);
		struct party *thief = add_thief(listener, theft, true);

		dial_as(caller, (struct sv_dial){ .peer = is_by_name ? key_of(listener) : NULL },
		        thief);
		assert_true(world_await(caller, SV_EVENT_ENDED, 30 * SV_SECOND));
		assert_int_equal(world->sent[SV_TYPE_CONFIRM], 0);
		if (theft == SPEAKS_V1)
			assert_ends(caller, SV_END_DOWNGRADE, 0);
		if (theft == SHOWS_OWN_MLKEM_KEY)
			assert_ends(caller, SV_END_WRONG_KEY, 0);
	}
}

static void whoever_has_a_pin_gets_proof_however_the_call_is_placed(UNUSED_STATE)
{
	for (int run = 0; run < 8; run++) {
		bool pins_listener = run & 1, pins_caller = run & 2;

		scene_begin((uint64_t)run, NULL, NULL);
		caller->saved[0] = pins_listener ? key_of(listener) : NULL;
		listener->saved[0] = pins_caller ? key_of(caller) : NULL;
		world_dial_as(caller, (struct sv_dial){ 0 });
		world_add_path(caller, listener->address, run & 4 ? WORLD_SERVER : WORLD_UDP);
		world_run(world, SV_SECOND);
		assert_true(caller->heard && listener->heard);
		assert_int_equal(caller->last[SV_EVENT_CONNECTED].post_quantum_auth, pins_listener);
		assert_int_equal(listener->last[SV_EVENT_INCOMING].post_quantum_auth, pins_caller);
		assert_int_equal(sv_public_key_compare(key_of(caller), &listener->peer),
		                 SV_KEYS_SAME);
		assert_int_equal(sv_public_key_compare(key_of(listener), &caller->peer),
		                 SV_KEYS_SAME);
	}
}

static void a_pin_that_is_replaced_during_the_handshake_must_be_proved_anew(UNUSED_STATE)
{
	const struct party *successor = add_thief(caller, SHOWS_OWN_MLKEM_KEY, false);

	scene_dial();
	world_run(world, 2 * world->delay);
	listener->saved[0] = key_of(successor);
	assert_ends(caller, SV_END_REJECTED, SV_SECOND);
	assert_int_equal(listener->seen[SV_EVENT_INCOMING], 0);
}

static void a_challenged_caller_can_say_nothing_else(UNUSED_STATE)
{
	struct sv_terms terms = { .format = SV_VOICE_FORMAT_DEFAULT, .suite = SV_SUITE_DEFAULT };

	for (unsigned type = 0; type <= SV_MESSAGE_TYPE_MIN; type++) {
		struct puppet puppet;

		scene_begin(type, NULL, NULL);
		listener->saved_for_all = key_of(caller);
		puppet_call(&puppet, listener, &terms, NULL, 0);
		puppet_send_message(&puppet, type, NULL, 0);
		puppet_free(&puppet);
		sv_channel_answer(listener->channel, 1);
		world_run(world, SV_HALF_OPEN_LIFETIME);
		assert_int_equal(listener->messages + listener->seen[SV_EVENT_INCOMING], 0);
		assert_int_equal(listener->due, SV_NEVER);
	}
}

static void a_saved_key_that_was_altered_shows_at_the_answer(UNUSED_STATE)
{
	struct sv_public_key altered = *key_of(listener);

	altered.file_ntru[0] ^= 1;
	caller->saved[0] = &altered;
	scene_connect();
	assert_int_equal(sv_public_key_compare(&altered, &caller->peer), SV_KEYS_CONFLICT);
}

static void a_peer_saved_by_version_1_is_met_in_version_2(UNUSED_STATE)
{
	struct sv_public_key old = *key_of(listener);

	old.has_v2_keys = false;
	caller->saved[0] = &old;
	scene_connect();
	assert_false(caller->last[SV_EVENT_ANSWERED].post_quantum_auth);
	assert_int_equal(sv_public_key_compare(&old, &caller->peer), SV_KEYS_MORE);
}

static void version_1_calls_and_is_called(UNUSED_STATE)
{
	world->protocol = 1;
	struct party *old = world_add(world, true, NULL);

	world_dial(old, listener);
	world_run(world, SV_SECOND);
	assert_true(old->heard && listener->heard);
	world_dial(caller, old);
	world_run(world, SV_SECOND);
	assert_true(caller->heard);
	assert_int_equal(caller->last[SV_EVENT_ANSWERED].protocol, 1);
	assert_int_equal(old->seen[SV_EVENT_TURNED_AWAY], 0);
	assert_false(old->peer.has_v2_keys);
	assert_false(world_send_message(caller, 0, 1));

	caller->terms.is_group = true;
	dial_as(caller, (struct sv_dial){ .peer = key_of(old) }, old);
	assert_true(world_await(caller, SV_EVENT_ENDED, SV_SECOND));
	assert_int_equal(caller->last[SV_EVENT_ENDED].reason, SV_END_OTHER_VERSION);
}

static bool drop_version_2(struct world *in, struct flight *flight)
{
	(void)in;
	return flight->bytes[0] < SV_TYPE_FIRST_HELLO &&
	       !(flight->bytes[0] == SV_TYPE_HELLO && sv_preamble_version(flight->bytes) == 2);
}

static void dropping_version_2_never_gives_a_call_in_version_1(UNUSED_STATE)
{
	for (int run = 0; run < 3; run++) {
		scene_begin(1, NULL, NULL);
		world->tap = drop_version_2;
		caller->saved[0] = run < 2 ? key_of(listener) : NULL;
		dial_as(caller, (struct sv_dial){ .peer = run == 0 ? key_of(listener) : NULL },
		        listener);
		assert_ends(caller, run == 0 ? SV_END_UNREACHABLE : SV_END_DOWNGRADE,
		            30 * SV_SECOND);
		assert_int_equal(world->sent[SV_TYPE_REPLY_V1], run > 0);
		assert_int_equal(world->sent[SV_TYPE_CONFIRM], 0);
	}
}

/* The list is in clear in that HELLO, after the two keys. */
static bool strike_version_2_from_the_list(struct world *in, struct flight *flight)
{
	size_t at =
		SV_PREAMBLE_BYTES + SV_COOKIE_BYTES + SV_X25519_BYTES + SV_NTRU_PUBLIC_BYTES + 4;

	if (flight->bytes[0] == SV_TYPE_HELLO && flight->len > at) {
		assert_int_equal(flight->bytes[at], 2);
		flight->bytes[at] = 1;
	}
	return drop_version_2(in, flight);
}

static void an_altered_list_of_versions_fails_the_handshake(UNUSED_STATE)
{
	caller->saved[0] = NULL;
	world->tap = strike_version_2_from_the_list;
	scene_dial();
	assert_ends(caller, SV_END_UNREACHABLE, 30 * SV_SECOND);
	assert_true(world->sent[SV_TYPE_REPLY_V1] > 0);
	assert_int_equal(world->sent[SV_TYPE_CONFIRM], 0);
}

static void nothing_that_a_stranger_injects_ends_a_dial(UNUSED_STATE)
{
	struct sv_fingerprint expected = sv_fingerprint_of(key_of(listener)->call);

	for (int is_pinned = 0; is_pinned < 2; is_pinned++) {
		scene_begin(1, NULL, NULL);
		struct party *stranger = world_add(world, true, NULL);

		/* It sees every HELLO and answers in the listener's name, for ten seconds. */
		stranger->address = listener->address;
		listener->dead = true;
		caller->saved[0] = is_pinned ? key_of(listener) : NULL;
		dial_as(caller,
		        (struct sv_dial){ .peer = caller->saved[0], .fingerprint = &expected },
		        listener);
		for (uint8_t version = 0; version < 10; version++) {
			uint8_t hint[SV_PREAMBLE_BYTES];

			memcpy(hint, world->last_sent[SV_TYPE_HELLO].bytes, sizeof hint);
			hint[0] = SV_TYPE_VERSION;
			hint[4] = version;
			world_inject(caller, &listener->address, hint, sizeof hint);
			world_run(world, SV_SECOND);
		}
		assert_in_range(caller->seen[SV_EVENT_NOTICE], 1, 2);
		listener->dead = false;
		stranger->dead = !is_pinned; /* its parts would spoil those of first contact */
		assert_true(world_await(caller, SV_EVENT_ANSWERED, 5 * SV_SECOND));
		assert_int_equal(stranger->seen[SV_EVENT_INCOMING], 0);
	}
}

static void hints_are_throttled(UNUSED_STATE)
{
	static const uint8_t hello[] = { SV_TYPE_HELLO, 's', 'v', 'c', 9, 0, 0, 1 };

	for (int i = 0; i < 1000; i++) {
		world_inject(listener, &caller->address, hello, sizeof hello);
		world_run(world, SV_MS);
	}
	assert_in_range(world->sent[SV_TYPE_VERSION], 10, 20);
}

static void a_silent_listener_answers_only_those_who_have_its_key(UNUSED_STATE)
{
	struct party *stranger = world_add(world, false, NULL);

	world->protocol = 1;
	struct party *old = world_add(world, false, NULL);

	listen_as((struct sv_listening){ .listens = true, .is_silent = true });
	world_dial(old, listener);
	world_dial(stranger, listener);
	dial_as(stranger, (struct sv_dial){ .peer = key_of(caller) }, listener);
	dial_as(stranger, (struct sv_dial){ .psk = psk }, listener);
	world_run(world, 31 * SV_SECOND);
	for (unsigned i = 0; i < 20000; i++) {
		struct flight junk = world->last_sent[0xf0 + i % 16];

		junk.bytes[0] = (uint8_t)(0xf0 + i / 16 % 16);
		junk.bytes[4] = (uint8_t)(i / 256 % 4);
		world_inject(listener, &stranger->address, junk.bytes,
		             i % 3 ? junk.len : sv_prng_below(&world->prng, SV_DATAGRAM_MAX));
	}
	assert_int_equal(listener->sent_bytes, 0);
	assert_int_equal(listener->due, SV_NEVER); /* nor does it keep anything */

	dial_as(stranger, (struct sv_dial){ .peer = key_of(listener) }, listener);
	assert_true(world_await(stranger, SV_EVENT_ANSWERED, SV_SECOND));
	scene_connect();
}

/* The whole key is longer than all that is sent while it rings. */
static void a_listener_shows_its_whole_key_only_with_its_answer(UNUSED_STATE)
{
	caller->saved[0] = listener->saved[0] = NULL;
	listener->answers = false;
	world_dial_as(caller, (struct sv_dial){ 0 });
	world_add_path(caller, listener->address, WORLD_SERVER);
	world_run(world, SV_SECOND);
	assert_int_equal(caller->seen[SV_EVENT_RINGING], 1);
	assert_true(listener->sent_bytes < 1300 + SV_MLKEM_PUBLIC_BYTES / 2);
	assert_false(caller->peer.has_v2_keys);
}

static void pairing_needs_the_same_key_at_both_ends(UNUSED_STATE)
{
	listen_as((struct sv_listening){ .psk = psk });
	dial_as(caller, (struct sv_dial){ .psk = other_psk }, listener);
	scene_dial();
	world_run(world, 31 * SV_SECOND);
	assert_int_equal(listener->sent_bytes, 0);

	dial_as(caller, (struct sv_dial){ .psk = psk }, listener);
	world_run(world, SV_SECOND);
	assert_true(caller->last[SV_EVENT_ANSWERED].has_psk &&
	            listener->last[SV_EVENT_INCOMING].has_psk);
	assert_int_equal(sv_public_key_compare(key_of(listener), &caller->peer), SV_KEYS_SAME);
}

/* The MAC of the parts is only a filter. */
static void the_psk_is_in_the_keys(UNUSED_STATE)
{
	for (int is_same = 0; is_same < 2; is_same++) {
		struct sv_handshake joiner = { .pattern = SV_PATTERN_PAIRING }, maker = joiner;
		struct sv_noise_message message;

		assert_true(sv_hello_write(&joiner, &message, caller->identity, NULL, psk));
		assert_true(sv_hello_read(&maker, &message, listener->identity,
		                          is_same ? psk : other_psk));
		assert_true(sv_reply_write(&maker, &message, NULL));
		assert_int_equal(sv_reply_read(&joiner, &message), is_same);
	}
}

static void a_withdrawn_psk_takes_its_handshakes_with_it(UNUSED_STATE)
{
	listen_as((struct sv_listening){ .psk = psk });
	dial_as(caller, (struct sv_dial){ .psk = psk }, listener);
	world_run(world, 2 * world->delay);
	assert_int_equal(world->sent[SV_TYPE_CONFIRM], 1);
	listen_as((struct sv_listening){ .psk = other_psk });
	assert_false(world_await(listener, SV_EVENT_INCOMING, 11 * SV_SECOND));
}

static void an_invalid_ephemeral_key_draws_no_reply(UNUSED_STATE)
{
	struct sv_handshake initiator = { .pattern = SV_PATTERN_FIRST_CONTACT },
			    responder = initiator;
	struct sv_noise_message message;

	assert_true(sv_hello_write(&initiator, &message, caller->identity, NULL, NULL));
	memset(message.bytes + SV_X25519_BYTES, 0xff, 2); /* a coefficient above the modulus */
	assert_true(sv_hello_read(&responder, &message, listener->identity, NULL));
	assert_false(sv_reply_write(&responder, &message, NULL));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scene_test(a_stolen_x25519_key_does_not_ring),
		scene_test(a_stolen_x25519_key_does_not_take_a_call),
		scene_test(whoever_has_a_pin_gets_proof_however_the_call_is_placed),
		scene_test(a_pin_that_is_replaced_during_the_handshake_must_be_proved_anew),
		scene_test(a_challenged_caller_can_say_nothing_else),
		scene_test(a_saved_key_that_was_altered_shows_at_the_answer),
		scene_test(a_peer_saved_by_version_1_is_met_in_version_2),
		scene_test(version_1_calls_and_is_called),
		scene_test(dropping_version_2_never_gives_a_call_in_version_1),
		scene_test(an_altered_list_of_versions_fails_the_handshake),
		scene_test(nothing_that_a_stranger_injects_ends_a_dial),
		scene_test(hints_are_throttled),
		scene_test(a_silent_listener_answers_only_those_who_have_its_key),
		scene_test(a_listener_shows_its_whole_key_only_with_its_answer),
		scene_test(pairing_needs_the_same_key_at_both_ends),
		scene_test(the_psk_is_in_the_keys),
		scene_test(a_withdrawn_psk_takes_its_handshakes_with_it),
		scene_test(an_invalid_ephemeral_key_draws_no_reply),
	};

	return scene_run(tests, SV_COUNT(tests), SCENE_PINNED, SCENE_PINNED);
}
