/* The payload as it is on the wire. The numbers here are those of docs/protocol.md, on purpose
 * not taken from the source. */
#include "support/check.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/prng.h"
#include "frame/arrivals.h"
#include "frame/packer.h"
#include "frame/repair_decoder.h"
#include "support/tones.h"
#include "support/voice_sim.h"

enum {
	RUN = 7, /* packets under each scheme */
	PACKETS = 8 * RUN,
	BYTES = 90,
	LENGTH = PACKETS * SV_FRAME_SAMPLES,
};

static const size_t piece_bytes[] = { 90, 90, 45, 45, 45, 45, 45, 30 };
static const size_t terms[8][2][2] = {
	[2] = { { 1 } },    [3] = { { 2 } },    [4] = { { 3 } },
	[5] = { { 1, 2 } }, [6] = { { 1, 3 } }, [7] = { { 1 }, { 2 } },
};

static float speech[LENGTH], heard[LENGTH];
static uint8_t payloads[PACKETS][SV_PAYLOAD_MAX];
static struct sv_frame_buffer store;

static int set_up(void **state)
{
	(void)state;
	sim_make_speech(speech, LENGTH);
	return 0;
}

/* Fills `payloads`, as a peer asks for each in `schemes`. */
static void pack(const struct sv_voice_format *format, const unsigned schemes[static PACKETS])
{
	struct sv_error err;
	struct sv_packer *packer = sv_packer_new(format, &err);

	assert_non_null(packer);
	for (size_t packet = 0, frame = 0; packet < PACKETS; frame++) {
		sv_packer_hear_report(packer, (uint16_t)(schemes[packet] << 7));
		packet += sv_packer_put(packer, speech + frame % PACKETS * SV_FRAME_SAMPLES,
		                        payloads[packet]);
	}
	sv_packer_free(packer);
}

static void pack_under(const struct sv_voice_format *format, unsigned scheme)
{
	unsigned schemes[PACKETS];

	for (size_t i = 0; i < PACKETS; i++)
		schemes[i] = scheme;
	pack(format, schemes);
}

/* The fixture holds this, as version 1 made it. */
static void pack_each_scheme_in_turn(void)
{
	unsigned schemes[PACKETS];

	for (unsigned i = 0; i < PACKETS; i++)
		schemes[i] = i / RUN;
	pack(&SV_VOICE_FORMAT_DEFAULT, schemes);
}

static void load_fixture(void)
{
	char path[4096];

	snprintf(path, sizeof path, "%s/tests/fixtures/payload-v1/opus", getenv("SVOICE_SOURCE"));

	FILE *file = fopen(path, "rb");

	assert_non_null(file);
	for (size_t i = 0; i < PACKETS; i++)
		assert_int_equal(fread(payloads[i], BYTES, 1, file), 1);
	fclose(file);
}

static void expect_the_documented_layout(void)
{
	for (size_t n = 0; n < PACKETS; n++) {
		size_t scheme = n / RUN, bytes = piece_bytes[scheme];

		assert_int_equal(payloads[n][0] & 0xfe, 0x40 | scheme << 1); /* SILK, wideband */
		for (size_t i = bytes; i < BYTES; i++) {
			const size_t *back = terms[scheme][i / bytes - 1];
			unsigned second = back[1] ? payloads[n - back[1]][i % bytes] : 0;

			assert_int_equal(payloads[n][i], payloads[n - back[0]][i % bytes] ^ second);
		}
	}
}

static void payloads_are_laid_out_as_in_version_1(void **state)
{
	(void)state;
	load_fixture();
	expect_the_documented_layout();
	pack_each_scheme_in_turn();
	expect_the_documented_layout();
}

static void version_1_still_plays_through_loss(void **state)
{
	(void)state;
	const struct sv_voice_format format = SV_VOICE_FORMAT_DEFAULT;
	struct sv_repair_decoder mender;
	struct sv_error err;

	load_fixture();
	sv_frame_buffer_init(&store, &format);
	assert_true(sv_repair_decoder_init(&mender, &format, &err));
	for (uint32_t n = 0; n < PACKETS; n++)
		if (n < RUN || n % RUN != 3)
			assert_true(sv_frame_buffer_put(&store, n, payloads[n], 0));
	for (uint32_t n = 0; n < PACKETS; n++) {
		enum sv_frame_source spare = n / RUN == 1 ? SV_SOURCE_ROUGH_COPY : SV_SOURCE_PARITY;

		assert_int_equal(
			sv_repair_decoder_render(&mender, &store, n, heard + n * SV_FRAME_SAMPLES),
			n < RUN || n % RUN != 3 ? SV_SOURCE_PACKET : spare);
	}
	sv_repair_decoder_free(&mender);

	size_t delay = sv_codec_delay(&format);

	for (size_t n = 3; n < PACKETS; n += RUN) {
		size_t at = n * SV_FRAME_SAMPLES, count = (size_t)2 * SV_FRAME_SAMPLES;

		assert_true(sound_correlation(speech + at, heard + at + delay, count) > 0.7);
	}
}

static void melp_frames_are_packed_without_gaps(void **state)
{
	(void)state;
	const struct sv_voice_format format = { SV_CODEC_MELP, 7, 3 };
	uint8_t frames[3][7], expected[21], payload[21], back[7];

	from_hex(frames[0], 7, "fffffffffffffc");
	from_hex(frames[1], 7, "00000000000004");
	from_hex(frames[2], 7, "123456789abcdc");
	from_hex(expected, 21, "fffffffffffffc0000000000001123456789abcdc0");
	memset(payload, 0xff, sizeof payload);
	for (unsigned i = 0; i < 3; i++)
		sv_slot_store(&format, payload, i, frames[i]);
	assert_memory_equal(payload, expected, sizeof payload);
	for (unsigned i = 0; i < 3; i++) {
		sv_slot_load(&format, payload, i, back);
		assert_memory_equal(back, frames[i], sizeof back);
	}
}

static void reports_are_laid_out_as_in_version_1(void **state)
{
	(void)state;
	assert_int_equal(sv_report_pack((struct sv_report){ SV_SCHEME_PLAIN, 0 }), 0);
	assert_int_equal(sv_report_pack((struct sv_report){ SV_SCHEME_SUM_1_3, 0.15 }), 0x31e);
	assert_int_equal(sv_report_pack((struct sv_report){ SV_SCHEME_TWO_COPIES, 1 }), 0x3ff);
	assert_int_equal(sv_report_unpack(0xf1e).wanted, SV_SCHEME_SUM_1_3);
	assert_float_equal(sv_report_unpack(0xf1e).loss, 0.15, 1e-6);
}

static void a_scheme_that_would_starve_the_codec_is_not_used(void **state)
{
	(void)state;
	const struct sv_voice_format format = { SV_CODEC_OPUS, 45, 1 };

	pack_under(&format, SV_SCHEME_TWO_COPIES);
	assert_int_equal(sv_slot_scheme(&format, payloads[9]), SV_SCHEME_PLAIN);
	pack_under(&format, SV_SCHEME_COPY_1);
	assert_int_equal(sv_slot_scheme(&format, payloads[9]), SV_SCHEME_COPY_1);
}

static void parity_does_not_reach_over_a_skip(void **state)
{
	(void)state;
	const struct sv_voice_format format = SV_VOICE_FORMAT_DEFAULT;
	struct sv_error err;
	struct sv_packer *packer = sv_packer_new(&format, &err);

	sv_packer_hear_report(packer, SV_SCHEME_COPY_3 << 7);
	for (int n = 0; n < 10; n++) {
		if (n == 5)
			sv_packer_skip(packer);
		assert_true(sv_packer_put(packer, speech, payloads[0]));
		assert_int_equal(sv_slot_scheme(&format, payloads[0]),
		                 n % 5 < 3 ? SV_SCHEME_PLAIN : SV_SCHEME_COPY_3);
	}
	sv_packer_free(packer);
}

/* Returns how many frames were rebuilt. */
static unsigned check_rebuilt_frames(const struct sv_voice_format *format)
{
	unsigned rebuilt = 0, per_packet = format->frames_per_packet;

	for (unsigned n = 0; n < PACKETS * per_packet; n++) {
		uint8_t sent[SV_FRAME_BYTES_MAX], frame[SV_FRAME_BYTES_MAX];

		if (sv_frame_buffer_source(&store, n) != SV_SOURCE_PARITY)
			continue;
		sv_slot_load(format, payloads[n / per_packet], n % per_packet, sent);

		size_t bytes = sv_scheme_piece_bytes(sv_slot_scheme(format, sent), format);

		sv_slot_unmark(format, sent);
		assert_int_equal(sv_frame_buffer_read(&store, n, frame), bytes);
		assert_memory_equal(frame, sent, bytes);
		rebuilt++;
	}
	return rebuilt;
}

static void rebuilt_frames_are_exact_through_any_changes_and_order(void **state)
{
	(void)state;
	const struct sv_voice_format format = { SV_CODEC_OPUS, 91, 2 };
	struct sv_prng prng = { 1 };
	unsigned schemes[PACKETS], rebuilt = 0;

	for (size_t i = 0; i < PACKETS; i++)
		schemes[i] = (unsigned)sv_prng_below(&prng, SV_SCHEME_COUNT);
	pack(&format, schemes);
	for (int round = 0; round < 100; round++) {
		sv_frame_buffer_init(&store, &format);
		for (int i = 0; i < PACKETS; i++) {
			uint32_t n = (uint32_t)sv_prng_below(&prng, PACKETS);

			sv_frame_buffer_put(&store, n, payloads[n], 0);
		}
		rebuilt += check_rebuilt_frames(&format);
	}
	assert_true(rebuilt > 500);
}

static void the_planner_foresees_what_the_store_rebuilds(void **state)
{
	(void)state;
	const struct sv_voice_format format = SV_VOICE_FORMAT_DEFAULT;
	const uint32_t wanted = 20;
	struct sv_arrivals arrivals;

	for (unsigned scheme = SV_SCHEME_COPY_1; scheme < SV_SCHEME_COUNT; scheme++) {
		pack_under(&format, scheme);
		/* Every pattern of loss among the two packets before and the four after. */
		for (unsigned lost = 0; lost < 64; lost++) {
			sv_time rebuilt_after = SV_NEVER;

			sv_frame_buffer_init(&store, &format);
			sv_arrivals_init(&arrivals, SV_FRAME_NS);
			for (uint32_t n = wanted - 9; n <= wanted + 6; n++) {
				uint32_t place = n - (wanted - 2) - (n > wanted);

				if (n == wanted || (place < 6 && lost >> place & 1))
					continue;
				sv_frame_buffer_put(&store, n, payloads[n], 0);
				sv_arrivals_note(&arrivals, n, n * SV_FRAME_NS);
				if (sv_frame_buffer_source(&store, wanted) == SV_SOURCE_PARITY)
					rebuilt_after =
						SV_MIN(rebuilt_after, (n - wanted) * SV_FRAME_NS);
			}
			assert_int_equal(sv_arrivals_by_parity(&arrivals, scheme, wanted),
			                 rebuilt_after);
		}
	}
}

static void a_late_frame_puts_the_decoder_right(void **state)
{
	(void)state;
	const struct sv_voice_format format = SV_VOICE_FORMAT_DEFAULT;
	float whole[SV_FRAME_SAMPLES], mended[SV_FRAME_SAMPLES];
	struct sv_repair_decoder mender;
	struct sv_error err;

	pack_under(&format, SV_SCHEME_PLAIN);
	sv_frame_buffer_init(&store, &format);
	assert_true(sv_repair_decoder_init(&mender, &format, &err));
	for (uint32_t n = 0; n < 9; n++) {
		if (n != 6)
			sv_frame_buffer_put(&store, n, payloads[n], 0);
		sv_repair_decoder_render(&mender, &store, n, mended);
	}
	assert_false(sv_repair_decoder_revise(&mender, &store, mended));
	sv_frame_buffer_put(&store, 6, payloads[6], 0);
	assert_true(sv_repair_decoder_revise(&mender, &store, mended));
	sv_repair_decoder_free(&mender);

	assert_true(sv_repair_decoder_init(&mender, &format, &err));
	for (uint32_t n = 0; n < 9; n++)
		sv_repair_decoder_render(&mender, &store, n, whole);
	assert_memory_equal(mended, whole, sizeof whole);
	sv_repair_decoder_free(&mender);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(payloads_are_laid_out_as_in_version_1),
		cmocka_unit_test(version_1_still_plays_through_loss),
		cmocka_unit_test(melp_frames_are_packed_without_gaps),
		cmocka_unit_test(reports_are_laid_out_as_in_version_1),
		cmocka_unit_test(a_scheme_that_would_starve_the_codec_is_not_used),
		cmocka_unit_test(parity_does_not_reach_over_a_skip),
		cmocka_unit_test(rebuilt_frames_are_exact_through_any_changes_and_order),
		cmocka_unit_test(the_planner_foresees_what_the_store_rebuilds),
		cmocka_unit_test(a_late_frame_puts_the_decoder_right),
	};

	return cmocka_run_group_tests(tests, set_up, NULL);
}
