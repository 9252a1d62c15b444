/* What several peers share: the encoders and the mixer. */
#include "support/check.h"

#include <math.h>
#include <string.h>

#include "base/prng.h"
#include "frame/encoder_pool.h"
#include "frame/mixer.h"
#include "support/tones.h"
#include "support/voice_sim.h"

enum {
	PEERS = 7,
	FRAMES = 40,
	LENGTH = FRAMES * SV_FRAME_SAMPLES,
};

static const struct sv_coding codings[] = {
	{ SV_CODEC_OPUS, 89, .frames = 1 }, { SV_CODEC_OPUS, 44, .frames = 1 },
	{ SV_CODEC_OPUS, 30, .frames = 1 }, { SV_CODEC_OPUS, 17, .frames = 1 },
	{ SV_CODEC_MELP, 7, .frames = 1 },
};

static float speech[LENGTH], mix[LENGTH];
static struct sv_mixer_input inputs[PEERS];

/* The first peer keeps to the first coding, the second leaves it halfway, and the rest take any. */
static void a_peer_gets_what_an_encoder_of_its_own_would_give(void **state)
{
	(void)state;
	struct sv_error err;
	struct sv_encoder_pool *pool = sv_encoder_pool_new(&SV_VOICE_FORMAT_DEFAULT, PEERS, &err);
	struct sv_encoder *own[] = { sv_encoder_new(&SV_VOICE_FORMAT_DEFAULT, &err),
		                     sv_encoder_new(&SV_VOICE_FORMAT_DEFAULT, &err) };
	struct sv_encoder_use uses[PEERS] = { 0 }, *list[PEERS];
	struct sv_prng prng = { 1 };

	sim_make_speech(speech, LENGTH);
	for (size_t frame = 0; frame < FRAMES; frame++) {
		const float *sound = speech + frame * SV_FRAME_SAMPLES;
		unsigned in_use = 0;

		for (size_t i = 0; i < PEERS; i++) {
			size_t choice = i < 2 || frame <= FRAMES / 2
			                        ? i == 1 && frame >= FRAMES / 2
			                        : sv_prng_below(&prng, SV_COUNT(codings));

			uses[i].coding = codings[choice];
			list[PEERS - 1 - i] = &uses[i];
			in_use |= 1U << choice;
		}
		assert_int_equal(sv_encoder_pool_run(pool, sound, list, PEERS),
		                 __builtin_popcount(in_use));
		for (size_t i = 0; i < SV_COUNT(own); i++) {
			uint8_t expected[SV_FRAME_BYTES_MAX];

			sv_encode_as(own[i], &uses[i].coding, sound, expected);
			assert_memory_equal(uses[i].frame, expected, uses[i].coding.bytes);
		}
	}
	sv_encoder_pool_free(pool);
	sv_encoder_free(own[0]);
	sv_encoder_free(own[1]);
}

/* Mixes the same low tone from each, in blocks of any length. They leave three quarters through. */
static void mix_tones(size_t peers, double amplitude)
{
	struct sv_limiter limiter = { 0 };
	struct sv_prng prng = { 2 };

	tone_make(speech, LENGTH, 200.0 / SV_SAMPLE_RATE, amplitude);
	memset(inputs, 0, sizeof inputs);
	memset(mix, 0, sizeof mix);
	for (size_t at = 60, count; at < LENGTH - SV_BLOCK_MAX; at += count) {
		count = 108 + sv_prng_below(&prng, SV_FRAME_SAMPLES);
		for (size_t i = 0; i < peers; i++) {
			inputs[i].wanted_gain = at < 3 * LENGTH / 4;
			inputs[i].queued = count;
			memcpy(inputs[i].sound, speech + at, count * sizeof *speech);
			sv_mixer_add(&inputs[i], mix + at, count, 1);
		}
		sv_limiter_run(&limiter, mix + at, count, 1);
	}
}

static void one_peer_comes_through_unchanged_and_with_no_click_at_either_end(void **state)
{
	(void)state;
	mix_tones(1, 0.9);
	assert_memory_equal(mix + 400, speech + 400, LENGTH / 2 * sizeof *mix);
	assert_true(sound_roughness(mix, LENGTH) < 0.005);
	assert_true(sound_rms(mix + 7 * LENGTH / 8, LENGTH / 8) == 0);
}

static void seven_loud_peers_neither_clip_nor_distort(void **state)
{
	(void)state;
	const float *steady = mix + LENGTH / 4;
	const size_t count = 4800;

	mix_tones(PEERS, 0.9);
	for (size_t i = 0; i < LENGTH; i++)
		assert_true(fabsf(mix[i]) <= 1);
	assert_true(tone_amplitude(steady, count, 200.0 / SV_SAMPLE_RATE) > 0.95);
	assert_true(tone_amplitude(steady, count, 600.0 / SV_SAMPLE_RATE) < 0.01);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_peer_gets_what_an_encoder_of_its_own_would_give),
		cmocka_unit_test(one_peer_comes_through_unchanged_and_with_no_click_at_either_end),
		cmocka_unit_test(seven_loud_peers_neither_clip_nor_distort),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
