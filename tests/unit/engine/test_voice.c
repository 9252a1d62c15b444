/* The audio threads in real time, without devices. A busy machine only makes these slower. */
#include "support/check.h"

#include <math.h>
#include <sodium.h>

#include "channel/sender_link.h"
#include "engine/voice.h"

#define PATIENCE (20 * SV_SECOND)

struct peer {
	struct sv_voice_stream *stream;
	atomic_uint packets;
};

/* What the capture thread has seen since `margin` was set. */
struct watch {
	_Atomic sv_time margin;
	atomic_uint timed, early, loud_frames, silent_frames;
	atomic_uint steps, nonzero_samples;
	float last;
};

static int count_packet(void *context, const struct sv_datagram *datagram)
{
	(void)datagram;
	((struct peer *)context)->packets++;
	return 0;
}

static bool add(struct sv_voice *voice, struct peer *peer)
{
	static const uint8_t chain[SV_SECRET_BYTES];
	static const union sv_frame_public no_key;
	struct sv_terms terms = { .format = SV_VOICE_FORMAT_DEFAULT, .suite = SV_SUITE_DEFAULT };
	struct sv_voice_stream_config config = {
		terms.format, SV_PAYLOAD_2,
		sv_sender_new(&terms, 1, chain, &no_key,
		              &(struct sv_route){ .challenge = SV_INBAND_NONE }),
		count_packet, peer
	};
	struct sv_error err;

	assert_non_null(config.sender);
	sv_sender_free(config.sender); /* the channel's hold */
	peer->packets = 0;
	peer->stream = sv_voice_add(voice, &config, &err);
	return peer->stream != NULL;
}

static void await(const atomic_uint *count, unsigned more)
{
	sv_time deadline = sv_now() + PATIENCE;

	for (unsigned wanted = *count + more; *count < wanted; sv_sleep_until(sv_now() + SV_MS))
		assert_true(sv_now() < deadline);
}

static void speak(void *context, float *samples, size_t count, unsigned channels, sv_time at)
{
	(void)context;
	(void)at;
	for (size_t i = 0; i < count * channels; i++)
		samples[i] = 0.25F * cosf(2 * (float)M_PI * (float)i / 270);
}

static void tap(void *context, const float *samples, size_t count, unsigned channels, sv_time at)
{
	struct watch *watch = context;
	bool is_above = false, is_below = false;

	(void)at;
	for (size_t i = 0; i < count * channels; watch->last = samples[i++]) {
		is_above |= samples[i] > 0;
		is_below |= samples[i] < 0;
		watch->steps += fabsf(samples[i] - watch->last) > 0.02F;
		watch->nonzero_samples += samples[i] != 0;
	}
	++*(is_above && is_below ? &watch->loud_frames : &watch->silent_frames);
}

static void time_packet(void *context, const struct sv_sent_times *times)
{
	struct watch *watch = context;

	watch->early += times->sent_at - times->captured_at < watch->margin;
	watch->timed++;
}

static struct sv_voice *start(struct watch *watch)
{
	struct sv_voice_config config = {
		SV_DEVICE_NONE,
		SV_DEVICE_NONE,
		.hooks = { .source.read = speak,
		           .sent = { watch, tap },
		           .timing = { watch, .sent = time_packet } },
	};
	struct sv_error err;
	struct sv_voice *voice = sv_voice_open(&config, &err);

	assert_non_null(voice);
	assert_true(sv_voice_start(voice, &SV_VOICE_FORMAT_DEFAULT, &err));
	return voice;
}

/* Silence is encoded sooner than speech, and must not leave sooner. */
static void no_packet_leaves_before_the_margin_is_over(void **state)
{
	(void)state;
	struct watch watch = { 0 };
	struct sv_voice *voice = start(&watch);
	struct peer peer;

	sv_voice_mute(voice, true);
	assert_true(add(voice, &peer));
	await(&watch.timed, 2);

	sv_time margin = sv_voice_status(voice).margin;

	await(&watch.timed, 2); /* it may just have grown, and does not shrink */
	watch.margin = margin;
	await(&watch.timed, 30);
	sv_voice_close(voice);
	assert_true(margin > 0);
	assert_int_equal(watch.early, 0);
}

static void mute_holds_from_the_next_frame_and_packets_go_on(void **state)
{
	(void)state;
	struct watch watch = { 0 };
	struct sv_voice *voice = start(&watch);
	struct peer peer;

	assert_true(add(voice, &peer));
	await(&watch.loud_frames, 2);
	sv_voice_mute(voice, true);

	unsigned loud_frames = watch.loud_frames;

	await(&watch.silent_frames, 1);

	unsigned nonzero_samples = watch.nonzero_samples;

	await(&peer.packets, 5);
	sv_voice_close(voice);
	assert_in_range(watch.loud_frames, loud_frames, loud_frames + 1);
	assert_int_equal(watch.nonzero_samples, nonzero_samples);
}

static void muting_and_unmuting_do_not_click(void **state)
{
	(void)state;
	struct watch watch = { .last = 0.25F };
	struct sv_voice *voice = start(&watch);

	await(&watch.loud_frames, 1);
	sv_voice_mute(voice, true);
	await(&watch.silent_frames, 2);
	sv_voice_mute(voice, false);
	await(&watch.loud_frames, 2);
	sv_voice_close(voice);
	assert_int_equal(watch.steps, 0);
}

static void peers_come_and_go_while_the_threads_run(void **state)
{
	(void)state;
	struct watch watch = { 0 };
	struct sv_voice *voice = start(&watch);
	struct peer peers[SV_VOICE_PEERS_MAX + 1];
	struct peer *spare = &peers[SV_VOICE_PEERS_MAX];

	for (size_t i = 0; i < SV_VOICE_PEERS_MAX; i++)
		assert_true(add(voice, &peers[i]));
	assert_false(add(voice, spare));
	for (size_t turn = 0; turn < 20; turn++) {
		struct peer *leaver = &peers[turn % SV_COUNT(peers)];

		sv_voice_remove(leaver->stream);

		unsigned packets = leaver->packets;

		assert_true(add(voice, spare));
		sv_voice_release(voice, leaver->stream);
		await(&spare->packets, 2);
		assert_in_range(leaver->packets, packets, packets + 1);
		assert_true(sv_voice_stream_status(voice, spare->stream, 0).packets > 0);
		spare = leaver;
	}
	sv_voice_finish(voice);
	sv_voice_close(voice);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(no_packet_leaves_before_the_margin_is_over),
		cmocka_unit_test(mute_holds_from_the_next_frame_and_packets_go_on),
		cmocka_unit_test(muting_and_unmuting_do_not_click),
		cmocka_unit_test(peers_come_and_go_while_the_threads_run),
	};

	return sodium_init() < 0 || cmocka_run_group_tests(tests, NULL, NULL);
}
