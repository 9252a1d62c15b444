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
static struct sv_frame_buffer buffer;

static int set_up(void **state)
{
	(void)state;
	sim_make_speech(speech, LENGTH);
	return 0;
}

static struct sv_layout layout_of(const struct sv_voice_format *format)
{
	return sv_rung_layout(&(struct sv_ladder){ *format, SV_PAYLOAD_1, false }, 0,
	                      SV_SCHEME_PLAIN);
}

static bool put(const struct sv_voice_format *format, uint32_t counter)
{
	struct sv_layout layout = layout_of(format);

	return sv_frame_buffer_put(&buffer, (int64_t)counter * layout.frames, &layout,
	                           payloads[counter], 0);
}

/* Fills `payloads`, as a peer asks for each in `schemes`. */
static void pack(const struct sv_voice_format *format, const unsigned schemes[static PACKETS])
{
	struct sv_error err;
	struct sv_encoder *encoder = sv_encoder_new(format, &err);
	struct sv_packer packer;
	struct sv_payload payload;
	uint8_t encoded[SV_FRAME_BYTES_MAX];

	assert_non_null(encoder);
	sv_packer_init(&packer, &(struct sv_ladder){ *format, SV_PAYLOAD_1, false });
	for (size_t packet = 0, frame = 0; packet < PACKETS; frame++) {
		sv_packer_hear_report(&packer, (uint16_t)(schemes[packet] << 7));

		struct sv_coding coding = sv_packer_next_coding(&packer);

		sv_encode_as(encoder, &coding, speech + frame % PACKETS * SV_FRAME_SAMPLES,
		             encoded);
		if (!sv_packer_put(&packer, encoded, &payload))
			continue;
		assert_int_equal(payload.counter, packet);
		assert_int_equal(payload.len, sv_voice_payload_bytes(format));
		memcpy(payloads[packet++], payload.bytes, payload.len);
	}
	sv_encoder_free(encoder);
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
	struct sv_repair_decoder repair;
	struct sv_error err;

	load_fixture();
	sv_frame_buffer_init(&buffer);
	assert_true(sv_repair_decoder_init(&repair, &format, &err));
	for (uint32_t n = 0; n < PACKETS; n++)
		if (n < RUN || n % RUN != 3)
			assert_true(put(&format, n));
	for (uint32_t n = 0; n < PACKETS; n++) {
		enum sv_frame_source spare = n / RUN == 1 ? SV_SOURCE_ROUGH_COPY : SV_SOURCE_PARITY;

		assert_int_equal(
			sv_repair_decoder_render(&repair, &buffer, n, heard + n * SV_FRAME_SAMPLES),
			n < RUN || n % RUN != 3 ? SV_SOURCE_PACKET : spare);
	}
	sv_repair_decoder_free(&repair);

	size_t delay = sv_codec_delay(&format);

	for (size_t n = 3; n < PACKETS; n += RUN) {
		size_t at = n * SV_FRAME_SAMPLES, count = (size_t)2 * SV_FRAME_SAMPLES;

		assert_true(sound_correlation(speech + at, heard + at + delay, count) > 0.7);
	}
}

static void melp_frames_are_packed_without_gaps(void **state)
{
	(void)state;
	const struct sv_layout layout = layout_of(&(struct sv_voice_format){ SV_CODEC_MELP, 7, 3 });
	uint8_t frames[3][7], expected[21], payload[21], back[7];

	from_hex(frames[0], 7, "fffffffffffffc");
	from_hex(frames[1], 7, "00000000000004");
	from_hex(frames[2], 7, "123456789abcdc");
	from_hex(expected, 21, "fffffffffffffc0000000000001123456789abcdc0");
	memset(payload, 0xff, sizeof payload);
	for (unsigned i = 0; i < 3; i++)
		sv_slot_store(&layout, payload, i, frames[i]);
	assert_memory_equal(payload, expected, sizeof payload);
	for (unsigned i = 0; i < 3; i++) {
		sv_slot_load(&layout, payload, i, back);
		assert_memory_equal(back, frames[i], sizeof back);
	}
}

static void reports_are_laid_out_as_in_version_1(void **state)
{
	(void)state;
	assert_int_equal(sv_report_pack((struct sv_report){ SV_SCHEME_PLAIN, 0, 5 }, SV_PAYLOAD_1),
	                 0);
	assert_int_equal(
		sv_report_pack((struct sv_report){ SV_SCHEME_SUM_1_3, 0.15, 5 }, SV_PAYLOAD_1),
		0x31e);
	assert_int_equal(
		sv_report_pack((struct sv_report){ SV_SCHEME_TWO_COPIES, 1, 5 }, SV_PAYLOAD_1),
		0x3ff);
	assert_int_equal(sv_report_unpack(0xf1e, SV_PAYLOAD_1).scheme, SV_SCHEME_SUM_1_3);
	assert_float_equal(sv_report_unpack(0xf1e, SV_PAYLOAD_1).loss, 0.15, 1e-6);
}

static void a_scheme_that_would_starve_the_codec_is_not_used(void **state)
{
	(void)state;
	const struct sv_voice_format format = { SV_CODEC_OPUS, 45, 1 };

	pack_under(&format, SV_SCHEME_TWO_COPIES);
	assert_int_equal(payloads[9][0] >> 1 & 7, SV_SCHEME_PLAIN);
	pack_under(&format, SV_SCHEME_COPY_1);
	assert_int_equal(payloads[9][0] >> 1 & 7, SV_SCHEME_COPY_1);
}

static void parity_does_not_reach_over_a_skip(void **state)
{
	(void)state;
	const uint8_t frame[BYTES] = { 0 };
	struct sv_packer packer;
	struct sv_payload payload;

	sv_packer_init(&packer,
	               &(struct sv_ladder){ SV_VOICE_FORMAT_DEFAULT, SV_PAYLOAD_1, false });
	sv_packer_hear_report(&packer, SV_SCHEME_COPY_3 << 7);
	for (int n = 0; n < 10; n++) {
		if (n == 5)
			sv_packer_skip(&packer, 2);
		sv_packer_next_coding(&packer);
		assert_true(sv_packer_put(&packer, frame, &payload));
		assert_int_equal(payload.counter, n < 5 ? n : n + 2);
		assert_int_equal(payload.bytes[0] >> 1 & 7,
		                 n % 5 < 3 ? SV_SCHEME_PLAIN : SV_SCHEME_COPY_3);
	}
}

/* Returns how many frames were rebuilt. */
static unsigned check_rebuilt_frames(const struct sv_voice_format *format)
{
	struct sv_layout layout = layout_of(format);
	unsigned rebuilt = 0, per_packet = format->frames_per_packet;

	for (unsigned n = 0; n < PACKETS * per_packet; n++) {
		uint8_t sent[SV_FRAME_BYTES_MAX], frame[SV_FRAME_BYTES_MAX];

		if (sv_frame_buffer_source(&buffer, n) != SV_SOURCE_PARITY)
			continue;
		sv_slot_load(&layout, payloads[n / per_packet], n % per_packet, sent);
		layout.scheme = sv_slot_scheme(&layout, sent);

		size_t bytes = sv_layout_piece_bytes(&layout);

		sv_slot_unmark(&layout, sent);
		assert_int_equal(sv_frame_buffer_read(&buffer, n, frame).bytes, bytes);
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
		sv_frame_buffer_init(&buffer);
		for (int i = 0; i < PACKETS; i++) {
			uint32_t n = (uint32_t)sv_prng_below(&prng, PACKETS);

			put(&format, n);
		}
		rebuilt += check_rebuilt_frames(&format);
	}
	assert_true(rebuilt > 500);
}

static void the_policy_foresees_what_the_buffer_rebuilds(void **state)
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

			sv_frame_buffer_init(&buffer);
			sv_arrivals_init(&arrivals, SV_FRAME_NS);
			for (uint32_t n = wanted - 9; n <= wanted + 6; n++) {
				uint32_t place = n - (wanted - 2) - (n > wanted);

				if (n == wanted || (place < 6 && lost >> place & 1))
					continue;
				put(&format, n);
				sv_arrivals_note(&arrivals, n, n * SV_FRAME_NS);
				if (sv_frame_buffer_source(&buffer, wanted) == SV_SOURCE_PARITY)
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
	struct sv_repair_decoder repair;
	struct sv_error err;

	pack_under(&format, SV_SCHEME_PLAIN);
	sv_frame_buffer_init(&buffer);
	assert_true(sv_repair_decoder_init(&repair, &format, &err));
	for (uint32_t n = 0; n < 9; n++) {
		if (n != 6)
			put(&format, n);
		sv_repair_decoder_render(&repair, &buffer, n, mended);
	}
	assert_false(sv_repair_decoder_revise(&repair, &buffer, mended));
	put(&format, 6);
	assert_true(sv_repair_decoder_revise(&repair, &buffer, mended));
	sv_repair_decoder_free(&repair);

	assert_true(sv_repair_decoder_init(&repair, &format, &err));
	for (uint32_t n = 0; n < 9; n++)
		sv_repair_decoder_render(&repair, &buffer, n, whole);
	assert_memory_equal(mended, whole, sizeof whole);
	sv_repair_decoder_free(&repair);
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
		cmocka_unit_test(the_policy_foresees_what_the_buffer_rebuilds),
		cmocka_unit_test(a_late_frame_puts_the_decoder_right),
	};

	return cmocka_run_group_tests(tests, set_up, NULL);
}
