/* The MELP coder from outside: speech, hostile sound, hostile bits and loss. */
#include "support/check.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "base/prng.h"
#include "frame/melp/levels.h"
#include "support/vocoder.h"

enum {
	FRAME = SV_MELP_SAMPLES,
};

static const struct vowel plain_vowel = { 125, { 600, 1200, 2500 }, -22 };
static float said[CLIP], heard[CLIP];
static uint8_t frames[CLIP_FRAMES][SV_MELP_BYTES];

static double settled_decibels(const float clip[static CLIP])
{
	return clip_decibels(clip + SETTLED, CLIP - SETTLED);
}

static double loudest_frame(const float clip[static CLIP])
{
	double loudest = -INFINITY;

	for (int start = 0; start < CLIP; start += FRAME)
		loudest = fmax(loudest, clip_decibels(clip + start, FRAME));
	return loudest;
}

static void assert_no_burst(void)
{
	clip_round_trip(heard, said);
	assert_true(loudest_frame(heard) < loudest_frame(said) + 4);
}

static void vowels_keep_their_level_and_formants(void **state)
{
	static const struct vowel vowels[] = {
		{ 85, { 730, 1090, 2440 }, -20 },  { 110, { 270, 2290, 3010 }, -30 },
		{ 140, { 530, 1840, 2480 }, -50 }, { 210, { 850, 1220, 2810 }, -14 },
		{ 260, { 370, 950, 2670 }, -26 },
	};

	(void)state;
	for (size_t v = 0; v < SV_COUNT(vowels); v++) {
		clip_vowel(said, &vowels[v]);
		clip_round_trip(heard, said);
		assert_float_equal(settled_decibels(heard), vowels[v].decibels, 2.5);
		for (int i = 0; i < 3; i++) {
			double low = vowels[v].formants_hz[i] - 200, high = low + 400;

			assert_float_equal(clip_band_decibels(heard, low, high),
			                   clip_band_decibels(said, low, high), 5);
		}
	}
}

static void every_pitch_is_found_without_doubling(void **state)
{
	(void)state;
	for (int step = 0; step <= 28; step++) {
		struct vowel vowel = plain_vowel;

		vowel.pitch_hz = 52 * pow(7.5, step / 28.0);
		clip_vowel(said, &vowel);
		clip_encode(frames, said);
		for (int i = SETTLED / FRAME; i < CLIP_FRAMES; i++) {
			struct sv_melp_fields fields;

			assert_true(sv_melp_unpack(&fields, frames[i]));
			assert_true(fields.voiced && !fields.aperiodic);
			assert_float_equal(sv_melp_pitch_at(fields.pitch) * vowel.pitch_hz /
			                           SV_MELP_RATE,
			                   1, 0.02);
		}
	}
}

static void a_vowel_comes_back_periodic(void **state)
{
	(void)state;
	clip_vowel(said, &plain_vowel);
	clip_round_trip(heard, said);
	assert_true(clip_correlation(heard, SV_MELP_RATE / 125) > 0.9);
}

static void noise_comes_back_as_noise(void **state)
{
	(void)state;
	for (int decibels = -60; decibels <= -12; decibels += 16) {
		clip_noise(said, decibels, (uint64_t)-decibels);
		assert_no_burst();
		assert_float_equal(settled_decibels(heard), decibels, 2);
		for (int low = 400; low < 3400; low += 1000)
			assert_float_equal(clip_band_decibels(heard, low, low + 1000),
			                   clip_band_decibels(said, low, low + 1000), 2);
		for (int lag = SV_MELP_PITCH_MIN; lag <= SV_MELP_PITCH_MAX; lag++)
			assert_true(clip_correlation(heard, lag) < 0.1);
	}
}

static void hiss_above_a_vowel_unvoices_only_the_high_bands(void **state)
{
	struct sv_melp_fields fields;
	int voiced_top = 0;

	(void)state;
	clip_vowel(said, &plain_vowel);
	clip_noise(heard, -42, 1);
	for (int n = 1; n < CLIP; n++)
		said[n] += heard[n] - heard[n - 1];
	clip_encode(frames, said);
	for (int i = SETTLED / FRAME; i < CLIP_FRAMES; i++) {
		assert_true(sv_melp_unpack(&fields, frames[i]));
		assert_true(fields.voiced && fields.bands >> 3);
		voiced_top += fields.bands & 1;
	}
	assert_true(voiced_top < 3);
}

static double centre_of_energy(const float clip[static CLIP])
{
	double moment = 0, energy = 0;

	for (int n = 0; n < CLIP; n++) {
		moment += (double)n * clip[n] * clip[n];
		energy += clip[n] * clip[n];
	}
	return moment / energy;
}

static void the_delay_is_as_stated(void **state)
{
	enum {
		TRIALS = 12,
		SYLLABLE = 900
	};
	double delay = 0;

	(void)state;
	for (int trial = 0; trial < TRIALS; trial++) {
		int start = SETTLED + trial * FRAME / TRIALS;

		clip_vowel(said, &plain_vowel);
		for (int n = 0; n < CLIP; n++)
			said[n] *= (float)sin(M_PI * SV_CLAMP(n - start, 0, SYLLABLE) / SYLLABLE);
		clip_round_trip(heard, said);
		delay += (centre_of_energy(heard) - centre_of_energy(said)) / TRIALS;
	}
	assert_float_equal(delay, SV_MELP_DELAY, 16);
}

static void silence_and_nan_are_silent(void **state)
{
	static const float values[] = { 0, NAN, FLT_MIN / 4 };

	(void)state;
	for (size_t i = 0; i < SV_COUNT(values); i++) {
		for (int n = 0; n < CLIP; n++)
			said[n] = values[i];
		clip_round_trip(heard, said);
		assert_true(loudest_frame(heard) < -190);
	}
}

static void a_constant_dies_away(void **state)
{
	static const float values[] = { 0.01f, -1, FLT_MAX, -INFINITY };

	(void)state;
	for (size_t i = 0; i < SV_COUNT(values); i++) {
		for (int n = 0; n < CLIP; n++)
			said[n] = values[i];
		assert_no_burst();
		assert_true(settled_decibels(heard) < -90);
	}
}

static void tones_and_square_waves_make_no_burst(void **state)
{
	(void)state;
	for (int step = 0; step <= 40; step++) {
		double hertz = 20 * pow(200, step / 40.0);

		for (int n = 0; n < CLIP; n++)
			said[n] = 0.1f * (float)cos(2 * M_PI * hertz * n / SV_MELP_RATE);
		assert_no_burst();
		if (hertz > 150 && hertz < 3500)
			assert_float_equal(settled_decibels(heard), settled_decibels(said), 4);
		for (int n = 0; n < CLIP; n++)
			said[n] = copysignf(step % 2 ? 1 : 0.1f, said[n]);
		assert_no_burst();
	}
}

static void clipped_speech_keeps_its_pitch(void **state)
{
	(void)state;
	clip_vowel(said, &(struct vowel){ 125, { 600, 1200, 2500 }, 20 });
	clip_round_trip(heard, said);
	assert_float_equal(settled_decibels(heard), -3, 3);
	assert_true(clip_correlation(heard, SV_MELP_RATE / 125) > 0.8);
}

static void sudden_changes_make_no_burst(void **state)
{
	struct sv_prng prng = { 3 };

	(void)state;
	for (int trial = 0; trial < 20; trial++) {
		clip_vowel(said, &plain_vowel);
		clip_noise(heard, -22, sv_prng_next(&prng));
		for (int n = SETTLED; n < CLIP;) {
			size_t kind = sv_prng_below(&prng, 3),
			       length = 1 + sv_prng_below(&prng, 600);
			float scale = (float)pow(10, -3 * sv_prng_unit(&prng));

			for (; length > 0 && n < CLIP; length--, n++)
				said[n] = kind == 0 ? 0 : scale * (kind == 1 ? said[n] : heard[n]);
		}
		assert_no_burst();
	}
}

/* Clipping would hide a NaN or a runaway, so the sound is also held to the frames' own gains. */
static void any_bits_decode_to_no_more_than_their_gain(void **state)
{
	struct sv_melp_decoder *decoder = sv_melp_decoder_new();
	struct sv_prng prng = { 1 };
	float last_gain = 0;

	(void)state;
	for (int i = 0; i < 20000; i++) {
		struct sv_melp_model model = { 0 };
		struct sv_melp_fields fields;

		sv_prng_fill(&prng, frames[0], SV_MELP_BYTES);
		sv_melp_decode(decoder, heard, frames[0]);
		for (int n = 0; n < FRAME; n++)
			assert_true(fabsf(heard[n]) <= 1);
		if (sv_melp_unpack(&fields, frames[0]))
			sv_melp_dequantise(&model, &fields, last_gain);
		else
			model.gain = last_gain;

		float stated = fmaxf(last_gain, fmaxf(model.middle_gain, model.gain));

		assert_true(clip_decibels(heard, FRAME) + 20 * log10f(SV_MELP_FULL_SCALE) <
		            stated + 8);
		last_gain = model.gain;
	}
	sv_melp_decoder_free(decoder);
}

/* Decodes the plain vowel into `heard`, without the frames from `first` up to `end`. */
static void lose(int first, int end)
{
	struct sv_melp_decoder *decoder = sv_melp_decoder_new();

	clip_vowel(said, &plain_vowel);
	clip_encode(frames, said);
	for (int i = 0; i < CLIP_FRAMES; i++) {
		if (i >= first && i < end)
			sv_melp_conceal(decoder, heard + i * FRAME);
		else
			sv_melp_decode(decoder, heard + i * FRAME, frames[i]);
	}
	sv_melp_decoder_free(decoder);
}

static void a_lost_frame_is_bridged(void **state)
{
	(void)state;
	lose(20, 21);
	for (int i = 19; i < 24; i++)
		assert_float_equal(clip_decibels(heard + i * FRAME, FRAME), plain_vowel.decibels,
		                   3);
	assert_true(clip_correlation(heard, SV_MELP_RATE / 125) > 0.9);
}

static void a_long_loss_fades_to_silence_and_recovers_at_once(void **state)
{
	(void)state;
	lose(20, 50);
	assert_true(clip_decibels(heard + 26 * FRAME, FRAME) < plain_vowel.decibels - 15);
	assert_true(clip_decibels(heard + 36 * FRAME, 14 * FRAME) < -190);
	assert_true(loudest_frame(heard) < plain_vowel.decibels + 4);
	assert_float_equal(clip_decibels(heard + 51 * FRAME, FRAME), plain_vowel.decibels, 3);
}

static void loss_before_any_frame_is_silent(void **state)
{
	(void)state;
	lose(0, CLIP_FRAMES);
	assert_true(loudest_frame(heard) < -190);
}

static void a_copy_continues_alike_and_spare_bits_do_not_matter(void **state)
{
	struct sv_melp_decoder *decoder = sv_melp_decoder_new(), *copy = sv_melp_decoder_new();

	(void)state;
	clip_vowel(said, &plain_vowel);
	clip_encode(frames, said);
	for (int i = 0; i < CLIP_FRAMES; i++) {
		assert_int_equal(frames[i][SV_MELP_BYTES - 1] & 7, i % 2 << 2); /* the sync bit */
		sv_melp_decoder_copy(copy, decoder);
		sv_melp_decode(decoder, heard, frames[i]);
		frames[i][SV_MELP_BYTES - 1] |= 3;
		sv_melp_decode(copy, heard + FRAME, frames[i]);
		assert_memory_equal(heard, heard + FRAME, FRAME * sizeof(*heard));
	}
	sv_melp_decoder_free(decoder);
	sv_melp_decoder_free(copy);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(vowels_keep_their_level_and_formants),
		cmocka_unit_test(every_pitch_is_found_without_doubling),
		cmocka_unit_test(a_vowel_comes_back_periodic),
		cmocka_unit_test(noise_comes_back_as_noise),
		cmocka_unit_test(hiss_above_a_vowel_unvoices_only_the_high_bands),
		cmocka_unit_test(the_delay_is_as_stated),
		cmocka_unit_test(silence_and_nan_are_silent),
		cmocka_unit_test(a_constant_dies_away),
		cmocka_unit_test(tones_and_square_waves_make_no_burst),
		cmocka_unit_test(clipped_speech_keeps_its_pitch),
		cmocka_unit_test(sudden_changes_make_no_burst),
		cmocka_unit_test(any_bits_decode_to_no_more_than_their_gain),
		cmocka_unit_test(a_lost_frame_is_bridged),
		cmocka_unit_test(a_long_loss_fades_to_silence_and_recovers_at_once),
		cmocka_unit_test(loss_before_any_frame_is_silent),
		cmocka_unit_test(a_copy_continues_alike_and_spare_bits_do_not_matter),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
