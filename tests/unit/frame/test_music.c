/* Music from packer to playout, in simulated time. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/bytes.h"
#include "frame/encoder_pool.h"
#include "frame/music_codec.h"
#include "frame/packer.h"
#include "support/check.h"
#include "support/tones.h"
#include "support/voice_sim.h"

enum {
	LOOP = 128 * SV_MUSIC_FRAME_SAMPLES, /* whole waves of any multiple of 3.125 Hz */
	WINDOW = SV_SAMPLE_RATE / 10,
	FIXTURE_PACKETS = 80,
};

#define LEVEL 0.3
#define MUSIC                                                                                      \
	{                                                                                          \
		SV_CODEC_MUSIC, SV_MUSIC_BYTES_DEFAULT, 1                                          \
	}

static const struct sv_ladder ladder = { MUSIC, .version = SV_PAYLOAD_2 };
static float played[SV_SAMPLE_RATE * 2];

static void play_tones(double left_hz, double right_hz)
{
	for (size_t i = 0; i < SV_COUNT(played); i++)
		played[i] = (float)(LEVEL * sin(2 * M_PI * (i % 2 ? right_hz : left_hz) *
		                                (double)(i >> 1) / SV_SAMPLE_RATE));
}

static const struct sim_outcome *run(struct sim_scene scene)
{
	scene.format = ladder.format;
	scene.speech = played;
	scene.speech_samples = scene.is_canned ? LOOP : SV_SAMPLE_RATE;
	return sim_run(&scene);
}

static const struct sim_outcome *run_canned(struct sim_scene scene)
{
	play_tones(500, 1000);
	scene.is_canned = true;
	return run(scene);
}

static double level_db(const float *stereo, size_t side, double hz)
{
	float sound[WINDOW];

	for (size_t i = 0; i < WINDOW; i++)
		sound[i] = stereo[2 * i + side];
	return 20 * log10(tone_amplitude(sound, WINDOW, hz / SV_SAMPLE_RATE) / LEVEL + 1e-9);
}

static unsigned concealed_from(const struct sim_outcome *outcome, size_t second)
{
	unsigned total = 0;

	for (; second < SIM_SECONDS_MAX; second++)
		total += outcome->concealed[second];
	return total;
}

static void the_sides_are_flat_and_stay_apart(void **state)
{
	static const double pairs[][2] = { { 30, 18000 },    { 18000, 30 },   { 40, 100 },
		                           { 440, 550 },     { 3000, 3300 },  { 5000, 7000 },
		                           { 10000, 11000 }, { 15000, 16000 } };
	static float heard[SV_SAMPLE_RATE];
	const float *end = heard + SV_COUNT(heard) - (size_t)2 * WINDOW;

	(void)state;
	for (size_t i = 0; i < SV_COUNT(pairs); i++) {
		play_tones(pairs[i][0], pairs[i][1]);
		run((struct sim_scene){ .seconds = 0.5, .network.delay_ms = 2, .heard = heard });
		for (size_t side = 0; side < 2; side++) {
			assert_true(fabs(level_db(end, side, pairs[i][side])) < 1);
			assert_true(level_db(end, side, pairs[i][1 - side]) < -40);
		}
	}
}

static void even_the_first_loss_is_mended(void **state)
{
	const struct sim_outcome *outcome = run_canned((struct sim_scene){
		.seconds = 3, .spell = { 2.001, 2.003 }, .spell_network.loss = 1 });

	(void)state;
	assert_int_equal(outcome->stats.recovered, 1);
	assert_int_equal(outcome->stats.concealed, 0);
	assert_true(outcome->delay_ms[2] < 3.5);
}

static void jitter_and_loss_are_waited_out_at_one_packet_size(void **state)
{
	uint64_t clean = run_canned((struct sim_scene){ .seconds = 12 })->sizes_digest;
	const struct sim_outcome *outcome = run_canned(
		(struct sim_scene){ .seconds = 12,
	                            .seed = 1,
	                            .network = { .delay_ms = 5, .jitter_ms = 1, .loss = 0.01 } });

	(void)state;
	assert_in_range(concealed_from(outcome, 2), 0, 3);
	assert_true(outcome->delay_ms[11] < 15);
	assert_int_equal(outcome->sizes_digest, clean);

	outcome = run_canned(
		(struct sim_scene){ .seconds = 12,
	                            .seed = 1,
	                            .network = { .delay_ms = 5, .jitter_ms = 1, .loss = 0.05 } });
	assert_int_equal(outcome->stats.format.frame_bytes, 2 * SV_MUSIC_BYTES_DEFAULT / 3);
	assert_in_range(concealed_from(outcome, 4), 0, 4);
	assert_true(fabs(outcome->reported_loss - 0.05) < 0.025);
	assert_int_equal(outcome->sizes_digest, clean);
}

static void an_interruption_leaves_no_delay_behind(void **state)
{
	const struct sim_span span = { 2, 2.6 };
	const struct sim_scene scenes[] = {
		{ .seconds = 6, .stall = span },
		{ .seconds = 6, .sender_stopped = span },
		{ .seconds = 6, .sender_frozen = span },
		{ .seconds = 6, .receiver_stopped = span },
		{ .seconds = 6, .spell = span, .spell_network.delay_ms = 80 },
	};

	(void)state;
	for (size_t i = 0; i < SV_COUNT(scenes); i++) {
		const struct sim_outcome *outcome = run_canned(scenes[i]);

		assert_int_equal(concealed_from(outcome, 3), 0);
		assert_true(outcome->delay_ms[5] < 4.5);
	}
}

static void a_narrow_link_is_fitted(void **state)
{
	static const struct {
		double kbit_per_s, queue_ms, jitter_ms;
		unsigned rung;
	} links[] = {
		{ 920, 1000, 1, 1 }, { 500, 30, 0, 2 }, { 300, 1000, 1, 3 }, { 128, 1000, 0, 5 }
	};

	(void)state;
	for (size_t i = 0; i < SV_COUNT(links); i++) {
		const struct sim_outcome *outcome = run_canned((struct sim_scene){
			.seconds = 8,
			.network = { 5, links[i].jitter_ms, .kbit_per_s = links[i].kbit_per_s,
		                     .queue_ms = links[i].queue_ms } });

		assert_int_equal(outcome->rung[7], links[i].rung);
		assert_int_equal(concealed_from(outcome, 5), 0);
		assert_true(outcome->delay_ms[7] < 35);
	}
}

/* Adds a payload's own block to `stereo`, and checks the rest against the payloads before it. */
static size_t read_payload(struct sv_music_decoder *decoder, const struct sv_payload *payload,
                           size_t earlier, float *stereo)
{
	static const size_t repeats[SV_SCHEME_COUNT] = { [2] = 1, [7] = 2 };
	size_t frames = (payload->bytes[0] >> 3 & 7U) + 1, copies = repeats[payload->bytes[0] & 7];
	size_t bytes = frames * ((payload->len - 1) / frames / (1 + copies));
	float sides[SV_CHANNELS_MAX][SV_MUSIC_BLOCK_MAX];
	struct sv_layout layout;

	assert_int_equal(payload->bytes[0] >> 6, 3);
	assert_true(sv_layout_read(&layout, &ladder.format, SV_PAYLOAD_2, payload->bytes,
	                           payload->len));
	assert_int_equal(sv_music_block_bytes(&layout), bytes);
	for (size_t back = 1; back <= copies; back++) {
		const uint8_t *repeat = payload->bytes + 1 + back * bytes;
		const struct sv_payload *before = back <= earlier ? payload - back : NULL;

		if (before && before->len == payload->len && before->bytes[0] == payload->bytes[0])
			assert_memory_equal(repeat, before->bytes + 1, bytes);
		else
			assert_int_equal(repeat[0], 0);
	}
	sv_music_decode(decoder, payload->bytes + 1, bytes, layout.frames, sides);
	for (size_t i = 0; i < frames * SV_MUSIC_FRAME_SAMPLES * 2; i++)
		stereo[i] = sides[i % 2][i / 2];
	return frames;
}

static void expect_the_tones(const struct sv_payload *payloads)
{
	static float heard[SV_SAMPLE_RATE * 2];
	struct sv_music_decoder *decoder = sv_music_decoder_new();
	size_t frames = 0;

	for (size_t i = 0; i < FIXTURE_PACKETS; i++) {
		assert_int_equal(payloads[i].counter, frames);
		frames += read_payload(decoder, &payloads[i], i,
		                       heard + frames * SV_MUSIC_FRAME_SAMPLES * 2);
	}
	assert_int_equal(frames, 8 * (1 + 1 + 2 + 2 + 4 + 4 + 8 + 8 + 8 + 1));
	for (size_t at = 0; at + WINDOW <= frames * SV_MUSIC_FRAME_SAMPLES; at += WINDOW) {
		assert_true(fabs(level_db(heard + 2 * at, 0, 500)) < 2);
		assert_true(fabs(level_db(heard + 2 * at, 1, 1000)) < 2);
	}
	sv_music_decoder_free(decoder);
}

static void the_first_release_still_plays(void **state)
{
	static struct sv_payload payloads[FIXTURE_PACKETS];
	char path[4096];
	uint8_t prefix[6];

	(void)state;
	snprintf(path, sizeof path, "%s/tests/fixtures/payload-v2/music", getenv("SVOICE_SOURCE"));

	FILE *file = fopen(path, "rb");

	assert_non_null(file);
	for (struct sv_payload *payload = payloads; payload < payloads + FIXTURE_PACKETS;
	     payload++) {
		assert_int_equal(fread(prefix, sizeof prefix, 1, file), 1);
		payload->counter = sv_load_be32(prefix);
		payload->len = SV_MIN(sv_load_be16(prefix + 4), SV_PAYLOAD_MAX);
		assert_int_equal(fread(payload->bytes, payload->len, 1, file), 1);
	}
	fclose(file);
	expect_the_tones(payloads);
}

/* The second peer asks for two repeats, and then for each rung in turn. */
static void a_peer_on_another_rung_does_not_disturb_the_first(void **state)
{
	static const unsigned rungs[] = { 0, 0, 1, 2, 3, 4, 5, 6, 7, 0 };
	static struct sv_payload payloads[FIXTURE_PACKETS], unused;
	static struct sv_packer packers[2];
	struct sv_error err;
	struct sv_encoder_pool *pool = sv_encoder_pool_new(&ladder.format, 2, &err);
	struct sv_encoder *alone = sv_encoder_new(&ladder.format, &err);
	struct sv_encoder_use uses[2] = { 0 }, *both[] = { uses, uses + 1 };
	uint8_t block[SV_MUSIC_BYTES_DEFAULT];

	(void)state;
	play_tones(500, 1000);
	sv_packer_init(&packers[0], &ladder);
	sv_packer_init(&packers[1], &ladder);
	for (size_t sent = 0, at = 0; sent < FIXTURE_PACKETS; at += 2UL * SV_MUSIC_FRAME_SAMPLES) {
		struct sv_report report = { sent / 8 % 2 ? SV_SCHEME_TWO_COPIES : SV_SCHEME_PLAIN,
			                    .rung = rungs[sent / 8] };

		sv_packer_hear_report(&packers[1], sv_report_pack(report, SV_PAYLOAD_2));
		for (size_t i = 0; i < 2; i++)
			uses[i].coding = sv_packer_next_coding(&packers[i]);
		assert_int_equal(sv_encoder_pool_run(pool, played + at, both, 2), sent < 8 ? 1 : 2);
		sv_encode(alone, played + at, block);
		assert_memory_equal(uses[0].frame, block, sizeof block);
		assert_true(sv_packer_put(&packers[0], uses[0].frame, &unused));
		sent += sv_packer_put(&packers[1], uses[1].frame, &payloads[sent]);
	}
	expect_the_tones(payloads);
	sv_encoder_free(alone);
	sv_encoder_pool_free(pool);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_sides_are_flat_and_stay_apart),
		cmocka_unit_test(even_the_first_loss_is_mended),
		cmocka_unit_test(jitter_and_loss_are_waited_out_at_one_packet_size),
		cmocka_unit_test(an_interruption_leaves_no_delay_behind),
		cmocka_unit_test(a_narrow_link_is_fitted),
		cmocka_unit_test(a_peer_on_another_rung_does_not_disturb_the_first),
		cmocka_unit_test(the_first_release_still_plays),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
