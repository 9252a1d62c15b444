/* From dialling to the answer, or to the reason why there was none. */
#include "support/puppet.h"
#include "support/scene.h"

static struct sv_terms with_suite(enum sv_suite_id id)
{
	return (struct sv_terms){ .format = SV_VOICE_FORMAT_DEFAULT,
		                  .suite = sv_suite_with_id(id) };
}

static void both_ends_learn_the_whole_key_of_the_other(UNUSED_STATE)
{
	scene_connect();
	assert_int_equal(sv_public_key_compare(&listener->identity->public_key, &caller->peer),
	                 SV_KEYS_SAME);
	assert_int_equal(sv_public_key_compare(&caller->identity->public_key, &listener->peer),
	                 SV_KEYS_SAME);
	assert_int_equal(caller->last[SV_EVENT_ANSWERED].post_quantum_auth,
	                 scene_kind == SCENE_PINNED);
	assert_int_equal(listener->last[SV_EVENT_INCOMING].post_quantum_auth,
	                 scene_kind == SCENE_PINNED);
}

/* Strangers first find out in version 1 that both speak 2. */
static void it_rings_after_one_and_a_half_round_trips(UNUSED_STATE)
{
	sv_time start = world->now;

	scene_dial();
	assert_true(world_await(listener, SV_EVENT_INCOMING, SV_SECOND));
	assert_int_equal(world->now - start,
	                 (scene_kind == SCENE_STRANGERS ? 5 : 3) * world->delay);
}

static void set_up_survives_loss_duplicates_and_reordering(UNUSED_STATE)
{
	for (uint64_t seed = 0; seed < 60; seed++) {
		struct sv_terms terms = with_suite(seed % 4 ? SV_SUITE_AES_256_GCM : SV_SUITE_NTRU);

		scene_begin(seed, &terms, NULL);
		world->loss = world->duplication = 0.3;
		world->jitter = 150 * SV_MS;
		scene_connect();
		assert_true(caller->heard || !world_await(caller, SV_EVENT_ENDED, SV_SECOND / 2));
		assert_true(caller->heard > 0);
		assert_int_equal(listener->seen[SV_EVENT_INCOMING], 1);
	}
}

static void nothing_flows_before_the_answer(UNUSED_STATE)
{
	listener->answers = false;
	scene_dial();
	world_run(world, 50 * SV_SECOND);
	assert_int_equal(caller->seen[SV_EVENT_RINGING], 1);
	assert_int_equal(caller->seen[SV_EVENT_ANSWERED] + listener->seen[SV_EVENT_ANSWERED], 0);
	sv_channel_answer(caller->channel, caller->call);
	assert_false(world_await(caller, SV_EVENT_ANSWERED, SV_SECOND));
	sv_channel_answer(listener->channel, listener->call);
	assert_true(world_await(caller, SV_EVENT_ANSWERED, SV_SECOND));
}

static void an_early_answer_does_not_carry_over(UNUSED_STATE)
{
	listener->answers = false;
	sv_channel_answer(listener->channel, listener->call);
	scene_dial();
	assert_false(world_await(listener, SV_EVENT_ANSWERED, SV_SECOND));
}

static void ringing_ends_after_a_minute(UNUSED_STATE)
{
	listener->answers = false;
	scene_dial();
	assert_false(world_await(caller, SV_EVENT_ENDED, 59 * SV_SECOND));
	assert_ends(caller, SV_END_NO_ANSWER, 2 * SV_SECOND);
	assert_ends(listener, SV_END_NO_ANSWER, 0);
}

static void a_lost_rejection_is_repeated(UNUSED_STATE)
{
	listener->answers = false;
	scene_dial();
	world_run(world, SV_SECOND);
	world->loss = 1;
	world_hang_up(listener);
	assert_ends(listener, SV_END_HUNG_UP, 0);
	world->loss = 0;
	assert_ends(caller, SV_END_REJECTED, SV_SECOND);
}

static void a_caller_may_give_up_at_any_point(UNUSED_STATE)
{
	for (sv_time wait = 0; wait < 120 * SV_MS; wait += 7 * SV_MS) {
		scene_begin(2, NULL, NULL);
		scene_dial();
		world_run(world, wait);
		world_hang_up(caller);
		world_run(world, SV_SECOND);
		assert_ends(caller, SV_END_HUNG_UP, 0);
		assert_int_equal(listener->seen[SV_EVENT_ENDED], listener->seen[SV_EVENT_INCOMING]);
	}
}

static void a_caller_waits_for_a_late_listener_but_not_for_ever(UNUSED_STATE)
{
	listener->dead = true;
	scene_dial();
	assert_ends(caller, SV_END_UNREACHABLE, 30 * SV_SECOND);
	assert_in_range(caller->sent_bytes, 25000, 36000);
	scene_dial();
	world_run(world, 20 * SV_SECOND);
	listener->dead = false;
	assert_true(world_await(caller, SV_EVENT_ANSWERED, 3 * SV_SECOND));
}

static void the_first_path_to_reply_is_kept(UNUSED_STATE)
{
	struct party *second = world_add(world, true, NULL);

	world_dial_as(caller, (struct sv_dial){ .peer = caller->saved[0], .patience = SV_NEVER });
	world_add_path(caller, world_address(77), WORLD_UDP);
	world_run(world, 40 * SV_SECOND);
	world_add_path(caller, listener->address, WORLD_UDP);
	world_add_path(caller, second->address, WORLD_UDP);
	world_run(world, 20 * SV_SECOND);
	assert_true(caller->in_call && listener->in_call);
	assert_int_equal(second->seen[SV_EVENT_INCOMING] + second->seen[SV_EVENT_TURNED_AWAY], 0);
}

static bool drop_from_listener(struct world *in, struct flight *flight)
{
	(void)in;
	return !sv_address_equal(&flight->from, &listener->address);
}

static void a_listener_notices_that_its_replies_are_lost(UNUSED_STATE)
{
	world->tap = drop_from_listener;
	scene_dial();
	assert_true(world_await(listener, SV_EVENT_TURNED_AWAY, 10 * SV_SECOND));
	assert_int_equal(listener->last[SV_EVENT_TURNED_AWAY].reason, SV_END_UNREACHABLE);
	assert_true(listener->sent_bytes < caller->sent_bytes);
}

static void a_caller_never_redials_after_confirm(UNUSED_STATE)
{
	scene_dial();
	while (world->sent[SV_TYPE_CONFIRM] == 0)
		world_run(world, world->delay);
	world->tap = drop_from_listener;
	size_t hellos = world->sent[SV_TYPE_HELLO] + world->sent[SV_TYPE_FIRST_HELLO];

	assert_ends(caller, SV_END_TIMED_OUT, 11 * SV_SECOND);
	assert_int_equal(world->sent[SV_TYPE_HELLO] + world->sent[SV_TYPE_FIRST_HELLO], hellos);
	assert_ends(listener, SV_END_NOT_HEARD, SV_SECOND);
}

static void a_changed_key_is_refused_before_ours_is_shown(UNUSED_STATE)
{
	const struct party *former = world_add(world, false, NULL);
	struct sv_fingerprint saved = sv_fingerprint_of(former->identity->public_key.call);
	struct sv_fingerprint shown = sv_fingerprint_of(listener->identity->public_key.call);

	world_dial_as(caller, (struct sv_dial){ .peer = scene_kind == SCENE_PINNED
	                                                        ? &former->identity->public_key
	                                                        : NULL,
	                                        .fingerprint = &saved });
	world_add_path(caller, listener->address, WORLD_UDP);
	assert_true(world_await(caller, SV_EVENT_NOTICE, 2 * world->delay));
	assert_ends(caller, SV_END_WRONG_KEY, 30 * SV_SECOND);
	assert_true(sv_fingerprint_equal(&caller->last[SV_EVENT_ENDED].fingerprint, &shown));
	assert_int_equal(caller->seen[SV_EVENT_NOTICE], 1);
	assert_int_equal(world->sent[SV_TYPE_CONFIRM] + listener->seen[SV_EVENT_TURNED_AWAY], 0);
}

static void the_peer_is_told_why_it_is_hung_up_on(UNUSED_STATE)
{
	static const enum sv_end_reason cases[][3] = {
		/* ours; the peer's in each version */
		{ SV_END_BUSY, SV_END_BUSY, SV_END_BUSY },
		{ SV_END_WRONG_KEY, SV_END_REJECTED, SV_END_REJECTED },
		{ SV_END_FULL, SV_END_BUSY, SV_END_FULL },
		{ SV_END_REMOVED, SV_END_PEER_HUNG_UP, SV_END_REMOVED },
		{ SV_END_REPLACED, SV_END_NOT_HEARD, SV_END_NOT_HEARD },
	};

	for (size_t i = 0; i < 2 * SV_COUNT(cases); i++) {
		scene_begin(i, NULL, NULL);
		listener->answers = i % 2;
		scene_dial();
		world_run(world, SV_SECOND);
		sv_channel_hang_up(listener->channel, listener->call, cases[i / 2][0]);
		assert_ends(listener, cases[i / 2][0], 0);
		assert_ends(caller, cases[i / 2][world->protocol], world->delay);
		assert_true(caller->last[SV_EVENT_ENDED].by_peer);
		assert_false(listener->last[SV_EVENT_ENDED].by_peer);
	}
}

static void a_relay_with_its_own_keys_yields_different_words(UNUSED_STATE)
{
	for (uint64_t seed = 0; seed < 20; seed++) {
		scene_begin(seed, NULL, NULL);
		struct party *facing_caller = world_add(world, true, NULL);
		struct party *facing_listener = world_add(world, false, NULL);

		world_dial(caller, facing_caller);
		world_dial(facing_listener, listener);
		world_run(world, SV_SECOND / 10);
		assert_true(caller->in_call && listener->in_call);
		assert_string_not_equal(caller->words, listener->words);
	}
}

static void a_wrong_opening_is_refused(UNUSED_STATE)
{
	struct sv_terms terms = with_suite(SV_SUITE_AES_256_GCM);
	struct puppet puppet;

	for (uint8_t flaw = 0; flaw < 2; flaw++) {
		scene_begin(3, NULL, NULL);
		puppet_listen(&puppet, caller);
		puppet_ring(&puppet);
		puppet.handshake.opening[31] ^= flaw;
		puppet_answer(&puppet, &terms);
		puppet_free(&puppet);
		assert_int_equal(caller->seen[SV_EVENT_ENDED], flaw);
	}
	assert_ends(caller, SV_END_WRONG_OPENING, 0);
}

static void an_answer_cannot_change_the_suite_or_raise_the_rate(UNUSED_STATE)
{
	struct sv_terms answers[] = { with_suite(SV_SUITE_AES_128_CTR),
		                      with_suite(SV_SUITE_AES_256_GCM) };
	struct puppet puppet;

	answers[1].format.frame_bytes++;
	for (size_t i = 0; i < SV_COUNT(answers); i++) {
		scene_begin(3, NULL, NULL);
		puppet_listen(&puppet, caller);
		puppet_ring(&puppet);
		puppet_answer(&puppet, &answers[i]);
		puppet_free(&puppet);
		assert_ends(caller, SV_END_REFUSED_TERMS, 0);
	}
}

static void nobody_can_claim_the_key_of_another(UNUSED_STATE)
{
	struct sv_terms terms = with_suite(SV_SUITE_AES_256_GCM);
	uint8_t bytes[SV_DATAGRAM_MAX];
	struct sv_writer fields = sv_writer_of(bytes, sizeof bytes);
	struct puppet puppet;

	sv_terms_put_proposal(&fields, &terms, 1);
	sv_public_key_put(&fields, &caller->identity->public_key, 1);
	puppet_call(&puppet, listener, NULL, fields.bytes, fields.len);
	puppet.identity->public_key = caller->identity->public_key;
	puppet_send_key(&puppet);
	puppet_free(&puppet);
	assert_int_equal(listener->seen[SV_EVENT_ENDED], listener->seen[SV_EVENT_INCOMING]);

	puppet_listen(&puppet, caller);
	puppet.identity->public_key = listener->identity->public_key;
	puppet_ring(&puppet);
	puppet_answer(&puppet, &terms);
	puppet_send_key(&puppet);
	puppet_free(&puppet);
	assert_ends(caller, SV_END_PROTOCOL, 0);
}

static void what_is_unknown_is_skipped_unless_critical(UNUSED_STATE)
{
	struct sv_terms terms = with_suite(SV_SUITE_AES_256_GCM);
	struct puppet puppet;

	puppet_call(&puppet, listener, &terms, NULL, 0);
	puppet_send_message(&puppet, 31, (uint8_t[]){ 0x70, 0, 1, 5 }, 4);
	assert_int_equal(listener->seen[SV_EVENT_INCOMING] - listener->seen[SV_EVENT_ENDED], 1);
	puppet_send_message(&puppet, 31, (uint8_t[]){ 0xf0, 0, 1, 5 }, 4);
	puppet_free(&puppet);
	assert_ends(listener, SV_END_REFUSED_TERMS, 0);
}

static void the_lower_rate_and_longer_packet_hold(UNUSED_STATE)
{
	struct sv_terms thin = { .format = { SV_CODEC_MELP, 7, 1 } };
	struct sv_terms slow = { .format = { SV_CODEC_OPUS, 90, 4 }, .mirror = true };

	scene_begin(4, &thin, &slow);
	scene_connect();
	for (struct party *party = caller; party <= listener; party++) {
		const struct sv_terms *terms = &party->last[SV_EVENT_ANSWERED].terms;

		assert_int_equal(terms->format.codec, SV_CODEC_MELP);
		assert_int_equal(terms->format.frames_per_packet, 4);
		assert_true(terms->mirror);
	}
}

static void suites_are_refused_with_no_fallback(UNUSED_STATE)
{
	static const struct {
		enum sv_suite_id of_caller, of_listener;
	} cases[] = { { SV_SUITE_SPEEDY_7_192, 0 },
		      { SV_SUITE_RSA_1024, 0 },
		      { 0, SV_SUITE_RSA_1024 },
		      { SV_SUITE_AES_128_CBC, SV_SUITE_AES_256_GCM } };

	for (size_t i = 0; i < SV_COUNT(cases); i++) {
		struct sv_terms a = with_suite(cases[i].of_caller),
				b = with_suite(cases[i].of_listener);

		scene_begin(5, &a, &b);
		scene_dial();
		assert_ends(caller, SV_END_REFUSED_SUITE, SV_SECOND);
		assert_ptr_equal(caller->last[SV_EVENT_ENDED].suite, b.suite);
		assert_ptr_equal(listener->last[SV_EVENT_TURNED_AWAY].suite,
		                 a.suite ? a.suite : SV_SUITE_DEFAULT);
	}
}

static void terms_that_overfill_a_datagram_are_refused(UNUSED_STATE)
{
	struct sv_terms ntru = with_suite(SV_SUITE_NTRU),
			slow = { .format = { SV_CODEC_OPUS, 90, 4 } };
	struct sv_error err;

	assert_true(sv_terms_check(&ntru, &err));
	scene_begin(6, &ntru, &slow);
	scene_dial();
	assert_ends(caller, SV_END_REFUSED_TERMS, SV_SECOND);
	ntru.format = slow.format;
	assert_false(sv_terms_check(&ntru, &err));
}

static bool pretend_version_9(struct world *in, struct flight *flight)
{
	(void)in;
	flight->bytes[4] = 9;
	return true;
}

static void both_ends_hear_of_another_version(UNUSED_STATE)
{
	world->tap = pretend_version_9;
	scene_dial();
	assert_ends(caller, SV_END_OTHER_VERSION, 30 * SV_SECOND);
	assert_int_equal(caller->last[SV_EVENT_ENDED].protocol, 9);
	assert_int_equal(caller->seen[SV_EVENT_NOTICE], 1);
	assert_in_range(listener->seen[SV_EVENT_TURNED_AWAY], 1, 3);
	assert_int_equal(listener->last[SV_EVENT_TURNED_AWAY].protocol, 9);
}

static void answers_are_rate_limited_unless_the_caller_is_pinned(UNUSED_STATE)
{
	sv_time start = world->now;

	world->delay = SV_MS;
	for (int call = 0; call < 60; call++) {
		scene_connect();
		world_hang_up(caller);
		assert_ends(caller, SV_END_HUNG_UP, SV_SECOND);
	}
	if (scene_kind == SCENE_PINNED)
		assert_true(world->now - start < 10 * SV_SECOND);
	else
		assert_in_range(world->now - start, 20 * SV_SECOND, 21 * SV_SECOND);
}

static void the_words_are_distinct_and_fit(UNUSED_STATE)
{
	for (size_t i = 0; i < SV_COUNT(sv_word_list); i++) {
		const char *word = sv_word_list[i];

		assert_in_range(strlen(word), 4, SV_WORD_LETTERS_MAX);
		assert_int_equal(strspn(word, "abcdefghijklmnopqrstuvwxyz"), strlen(word));
		assert_true(i == 0 || strncmp(sv_word_list[i - 1], word, 4) < 0);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scene_test(both_ends_learn_the_whole_key_of_the_other),
		scene_test(it_rings_after_one_and_a_half_round_trips),
		scene_test(set_up_survives_loss_duplicates_and_reordering),
		scene_test(nothing_flows_before_the_answer),
		scene_test(an_early_answer_does_not_carry_over),
		scene_test(ringing_ends_after_a_minute),
		scene_test(a_lost_rejection_is_repeated),
		scene_test(a_caller_may_give_up_at_any_point),
		scene_test(a_caller_waits_for_a_late_listener_but_not_for_ever),
		scene_test(the_first_path_to_reply_is_kept),
		scene_test(a_listener_notices_that_its_replies_are_lost),
		scene_test(a_caller_never_redials_after_confirm),
		scene_test(a_changed_key_is_refused_before_ours_is_shown),
		scene_test(the_peer_is_told_why_it_is_hung_up_on),
		scene_test(a_relay_with_its_own_keys_yields_different_words),
		scene_test(a_wrong_opening_is_refused),
		scene_test(an_answer_cannot_change_the_suite_or_raise_the_rate),
		scene_test(nobody_can_claim_the_key_of_another),
		scene_test(what_is_unknown_is_skipped_unless_critical),
		scene_test(the_lower_rate_and_longer_packet_hold),
		scene_test(suites_are_refused_with_no_fallback),
		scene_test(terms_that_overfill_a_datagram_are_refused),
		scene_test(both_ends_hear_of_another_version),
		scene_test(answers_are_rate_limited_unless_the_caller_is_pinned),
	};
	const struct CMUnitTest once[] = {
		scene_test(the_words_are_distinct_and_fit),
	};

	return scene_run(tests, SV_COUNT(tests), SCENE_V1, SCENE_PINNED) +
	       scene_run(once, SV_COUNT(once), SCENE_V1, SCENE_V1);
}
