/* The MELP frame: its parity, and version 1 of what its bits mean. */
#include "support/check.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/prng.h"
#include "frame/melp/levels.h"

/* Places in the standard's order of transmission, counted from 1. */
static const int pitch_places[] = { 3, 14, 15, 21, 11, 13, 17 };
static const int first_code_places[] = { 19, 22, 23, 26, 25, 38, 39, 2 };
static const int unprotected_places[] = { 4,  40, 42, 32, 28, 24, 5,  44, 43, 41,
	                                  12, 8,  16, 48, 46, 45, 29, 20, 54 };

static struct sv_melp_fields random_fields(struct sv_prng *prng, bool voiced)
{
	struct sv_melp_fields fields = { .voiced = voiced, .sync = sv_prng_below(prng, 2) };

	for (int stage = 0; stage < SV_MELP_STAGES; stage++)
		fields.lsf[stage] = (uint8_t)sv_prng_below(prng, stage ? 64 : 128);
	fields.gain = (uint8_t)sv_prng_below(prng, SV_MELP_GAIN_LEVELS);
	fields.middle_gain = (uint8_t)sv_prng_below(prng, SV_MELP_MIDDLE_GAIN_LEVELS);
	if (voiced) {
		fields.pitch = (uint8_t)sv_prng_below(prng, SV_MELP_PITCH_LEVELS);
		fields.magnitudes = (uint8_t)sv_prng_below(prng, SV_MELP_MAGNITUDE_ROWS);
		fields.bands = (uint8_t)sv_prng_below(prng, 16);
		fields.aperiodic = sv_prng_below(prng, 2);
	}
	return fields;
}

/* Packs, flips the bits at two places (0 for none), and unpacks. */
static bool transmit(struct sv_melp_fields *received, const struct sv_melp_fields *sent, int first,
                     int second)
{
	const int places[] = { first - 1, second - 1 };
	uint8_t frame[SV_MELP_BYTES];

	sv_melp_pack(frame, sent);
	for (int i = 0; i < 2; i++)
		if (places[i] >= 0)
			frame[places[i] / 8] ^= (uint8_t)(0x80 >> places[i] % 8);
	return sv_melp_unpack(received, frame);
}

static void fields_survive_packing(void **state)
{
	struct sv_prng prng = { 1 };

	(void)state;
	for (int i = 0; i < 4000; i++) {
		struct sv_melp_fields sent = random_fields(&prng, i % 2), received;

		assert_true(transmit(&received, &sent, 0, 0));
		assert_memory_equal(&received, &sent, sizeof(sent));
	}
}

static void an_unvoiced_frame_survives_one_error_in_any_protected_bit(void **state)
{
	bool unprotected[SV_MELP_BITS + 1] = { 0 };
	struct sv_prng prng = { 2 };

	(void)state;
	for (size_t i = 0; i < SV_COUNT(unprotected_places); i++)
		unprotected[unprotected_places[i]] = true;
	for (int i = 0; i < 200; i++) {
		struct sv_melp_fields sent = random_fields(&prng, false), received;

		for (int place = 1; place <= SV_MELP_BITS; place++) {
			assert_true(transmit(&received, &sent, place, 0));
			assert_int_equal(memcmp(&received, &sent, sizeof(sent)) != 0,
			                 unprotected[place]);
		}
	}
}

static void assert_any_two_erase(const int *places, size_t count)
{
	struct sv_prng prng = { 3 };

	for (size_t i = 0; i < count; i++) {
		for (size_t j = 0; j < i; j++) {
			struct sv_melp_fields sent = random_fields(&prng, false), received;

			assert_false(transmit(&received, &sent, places[i], places[j]));
		}
	}
}

static void two_errors_in_the_pitch_or_the_first_code_erase_the_frame(void **state)
{
	(void)state;
	assert_any_two_erase(pitch_places, SV_COUNT(pitch_places));
	assert_any_two_erase(first_code_places, SV_COUNT(first_code_places));
}

static void one_error_never_unvoices_a_frame(void **state)
{
	(void)state;
	for (int level = 0; level < SV_MELP_PITCH_LEVELS; level++) {
		struct sv_melp_fields sent = { .voiced = true, .pitch = (uint8_t)level }, received;

		for (size_t i = 0; i < SV_COUNT(pitch_places); i++)
			assert_true(!transmit(&received, &sent, pitch_places[i], 0) ||
			            received.voiced);
	}
}

static uint32_t digest_rows(uint32_t digest, const int16_t (*rows)[10], int count)
{
	for (int row = 0; row < count; row++)
		for (int i = 0; i < 10; i++)
			digest = (digest ^ (uint16_t)rows[row][i]) * 16777619;
	return digest;
}

/* Voice messages that users have stored depend on this test and the next. */
static void the_codebooks_are_those_of_version_1(void **state)
{
	uint32_t digest = digest_rows(2166136261, sv_melp_codebooks.lsf, SV_MELP_LSF_ROWS);

	(void)state;
	assert_int_equal(digest_rows(digest, sv_melp_codebooks.magnitudes, SV_MELP_MAGNITUDE_ROWS),
	                 0x7284402d);
}

static void assert_next(char **text, double value, double tolerance)
{
	char *start = *text;
	double expected = strtod(start, text);

	assert_ptr_not_equal(start, *text);
	assert_float_equal(value, expected, tolerance);
}

static void assert_means(const struct sv_melp_model *model, char *text)
{
	for (int band = 0; band < SV_MELP_BANDS; band++)
		assert_next(&text, model->voiced[band], 0);
	assert_next(&text, model->aperiodic, 0);
	assert_next(&text, model->pitch, 0.01);
	assert_next(&text, model->middle_gain, 0.01);
	assert_next(&text, model->gain, 0.01);
	for (int i = 0; i < SV_MELP_ORDER; i++)
		assert_next(&text, model->lsf[i] / SV_MELP_HZ, 0.6);
	for (int i = 0; i < SV_MELP_MAGNITUDES; i++)
		assert_next(&text, 100 * model->magnitudes[i], 0.1);
}

static void frames_of_version_1_keep_their_meaning(void **state)
{
	struct sv_melp_model model = { 0 };
	char line[1024];
	int count = 0;

	(void)state;
	assert_non_null(getenv("SVOICE_SOURCE"));
	snprintf(line, sizeof(line), "%s/tests/fixtures/melp-v1/frames.txt",
	         getenv("SVOICE_SOURCE"));

	FILE *file = fopen(line, "r");

	assert_non_null(file);
	while (fgets(line, sizeof(line), file)) {
		uint8_t frame[SV_MELP_BYTES], again[SV_MELP_BYTES];
		struct sv_melp_fields fields;

		if (line[0] == '#')
			continue;
		line[2 * SV_MELP_BYTES] = '\0';
		from_hex(frame, sizeof(frame), line);
		assert_true(sv_melp_unpack(&fields, frame));
		sv_melp_dequantise(&model, &fields, model.gain);
		assert_means(&model, line + 2 * SV_MELP_BYTES + 1);
		sv_melp_pack(again, &fields);
		assert_memory_equal(again, frame, sizeof(frame));
		count++;
	}
	fclose(file);
	assert_int_equal(count, 128);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(fields_survive_packing),
		cmocka_unit_test(an_unvoiced_frame_survives_one_error_in_any_protected_bit),
		cmocka_unit_test(two_errors_in_the_pitch_or_the_first_code_erase_the_frame),
		cmocka_unit_test(one_error_never_unvoices_a_frame),
		cmocka_unit_test(the_codebooks_are_those_of_version_1),
		cmocka_unit_test(frames_of_version_1_keep_their_meaning),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
