/* From dialling to the answer, or to the reason why there was none. */
#include "channel/agreement.h"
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
	assert_memory_equal(&caller->peer, &listener->identity->public_key, sizeof caller->peer);
	assert_memory_equal(&listener->peer, &caller->identity->public_key, sizeof caller->peer);
	assert_int_equal(world->now - 1000 * SV_SECOND, 4 * world->delay);
	assert_true(world->last_sent[SV_TYPE_MESSAGE1].len >=
	            world->last_sent[SV_TYPE_MESSAGE2].len);
}

static void set_up_survives_loss_duplicates_and_reordering(UNUSED_STATE)
{
	for (uint64_t seed = 0; seed < 200; seed++) {
		struct sv_terms terms = with_suite(seed % 4 ? SV_SUITE_AES_256_GCM : SV_SUITE_NTRU);

		scene_begin(seed, &terms, NULL);
		world->loss = world->duplication = 0.3;
		world->jitter = 150 * SV_MS;
		scene_connect();
		assert_true(caller->heard || !world_await(caller, SV_EVENT_ENDED, SV_SECOND / 2));
		assert_true(caller->heard > 0);
		assert_int_equal(listener->seen[SV_EVENT_RINGING], 1);
	}
}

static void nothing_flows_before_the_answer(UNUSED_STATE)
{
	listener->answers = false;
	world_dial(caller, listener);
	world_run(world, 50 * SV_SECOND);
	assert_int_equal(caller->seen[SV_EVENT_RINGING], 1);
	assert_int_equal(caller->seen[SV_EVENT_ANSWERED] + listener->seen[SV_EVENT_ANSWERED], 0);
	sv_channel_answer(caller->channel);
	assert_false(world_await(caller, SV_EVENT_ANSWERED, SV_SECOND));
	sv_channel_answer(listener->channel);
	assert_true(world_await(caller, SV_EVENT_ANSWERED, SV_SECOND));
}

static void an_early_answer_does_not_carry_over(UNUSED_STATE)
{
	listener->answers = false;
	sv_channel_answer(listener->channel);
	world_dial(caller, listener);
	assert_false(world_await(listener, SV_EVENT_ANSWERED, SV_SECOND));
}

static void ringing_ends_after_a_minute(UNUSED_STATE)
{
	listener->answers = false;
	world_dial(caller, listener);
	assert_false(world_await(caller, SV_EVENT_ENDED, 59 * SV_SECOND));
	assert_ends(caller, SV_END_NO_ANSWER, 2 * SV_SECOND);
	assert_ends(listener, SV_END_NO_ANSWER, 0);
}

static void a_lost_rejection_is_repeated(UNUSED_STATE)
{
	listener->answers = false;
	world_dial(caller, listener);
	world_run(world, SV_SECOND);
	world->loss = 1;
	sv_channel_hang_up(listener->channel);
	assert_ends(listener, SV_END_HUNG_UP, 0);
	world->loss = 0;
	assert_ends(caller, SV_END_REJECTED, SV_SECOND);
}

static void a_caller_may_give_up_at_any_point(UNUSED_STATE)
{
	for (sv_time wait = 0; wait < 100 * SV_MS; wait += 7 * SV_MS) {
		scene_begin(2, NULL, NULL);
		world_dial(caller, listener);
		world_run(world, wait);
		sv_channel_hang_up(caller->channel);
		world_run(world, SV_SECOND);
		assert_ends(caller, SV_END_HUNG_UP, 0);
		assert_int_equal(listener->seen[SV_EVENT_ENDED], listener->seen[SV_EVENT_RINGING]);
	}
}

static void a_caller_waits_for_a_late_listener_but_not_for_ever(UNUSED_STATE)
{
	listener->dead = true;
	world_dial(caller, listener);
	assert_ends(caller, SV_END_UNREACHABLE, 30 * SV_SECOND);
	assert_in_range(world->sent[SV_TYPE_MESSAGE1], 30, 50);
	world_dial(caller, listener);
	world_run(world, 20 * SV_SECOND);
	listener->dead = false;
	assert_true(world_await(caller, SV_EVENT_ANSWERED, 2 * SV_SECOND));
}

static void the_first_candidate_to_reply_is_kept(UNUSED_STATE)
{
	struct party *second = world_add(world, true, NULL);
	struct sv_path paths[] = { { .remote = world_address(77) },
		                   { .remote = listener->address },
		                   { .remote = second->address } };

	sv_channel_dial(caller->channel, paths, SV_COUNT(paths), SV_NEVER, world->now);
	world_run(world, 20 * SV_SECOND);
	assert_true(caller->in_call && listener->in_call);
	assert_int_equal(second->seen[SV_EVENT_RINGING] + second->seen[SV_EVENT_TURNED_AWAY], 0);
}

static bool drop_from_listener(struct world *in, struct flight *flight)
{
	(void)in;
	return !sv_address_equal(&flight->from, &listener->address);
}

static void a_listener_notices_that_its_replies_are_lost(UNUSED_STATE)
{
	world->tap = drop_from_listener;
	world_dial(caller, listener);
	assert_true(world_await(listener, SV_EVENT_TURNED_AWAY, 10 * SV_SECOND));
	assert_int_equal(listener->last[SV_EVENT_TURNED_AWAY].reason, SV_END_UNREACHABLE);
	assert_int_equal(world->sent[SV_TYPE_MESSAGE2], world->sent[SV_TYPE_MESSAGE1]);
}

static void a_caller_never_redials_after_message_3(UNUSED_STATE)
{
	world_dial(caller, listener);
	world_run(world, world->delay);
	world->tap = drop_from_listener;
	assert_ends(caller, SV_END_TIMED_OUT, 11 * SV_SECOND);
	assert_int_equal(world->sent[SV_TYPE_MESSAGE1], 1);
	assert_ends(listener, SV_END_NOT_HEARD, SV_SECOND);
}

static void a_changed_key_is_refused_before_ours_is_shown(UNUSED_STATE)
{
	struct sv_fingerprint saved = sv_fingerprint_of(caller->identity->public_key.call);
	struct sv_fingerprint shown = sv_fingerprint_of(listener->identity->public_key.call);

	sv_channel_expect(caller->channel, &saved);
	world_dial(caller, listener);
	assert_ends(caller, SV_END_WRONG_KEY, SV_SECOND);
	assert_true(sv_fingerprint_equal(&caller->last[SV_EVENT_ENDED].fingerprint, &shown));
	assert_int_equal(world->sent[SV_TYPE_MESSAGE3], 0);
	sv_channel_expect(caller->channel, &shown);
	scene_connect();
}

static void a_listener_that_expects_one_key_turns_others_away(UNUSED_STATE)
{
	sv_channel_expect(listener->channel, &(struct sv_fingerprint){ { 1 } });
	world_dial(caller, listener);
	assert_ends(caller, SV_END_REJECTED, SV_SECOND);
	assert_int_equal(listener->last[SV_EVENT_TURNED_AWAY].reason, SV_END_WRONG_KEY);
	assert_int_equal(listener->seen[SV_EVENT_RINGING] + caller->seen[SV_EVENT_RINGING], 0);
	sv_channel_expect(listener->channel, NULL);
	scene_connect();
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
		puppet.opening[31] ^= flaw;
		puppet_answer(&puppet, &terms);
		puppet_free(&puppet);
		assert_int_equal(caller->seen[SV_EVENT_ANSWERED], !flaw);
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
	uint8_t fields[SV_DATAGRAM_MAX];
	uint8_t *end =
		sv_public_key_put(sv_terms_put(fields, &terms), &caller->identity->public_key);
	struct puppet puppet;

	puppet_call(&puppet, listener, NULL, fields, (size_t)(end - fields));
	puppet_free(&puppet);
	assert_int_equal(listener->seen[SV_EVENT_RINGING], 0);

	puppet_listen(&puppet, caller);
	puppet.identity->public_key = listener->identity->public_key;
	puppet_ring(&puppet);
	puppet_free(&puppet);
	assert_ends(caller, SV_END_PROTOCOL, 0);
}

static void what_is_unknown_is_skipped_unless_critical(UNUSED_STATE)
{
	struct sv_terms terms = with_suite(SV_SUITE_AES_256_GCM);
	struct puppet puppet;

	puppet_call(&puppet, listener, &terms, NULL, 0);
	puppet_send_control(&puppet, (uint8_t[]){ 99, 0, 0x70, 0, 1, 5 }, 6);
	assert_true(listener->in_call);
	puppet_send_control(&puppet, (uint8_t[]){ 99, 1, 0xf0, 0, 1, 5 }, 6);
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
		world_dial(caller, listener);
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
	world_dial(caller, listener);
	assert_ends(caller, SV_END_REFUSED_TERMS, SV_SECOND);
	ntru.format = slow.format;
	assert_false(sv_terms_check(&ntru, &err));
}

static bool pretend_version_2(struct world *in, struct flight *flight)
{
	(void)in;
	flight->bytes[4] = 2;
	return true;
}

static void both_ends_hear_of_another_version(UNUSED_STATE)
{
	world->tap = pretend_version_2;
	world_dial(caller, listener);
	assert_ends(caller, SV_END_OTHER_VERSION, 2 * SV_SECOND);
	assert_int_equal(caller->last[SV_EVENT_ENDED].version, 2);
	assert_int_equal(listener->seen[SV_EVENT_TURNED_AWAY], 1);
	assert_int_equal(listener->last[SV_EVENT_TURNED_AWAY].version, 2);
}

static void a_second_caller_is_told_that_the_line_is_busy(UNUSED_STATE)
{
	struct party *second = world_add(world, false, NULL);

	scene_connect();
	world_dial(second, listener);
	assert_ends(second, SV_END_BUSY, SV_SECOND / 2);
	assert_int_equal(listener->last[SV_EVENT_TURNED_AWAY].reason, SV_END_BUSY);
	assert_true(caller->in_call && listener->in_call);
}

static void a_dead_call_gives_way_to_a_new_one(UNUSED_STATE)
{
	for (int same_key = 0; same_key < 2; same_key++) {
		scene_begin(7, NULL, NULL);
		struct party *second = world_add(world, false, NULL);

		if (same_key)
			*second->identity = *caller->identity;
		scene_connect();
		world_run(world, SV_SECOND);
		caller->dead = true;
		world_dial(second, listener);
		assert_true(
			world_await(second, SV_EVENT_ANSWERED, (same_key ? 700 : 2500) * SV_MS));
		assert_int_equal(listener->last[SV_EVENT_ENDED].reason, SV_END_REPLACED);
	}
}

static void answers_are_rate_limited(UNUSED_STATE)
{
	sv_time start = world->now;

	world->delay = SV_MS;
	for (int call = 0; call < 60; call++) {
		scene_connect();
		sv_channel_hang_up(caller->channel);
		assert_ends(caller, SV_END_HUNG_UP, SV_SECOND);
	}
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
		scene_test(set_up_survives_loss_duplicates_and_reordering),
		scene_test(nothing_flows_before_the_answer),
		scene_test(an_early_answer_does_not_carry_over),
		scene_test(ringing_ends_after_a_minute),
		scene_test(a_lost_rejection_is_repeated),
		scene_test(a_caller_may_give_up_at_any_point),
		scene_test(a_caller_waits_for_a_late_listener_but_not_for_ever),
		scene_test(the_first_candidate_to_reply_is_kept),
		scene_test(a_listener_notices_that_its_replies_are_lost),
		scene_test(a_caller_never_redials_after_message_3),
		scene_test(a_changed_key_is_refused_before_ours_is_shown),
		scene_test(a_listener_that_expects_one_key_turns_others_away),
		scene_test(a_relay_with_its_own_keys_yields_different_words),
		scene_test(a_wrong_opening_is_refused),
		scene_test(an_answer_cannot_change_the_suite_or_raise_the_rate),
		scene_test(nobody_can_claim_the_key_of_another),
		scene_test(what_is_unknown_is_skipped_unless_critical),
		scene_test(the_lower_rate_and_longer_packet_hold),
		scene_test(suites_are_refused_with_no_fallback),
		scene_test(terms_that_overfill_a_datagram_are_refused),
		scene_test(both_ends_hear_of_another_version),
		scene_test(a_second_caller_is_told_that_the_line_is_busy),
		scene_test(a_dead_call_gives_way_to_a_new_one),
		scene_test(answers_are_rate_limited),
		scene_test(the_words_are_distinct_and_fit),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
