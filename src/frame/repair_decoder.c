#include "frame/repair_decoder.h"

#include <string.h>

bool sv_repair_decoder_init(struct sv_repair_decoder *mender, const struct sv_voice_format *format,
                            struct sv_error *err)
{
	*mender = (struct sv_repair_decoder){
		.decoder = sv_decoder_new(format, err),
		.checkpoint = sv_decoder_new(format, err),
	};
	return mender->decoder && mender->checkpoint;
}

void sv_repair_decoder_free(struct sv_repair_decoder *mender)
{
	sv_decoder_free(mender->decoder);
	sv_decoder_free(mender->checkpoint);
}

static bool is_exact(enum sv_frame_source source)
{
	return source >= SV_SOURCE_PARITY;
}

static enum sv_frame_source decode(struct sv_decoder *decoder, const struct sv_frame_buffer *store,
                                   int64_t number, float sound[static SV_FRAME_SAMPLES])
{
	enum sv_frame_source source = sv_frame_buffer_source(store, number);
	uint8_t frame[SV_FRAME_BYTES_MAX];

	if (is_exact(source))
		sv_decode_sized(decoder, frame, sv_frame_buffer_read(store, number, frame), sound);
	else if (source == SV_SOURCE_ROUGH_COPY)
		sv_decode_rough_copy(decoder, frame, sv_frame_buffer_read(store, number + 1, frame),
		                     sound);
	else
		sv_conceal(decoder, sound);
	return source;
}

/* Drops the oldest doubt, and moves the checkpoint up to the next if there is one. */
static void drop_oldest(struct sv_repair_decoder *mender, const struct sv_frame_buffer *store)
{
	float discarded[SV_FRAME_SAMPLES];
	size_t dropped = 1;

	while (dropped < mender->doubtful_count && is_exact(mender->doubtful[dropped].source))
		dropped++;
	mender->doubtful_count -= dropped;
	for (size_t i = 0; mender->doubtful_count && i < dropped; i++)
		decode(mender->checkpoint, store, mender->doubtful[i].number, discarded);
	memmove(mender->doubtful, mender->doubtful + dropped,
	        mender->doubtful_count * sizeof *mender->doubtful);
}

enum sv_frame_source sv_repair_decoder_render(struct sv_repair_decoder *mender,
                                              const struct sv_frame_buffer *store, int64_t number,
                                              float sound[static SV_FRAME_SAMPLES])
{
	enum sv_frame_source source = sv_frame_buffer_source(store, number);

	if (mender->doubtful_count == SV_REPAIR_FRAMES)
		drop_oldest(mender, store);
	if (!mender->doubtful_count && !is_exact(source))
		sv_decoder_copy(mender->checkpoint, mender->decoder);
	if (mender->doubtful_count || !is_exact(source))
		mender->doubtful[mender->doubtful_count++] = (struct sv_rendered){ number, source };
	return decode(mender->decoder, store, number, sound);
}

static bool can_be_bettered(const struct sv_repair_decoder *mender,
                            const struct sv_frame_buffer *store)
{
	for (size_t i = 0; i < mender->doubtful_count; i++) {
		struct sv_rendered frame = mender->doubtful[i];

		if (!is_exact(frame.source) &&
		    sv_frame_buffer_source(store, frame.number) > frame.source)
			return true;
	}
	return false;
}

bool sv_repair_decoder_revise(struct sv_repair_decoder *mender, const struct sv_frame_buffer *store,
                              float sound[static SV_FRAME_SAMPLES])
{
	if (!can_be_bettered(mender, store))
		return false;

	struct sv_repair_decoder before = *mender;

	sv_decoder_copy(mender->decoder, mender->checkpoint);
	sv_repair_decoder_settle(mender);
	for (size_t i = 0; i < before.doubtful_count; i++)
		sv_repair_decoder_render(mender, store, before.doubtful[i].number, sound);
	return true;
}

void sv_repair_decoder_settle(struct sv_repair_decoder *mender)
{
	mender->doubtful_count = 0;
}
