#include "support/check.h"

#include <math.h>

#include "base/prng.h"
#include "frame/codec.h"
#include "support/tones.h"
#include "support/voice_sim.h"

enum {
	FRAMES = 30,
	LENGTH = FRAMES * SV_FRAME_SAMPLES,
	HALF = LENGTH / 2,
};

static const struct sv_voice_format formats[] = {
	{ SV_CODEC_MELP, 7, 1 },  { SV_CODEC_OPUS, 17, 1 },  { SV_CODEC_OPUS, 45, 1 },
	{ SV_CODEC_OPUS, 90, 1 }, { SV_CODEC_OPUS, 112, 1 }, { SV_CODEC_OPUS, 360, 1 },
};

static float said[LENGTH], heard[LENGTH];
static uint8_t coded[FRAMES][SV_FRAME_BYTES_MAX];

static struct sv_decoder *create_decoder(const struct sv_voice_format *format)
{
	struct sv_error err;
	struct sv_decoder *decoder = sv_decoder_new(format, &err);

	assert_non_null(decoder);
	return decoder;
}

static void pass_through(const struct sv_voice_format *format)
{
	struct sv_error err;
	struct sv_encoder *encoder = sv_encoder_new(format, &err);
	struct sv_decoder *decoder = create_decoder(format);

	assert_non_null(encoder);
	for (size_t i = 0; i < FRAMES; i++) {
		sv_encode(encoder, said + i * SV_FRAME_SAMPLES, coded[i]);
		sv_decode(decoder, coded[i], heard + i * SV_FRAME_SAMPLES);
	}
	sv_encoder_free(encoder);
	sv_decoder_free(decoder);
}

static void speech_keeps_its_level_at_every_rate(void **state)
{
	(void)state;
	sim_make_speech(said, LENGTH);
	for (size_t i = 0; i < SV_COUNT(formats); i++) {
		pass_through(&formats[i]);
		assert_float_equal(sound_rms(heard, LENGTH) / sound_rms(said, LENGTH), 1, 0.3);
	}
}

static void opus_lags_by_the_stated_delay(void **state)
{
	(void)state;
	/* A sweep, above where Opus's high-pass filter turns the phase. */
	for (size_t i = 0; i < LENGTH; i++)
		said[i] = 0.2F * (float)sin((0.08 + 0.1 * (double)i / LENGTH) * (double)i);
	for (size_t i = 3; i < SV_COUNT(formats); i++) {
		size_t delay = sv_codec_delay(&formats[i]);
		double best = 0;

		pass_through(&formats[i]);
		for (size_t lag = delay - 4; lag <= delay + 4; lag++)
			best = fmax(best, sound_correlation(said, heard + lag, LENGTH - lag));
		assert_true(best > 0.95);
	}
}

static void higher_rates_are_fullband(void **state)
{
	(void)state;
	const double frequency = 14000.0 / SV_SAMPLE_RATE;

	tone_make(said, LENGTH, frequency, 0.1);
	pass_through(&(struct sv_voice_format){ SV_CODEC_OPUS, 180, 1 });
	assert_true(tone_amplitude(heard + HALF, HALF, frequency) > 0.07);
	pass_through(&SV_VOICE_FORMAT_DEFAULT);
	assert_true(sound_rms(heard + HALF, HALF) < 0.002);
}

static void wild_samples_leave_no_lasting_harm(void **state)
{
	(void)state;
	static const float wild[] = { NAN, INFINITY, -INFINITY, 1e30F };

	sim_make_speech(said, LENGTH);
	for (size_t i = 0; i < SV_FRAME_SAMPLES; i++)
		said[i] = wild[i % SV_COUNT(wild)];
	for (size_t i = 0; i < SV_COUNT(formats); i++) {
		pass_through(&formats[i]);
		assert_float_equal(sound_rms(heard + HALF, HALF) / sound_rms(said + HALF, HALF), 1,
		                   0.3);
	}
}

static void any_bytes_decode_within_full_scale(void **state)
{
	(void)state;
	struct sv_prng prng = { 1 };

	for (size_t i = 0; i < SV_COUNT(formats); i++) {
		struct sv_decoder *decoder = create_decoder(&formats[i]);

		for (int round = 0; round < 200; round++) {
			sv_prng_fill(&prng, coded[0], formats[i].frame_bytes);
			if (round % 2)
				coded[0][0] = (coded[0][0] & 0xf0) | 0x08; /* one frame of 20 ms */
			sv_decode(decoder, coded[0], heard);
			for (size_t k = 0; k < SV_FRAME_SAMPLES; k++)
				assert_true(fabsf(heard[k]) <= 1);
		}
		sv_decoder_free(decoder);
	}
}

static void a_copied_decoder_goes_on_alike(void **state)
{
	(void)state;
	sim_make_speech(said, LENGTH);
	for (size_t i = 0; i < SV_COUNT(formats); i++) {
		struct sv_decoder *first = create_decoder(&formats[i]);
		struct sv_decoder *copy = create_decoder(&formats[i]);
		float sound[SV_FRAME_SAMPLES];

		pass_through(&formats[i]);
		for (size_t k = 0; k < 6; k++)
			sv_decode(first, coded[k], sound);
		sv_decoder_copy(copy, first);
		sv_decoder_free(first);
		sv_decode(copy, coded[6], sound);
		assert_memory_equal(sound, heard + 6 * SV_FRAME_SAMPLES, sizeof sound);
		sv_decoder_free(copy);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(speech_keeps_its_level_at_every_rate),
		cmocka_unit_test(opus_lags_by_the_stated_delay),
		cmocka_unit_test(higher_rates_are_fullband),
		cmocka_unit_test(wild_samples_leave_no_lasting_harm),
		cmocka_unit_test(any_bytes_decode_within_full_scale),
		cmocka_unit_test(a_copied_decoder_goes_on_alike),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
