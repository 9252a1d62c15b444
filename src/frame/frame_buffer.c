#include "frame/frame_buffer.h"

#include <string.h>

enum {
	/* How many packets either side of a new one can have parity that it makes useful. */
	REBUILD_SPAN = 2 * SV_SCHEME_REACH,
};

void sv_frame_buffer_init(struct sv_frame_buffer *buffer)
{
	for (size_t i = 0; i < SV_FRAME_BUFFER_FRAMES; i++)
		buffer->frames[i] = (struct sv_buffered_frame){ .number = -1 };
}

static const struct sv_buffered_frame *find(const struct sv_frame_buffer *buffer, int64_t number)
{
	if (number < 0 || buffer->frames[number % SV_FRAME_BUFFER_FRAMES].number != number)
		return NULL;
	return &buffer->frames[number % SV_FRAME_BUFFER_FRAMES];
}

/* Finds a frame or makes room for it; NULL if a later one has its place. */
static struct sv_buffered_frame *claim(struct sv_frame_buffer *buffer, int64_t number)
{
	if (number < 0)
		return NULL;

	struct sv_buffered_frame *frame = &buffer->frames[number % SV_FRAME_BUFFER_FRAMES];

	if (frame->number < number)
		*frame = (struct sv_buffered_frame){ .number = number };
	return frame->number == number ? frame : NULL;
}

static void take_layout(struct sv_buffered_frame *frame, const struct sv_layout *layout)
{
	frame->layout = *layout;
	frame->layout.scheme = sv_slot_scheme(layout, frame->slot);
}

/* Just after a change of scheme, parity may cover only the start of a frame. */
static bool is_whole(const struct sv_buffered_frame *frame)
{
	return frame && frame->known >= sv_layout_piece_bytes(&frame->layout);
}

/* If just one term of a parity piece is unknown, rebuilds it and returns true. */
static bool solve(struct sv_frame_buffer *buffer, const struct sv_buffered_frame *carrier,
                  unsigned parity_index)
{
	const struct sv_parity *parity = &sv_schemes[carrier->layout.scheme].parity[parity_index];
	size_t bytes = sv_layout_piece_bytes(&carrier->layout);
	const struct sv_buffered_frame *other = NULL;
	unsigned unknown_count = 0;
	int64_t unknown = 0;

	for (unsigned t = 0; t < parity->term_count; t++) {
		int64_t number = carrier->number - parity->back[t] * carrier->layout.frames;
		const struct sv_buffered_frame *term = find(buffer, number);

		if (term && term->known >= bytes) {
			other = term;
		} else {
			unknown = number;
			unknown_count++;
		}
	}

	struct sv_buffered_frame *rebuilt = unknown_count == 1 ? claim(buffer, unknown) : NULL;

	if (!rebuilt || rebuilt->received)
		return false;
	memcpy(rebuilt->slot, carrier->slot + (1 + parity_index) * bytes, bytes);
	for (size_t i = 0; other && i < bytes; i++)
		rebuilt->slot[i] ^= other->slot[i];
	rebuilt->known = bytes;
	take_layout(rebuilt, &carrier->layout);
	return true;
}

static void rebuild_around(struct sv_frame_buffer *buffer, int64_t number, int64_t stride)
{
	for (bool progress = true; progress;) {
		progress = false;
		for (int64_t step = -REBUILD_SPAN; step <= REBUILD_SPAN; step++) {
			const struct sv_buffered_frame *carrier =
				find(buffer, number + step * stride);

			if (!carrier || !carrier->received)
				continue;
			for (unsigned p = 0; p < sv_schemes[carrier->layout.scheme].parity_count;
			     p++)
				progress |= solve(buffer, carrier, p);
		}
	}
}

bool sv_frame_buffer_put(struct sv_frame_buffer *buffer, int64_t first,
                         const struct sv_layout *layout, const uint8_t *payload, sv_time arrival)
{
	for (unsigned i = 0; i < layout->frames; i++) {
		struct sv_buffered_frame *frame = claim(buffer, first + i);

		if (!frame || frame->received)
			return false;
		sv_slot_load(layout, payload, i, frame->slot);
		take_layout(frame, layout);
		frame->received = true;
		frame->arrival = arrival;
		frame->known = layout->slot_bytes;
		rebuild_around(buffer, first + i, layout->frames);
	}
	return true;
}

enum sv_frame_source sv_frame_buffer_source(const struct sv_frame_buffer *buffer, int64_t number)
{
	const struct sv_buffered_frame *frame = find(buffer, number),
				       *next = find(buffer, number + 1);

	if (is_whole(frame))
		return frame->received ? SV_SOURCE_PACKET : SV_SOURCE_PARITY;
	if (is_whole(next) && next->layout.scheme == SV_SCHEME_ROUGH_COPY)
		return SV_SOURCE_ROUGH_COPY;
	return SV_SOURCE_NONE;
}

const struct sv_buffered_frame *sv_frame_buffer_at(const struct sv_frame_buffer *buffer,
                                                   int64_t number)
{
	return &buffer->frames[number % SV_FRAME_BUFFER_FRAMES];
}

struct sv_coding sv_frame_buffer_read(const struct sv_frame_buffer *buffer, int64_t number,
                                      uint8_t frame[static SV_FRAME_BYTES_MAX])
{
	const struct sv_buffered_frame *stored = sv_frame_buffer_at(buffer, number);
	const struct sv_layout *layout = &stored->layout;
	struct sv_coding coding = { layout->codec, sv_layout_piece_bytes(layout),
		                    .has_rough_copy = layout->scheme == SV_SCHEME_ROUGH_COPY };

	memcpy(frame, stored->slot, coding.bytes);
	sv_slot_unmark(layout, frame);
	return coding;
}
