#include "frame/frame_buffer.h"

#include <string.h>

enum {
	/* How many packets either side of a new one can have parity that it makes useful. */
	REBUILD_SPAN = 2 * SV_SCHEME_REACH,
};

void sv_frame_buffer_init(struct sv_frame_buffer *store, const struct sv_voice_format *format)
{
	store->format = *format;
	for (size_t i = 0; i < SV_FRAME_BUFFER_FRAMES; i++)
		store->frames[i] = (struct sv_buffered_frame){ .number = -1 };
}

static const struct sv_buffered_frame *find(const struct sv_frame_buffer *store, int64_t number)
{
	if (number < 0 || store->frames[number % SV_FRAME_BUFFER_FRAMES].number != number)
		return NULL;
	return &store->frames[number % SV_FRAME_BUFFER_FRAMES];
}

/* Finds a frame or makes room for it; NULL if a later one has its place. */
static struct sv_buffered_frame *claim(struct sv_frame_buffer *store, int64_t number)
{
	if (number < 0)
		return NULL;

	struct sv_buffered_frame *frame = &store->frames[number % SV_FRAME_BUFFER_FRAMES];

	if (frame->number < number)
		*frame = (struct sv_buffered_frame){ .number = number };
	return frame->number == number ? frame : NULL;
}

static enum sv_scheme_id scheme_of(const struct sv_frame_buffer *store,
                                   const struct sv_buffered_frame *frame)
{
	return sv_slot_scheme(&store->format, frame->slot);
}

static size_t piece_bytes(const struct sv_frame_buffer *store,
                          const struct sv_buffered_frame *frame)
{
	return sv_scheme_piece_bytes(scheme_of(store, frame), &store->format);
}

/* Just after a change of scheme, parity may cover only the start of a frame. */
static bool is_whole(const struct sv_frame_buffer *store, const struct sv_buffered_frame *frame)
{
	return frame && frame->known >= piece_bytes(store, frame);
}

/* If just one term of a parity piece is unknown, rebuilds it and returns true. */
static bool solve(struct sv_frame_buffer *store, const struct sv_buffered_frame *carrier,
                  unsigned parity_index)
{
	const struct sv_parity *parity =
		&sv_schemes[scheme_of(store, carrier)].parity[parity_index];
	size_t bytes = piece_bytes(store, carrier);
	const struct sv_buffered_frame *other = NULL;
	unsigned unknown_count = 0;
	int64_t unknown = 0;

	for (unsigned t = 0; t < parity->term_count; t++) {
		int64_t number =
			carrier->number - parity->back[t] * store->format.frames_per_packet;
		const struct sv_buffered_frame *term = find(store, number);

		if (term && term->known >= bytes) {
			other = term;
		} else {
			unknown = number;
			unknown_count++;
		}
	}

	struct sv_buffered_frame *rebuilt = unknown_count == 1 ? claim(store, unknown) : NULL;

	if (!rebuilt)
		return false;
	memcpy(rebuilt->slot, carrier->slot + (1 + parity_index) * bytes, bytes);
	for (size_t i = 0; other && i < bytes; i++)
		rebuilt->slot[i] ^= other->slot[i];
	rebuilt->known = bytes;
	return true;
}

static void rebuild_around(struct sv_frame_buffer *store, int64_t number)
{
	int64_t stride = store->format.frames_per_packet;

	for (bool progress = true; progress;) {
		progress = false;
		for (int64_t step = -REBUILD_SPAN; step <= REBUILD_SPAN; step++) {
			const struct sv_buffered_frame *carrier =
				find(store, number + step * stride);

			if (!carrier || !carrier->received)
				continue;
			for (unsigned p = 0; p < sv_schemes[scheme_of(store, carrier)].parity_count;
			     p++)
				progress |= solve(store, carrier, p);
		}
	}
}

bool sv_frame_buffer_put(struct sv_frame_buffer *store, uint32_t counter, const uint8_t *payload,
                         sv_time arrival)
{
	for (unsigned i = 0; i < store->format.frames_per_packet; i++) {
		int64_t number = (int64_t)counter * store->format.frames_per_packet + i;
		struct sv_buffered_frame *frame = claim(store, number);

		if (!frame || frame->received)
			return false;
		sv_slot_load(&store->format, payload, i, frame->slot);
		frame->received = true;
		frame->arrival = arrival;
		frame->known = store->format.frame_bytes;
		rebuild_around(store, number);
	}
	return true;
}

enum sv_frame_source sv_frame_buffer_source(const struct sv_frame_buffer *store, int64_t number)
{
	const struct sv_buffered_frame *frame = find(store, number),
				       *next = find(store, number + 1);

	if (is_whole(store, frame))
		return frame->received ? SV_SOURCE_PACKET : SV_SOURCE_PARITY;
	if (is_whole(store, next) && scheme_of(store, next) == SV_SCHEME_ROUGH_COPY)
		return SV_SOURCE_ROUGH_COPY;
	return SV_SOURCE_NONE;
}

size_t sv_frame_buffer_read(const struct sv_frame_buffer *store, int64_t number,
                            uint8_t frame[static SV_FRAME_BYTES_MAX])
{
	const struct sv_buffered_frame *stored = &store->frames[number % SV_FRAME_BUFFER_FRAMES];
	size_t bytes = piece_bytes(store, stored);

	memcpy(frame, stored->slot, bytes);
	sv_slot_unmark(&store->format, frame);
	return bytes;
}

sv_time sv_frame_buffer_arrival(const struct sv_frame_buffer *store, int64_t number)
{
	return store->frames[number % SV_FRAME_BUFFER_FRAMES].arrival;
}
