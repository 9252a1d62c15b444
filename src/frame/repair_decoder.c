#include "frame/repair_decoder.h"

#include <string.h>

bool sv_repair_decoder_init(struct sv_repair_decoder *repair, const struct sv_voice_format *format,
                            struct sv_error *err)
{
	*repair = (struct sv_repair_decoder){
		.decoder = sv_decoder_new(format, err),
		.checkpoint = sv_decoder_new(format, err),
	};
	return repair->decoder && repair->checkpoint;
}

void sv_repair_decoder_free(struct sv_repair_decoder *repair)
{
	sv_decoder_free(repair->decoder);
	sv_decoder_free(repair->checkpoint);
}

static bool is_exact(enum sv_frame_source source)
{
	return source >= SV_SOURCE_PARITY;
}

static enum sv_frame_source decode(struct sv_decoder *decoder, const struct sv_frame_buffer *buffer,
                                   int64_t number, float sound[static SV_FRAME_SAMPLES])
{
	enum sv_frame_source source = sv_frame_buffer_source(buffer, number);
	uint8_t frame[SV_FRAME_BYTES_MAX];

	if (is_exact(source)) {
		struct sv_coding coding = sv_frame_buffer_read(buffer, number, frame);

		sv_decode_as(decoder, &coding, frame, sound);
	} else if (source == SV_SOURCE_ROUGH_COPY) {
		sv_decode_rough_copy(decoder, frame,
		                     sv_frame_buffer_read(buffer, number + 1, frame).bytes, sound);
	} else {
		sv_conceal(decoder, sound);
	}
	return source;
}

/* Drops the oldest doubt, and moves the checkpoint up to the next if there is one. */
static void drop_oldest(struct sv_repair_decoder *repair, const struct sv_frame_buffer *buffer)
{
	float discarded[SV_FRAME_SAMPLES];
	size_t dropped = 1;

	while (dropped < repair->doubtful_count && is_exact(repair->doubtful[dropped].source))
		dropped++;
	repair->doubtful_count -= dropped;
	for (size_t i = 0; repair->doubtful_count && i < dropped; i++)
		decode(repair->checkpoint, buffer, repair->doubtful[i].number, discarded);
	memmove(repair->doubtful, repair->doubtful + dropped,
	        repair->doubtful_count * sizeof *repair->doubtful);
}

static bool are_all_missing(const struct sv_repair_decoder *repair)
{
	for (size_t i = 0; i < repair->doubtful_count; i++)
		if (repair->doubtful[i].source != SV_SOURCE_NONE)
			return false;
	return true;
}

enum sv_frame_source sv_repair_decoder_render(struct sv_repair_decoder *repair,
                                              const struct sv_frame_buffer *buffer, int64_t number,
                                              float sound[static SV_FRAME_SAMPLES])
{
	enum sv_frame_source source = sv_frame_buffer_source(buffer, number);

	if (repair->doubtful_count == SV_REPAIR_FRAMES && source == SV_SOURCE_NONE &&
	    are_all_missing(repair)) {
		repair->has_run_on = true;
		return decode(repair->decoder, buffer, number, sound);
	}
	if (repair->has_run_on)
		sv_repair_decoder_settle(repair);
	if (repair->doubtful_count == SV_REPAIR_FRAMES)
		drop_oldest(repair, buffer);
	if (!repair->doubtful_count && !is_exact(source))
		sv_decoder_copy(repair->checkpoint, repair->decoder);
	if (repair->doubtful_count || !is_exact(source))
		repair->doubtful[repair->doubtful_count++] = (struct sv_rendered){ number, source };
	return decode(repair->decoder, buffer, number, sound);
}

static bool can_be_bettered(const struct sv_repair_decoder *repair,
                            const struct sv_frame_buffer *buffer)
{
	for (size_t i = 0; i < repair->doubtful_count; i++) {
		struct sv_rendered frame = repair->doubtful[i];

		if (!is_exact(frame.source) &&
		    sv_frame_buffer_source(buffer, frame.number) > frame.source)
			return true;
	}
	return false;
}

/* Renders the doubtful frames before `end` anew; `sound` is left with the last. */
static void render_again(struct sv_repair_decoder *repair, const struct sv_frame_buffer *buffer,
                         int64_t end, float sound[static SV_FRAME_SAMPLES])
{
	struct sv_repair_decoder before = *repair;

	sv_decoder_copy(repair->decoder, repair->checkpoint);
	sv_repair_decoder_settle(repair);
	for (size_t i = 0; i < before.doubtful_count && before.doubtful[i].number < end; i++)
		sv_repair_decoder_render(repair, buffer, before.doubtful[i].number, sound);
}

bool sv_repair_decoder_revise(struct sv_repair_decoder *repair,
                              const struct sv_frame_buffer *buffer,
                              float sound[static SV_FRAME_SAMPLES])
{
	if (repair->has_run_on || !can_be_bettered(repair, buffer))
		return false;
	render_again(repair, buffer, INT64_MAX, sound);
	return true;
}

void sv_repair_decoder_rewind(struct sv_repair_decoder *repair,
                              const struct sv_frame_buffer *buffer, int64_t number)
{
	float discarded[SV_FRAME_SAMPLES];

	if (repair->doubtful_count)
		render_again(repair, buffer, number, discarded);
}

void sv_repair_decoder_settle(struct sv_repair_decoder *repair)
{
	repair->doubtful_count = 0;
	repair->has_run_on = false;
}
