/* Payload 2 as it is on the wire. The numbers here are those of docs/protocol.md, on purpose not
 * taken from the source. */
#include "support/check.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/bytes.h"
#include "frame/encoder_pool.h"
#include "frame/packer.h"
#include "frame/repair_decoder.h"
#include "support/tones.h"
#include "support/voice_sim.h"

enum {
	RUN = 8,  /* packets under each report */
	LOST = 4, /* of a run */
	STEPS_MAX = 10,
	FRAMES_MAX = 256,
	LENGTH = FRAMES_MAX * SV_FRAME_SAMPLES,
};

/* The fixture of each name holds this call, as it was first made. */
static const struct call {
	const char *name;
	struct sv_voice_format format;
	size_t step_count;
	struct step {
		unsigned rung, scheme;
		unsigned frames, len, header; /* the last is 0 for bare MELP */
	} steps[STEPS_MAX];
} calls[] = {
	{ "opus",
	  { SV_CODEC_OPUS, 90, 1 },
	  9,
	  { { 0, 0, 1, 90, 0x40 },
	    { 1, 7, 1, 90, 0x47 },
	    { 2, 5, 2, 179, 0x4d },
	    { 3, 2, 2, 91, 0x4a },
	    { 4, 2, 4, 121, 0x5a },
	    { 5, 3, 4, 69, 0x9b },
	    { 6, 0, 4, 28, 0 },
	    { 7, 0, 8, 55, 0 },
	    { 0, 6, 1, 90, 0x46 } } },
	{ "melp",
	  { SV_CODEC_MELP, 7, 1 },
	  4,
	  { { 0, 0, 1, 7, 0 }, { 0, 4, 1, 15, 0x84 }, { 0, 7, 1, 22, 0x87 }, { 2, 0, 2, 14, 0 } } },
};

static float speech[LENGTH], heard[LENGTH];
static struct sv_payload payloads[STEPS_MAX * RUN];
static struct sv_frame_buffer buffer;

static void pack(const struct call *call)
{
	static struct sv_packer packer;
	struct sv_error err;
	struct sv_encoder_pool *pool = sv_encoder_pool_new(&call->format, 1, &err);
	struct sv_encoder_use use = { 0 }, *uses = &use;

	sv_packer_init(&packer, &(struct sv_ladder){ call->format, SV_PAYLOAD_2, false });
	for (size_t n = 0, frame = 0; n < call->step_count * RUN; frame++) {
		const struct step *step = &call->steps[n / RUN];

		sv_packer_hear_report(&packer, (uint16_t)(step->rung << 9 | step->scheme << 6));
		use.coding = sv_packer_next_coding(&packer);
		sv_encoder_pool_run(pool, speech + frame * SV_FRAME_SAMPLES, &uses, 1);
		n += sv_packer_put(&packer, use.frame, &payloads[n]);
	}
	sv_encoder_pool_free(pool);
}

static void load_fixture(const struct call *call)
{
	char path[4096];

	snprintf(path, sizeof path, "%s/tests/fixtures/payload-v2/%s", getenv("SVOICE_SOURCE"),
	         call->name);
	FILE *file = fopen(path, "rb");

	assert_non_null(file);
	for (size_t n = 0; n < call->step_count * RUN; n++) {
		uint8_t head[6];

		assert_int_equal(fread(head, sizeof head, 1, file), 1);
		payloads[n].counter = sv_load_be32(head);
		payloads[n].len = sv_load_be16(head + 4);
		assert_int_equal(fread(payloads[n].bytes, payloads[n].len, 1, file), 1);
	}
	fclose(file);
}

static void expect_the_documented_layout(const struct call *call)
{
	for (uint32_t n = 0, number = 0; n < call->step_count * RUN; n++) {
		const struct step *step = &call->steps[n / RUN];

		assert_int_equal(payloads[n].counter, number);
		assert_int_equal(payloads[n].len, step->len);
		if (!step->header)
			assert_int_equal(payloads[n].bytes[0] >> 6, 0);
		else if (n % RUN >= 3)
			assert_int_equal(payloads[n].bytes[0], step->header);
		number += step->frames;
	}
}

static void payloads_are_laid_out_as_documented(void **state)
{
	(void)state;
	for (size_t i = 0; i < SV_COUNT(calls); i++) {
		load_fixture(&calls[i]);
		expect_the_documented_layout(&calls[i]);
		pack(&calls[i]);
		expect_the_documented_layout(&calls[i]);
	}
}

/* All but one, if they are protected. */
static void receive_run(const struct call *call, size_t step)
{
	for (size_t n = step * RUN; n < (step + 1) * RUN; n++) {
		struct sv_layout layout;

		assert_true(sv_layout_read(&layout, &call->format, SV_PAYLOAD_2, payloads[n].bytes,
		                           payloads[n].len));
		if (n % RUN != LOST || !call->steps[n / RUN].scheme)
			assert_true(sv_frame_buffer_put(&buffer, payloads[n].counter, &layout,
			                                payloads[n].bytes, 0));
	}
}

static void the_fixtures_play_through_loss_and_changes_of_codec(void **state)
{
	(void)state;
	for (const struct call *call = calls; call < calls + SV_COUNT(calls); call++) {
		struct sv_repair_decoder repair;
		struct sv_error err;
		size_t number = 0;

		load_fixture(call);
		sv_frame_buffer_init(&buffer);
		assert_true(sv_repair_decoder_init(&repair, &call->format, &err));
		for (size_t step = 0; step < call->step_count; step++) {
			size_t first = number * SV_FRAME_SAMPLES,
			       frames = (size_t)RUN * call->steps[step].frames;

			receive_run(call, step);
			for (size_t end = number + frames; number < end; number++)
				assert_true(sv_repair_decoder_render(
						    &repair, &buffer, (int64_t)number,
						    heard + number * SV_FRAME_SAMPLES) >=
				            SV_SOURCE_PARITY);

			double said = sound_rms(speech + first, frames * SV_FRAME_SAMPLES);

			assert_float_equal(sound_rms(heard + first, frames * SV_FRAME_SAMPLES),
			                   said, 0.4 * said);
		}
		sv_repair_decoder_free(&repair);
	}
}

static void payloads_that_cannot_be_played_are_refused(void **state)
{
	(void)state;
	static const struct {
		uint8_t header;
		size_t len;
	} bad[] = {
		{ 0x40, 0 },   { 0x40, 17 }, /* less than a frame */
		{ 0x40, 362 },               /* more than one */
		{ 0x48, 92 },                /* unequal slots */
		{ 0xc0, 121 },               /* music */
		{ 0x87, 15 },                /* no room for the parity */
		{ 0x80, 8 },   { 0x00, 6 },  { 0x00, 8 }, { 0x00, 61 },
	};
	uint8_t payload[SV_PAYLOAD_MAX] = { 0x40 };
	struct sv_layout layout;

	assert_true(sv_layout_read(&layout, &calls[0].format, SV_PAYLOAD_2, payload, 90));
	assert_false(sv_layout_read(&layout, &calls[1].format, SV_PAYLOAD_2, payload, 90));
	for (size_t i = 0; i < SV_COUNT(bad); i++) {
		payload[0] = bad[i].header;
		assert_false(sv_layout_read(&layout, &calls[0].format, SV_PAYLOAD_2, payload,
		                            bad[i].len));
	}
}

static void reports_are_laid_out_as_documented(void **state)
{
	(void)state;
	struct sv_report report = sv_report_unpack(0xb8f, SV_PAYLOAD_2);

	assert_int_equal(report.rung, 5);
	assert_int_equal(report.scheme, 6);
	assert_float_equal(report.loss, 0.15, 1e-6);
	assert_int_equal(sv_report_pack(report, SV_PAYLOAD_2), 0xb8f);
	assert_int_equal(sv_report_pack((struct sv_report){ .loss = 1 }, SV_PAYLOAD_2), 63);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(payloads_are_laid_out_as_documented),
		cmocka_unit_test(the_fixtures_play_through_loss_and_changes_of_codec),
		cmocka_unit_test(payloads_that_cannot_be_played_are_refused),
		cmocka_unit_test(reports_are_laid_out_as_documented),
	};

	sim_make_speech(speech, LENGTH);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
