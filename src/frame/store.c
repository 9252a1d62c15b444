#include "frame/store.h"

#include <string.h>

enum {
	/* How many packets either side of a new one can have parity that it makes useful. */
	REBUILD_SPAN = 2 * SV_SCHEME_REACH,
};

void sv_store_init(struct sv_store *store, const struct sv_voice_format *format)
{
	store->format = *format;
	for (size_t i = 0; i < SV_STORE_FRAMES; i++)
		store->frames[i] = (struct sv_stored){ .number = -1 };
}

static const struct sv_stored *find(const struct sv_store *store, int64_t number)
{
	if (number < 0 || store->frames[number % SV_STORE_FRAMES].number != number)
		return NULL;
	return &store->frames[number % SV_STORE_FRAMES];
}

/* Finds a frame or makes room for it; NULL if a later one has its place. */
static struct sv_stored *claim(struct sv_store *store, int64_t number)
{
	if (number < 0)
		return NULL;

	struct sv_stored *frame = &store->frames[number % SV_STORE_FRAMES];

	if (frame->number < number)
		*frame = (struct sv_stored){ .number = number };
	return frame->number == number ? frame : NULL;
}

static bool has_piece(const struct sv_stored *frame, unsigned pieces, unsigned piece)
{
	return frame && (frame->received || (frame->pieces == pieces && frame->known >> piece & 1));
}

static const struct sv_scheme *scheme_of(const struct sv_store *store, const struct sv_stored *frame)
{
	return &sv_schemes[sv_slot_scheme(&store->format, frame->slot)];
}

/* Pieces rebuilt across a change of scheme may not add up to the frame. */
static bool is_whole(const struct sv_store *store, const struct sv_stored *frame)
{
	if (!frame || frame->received)
		return frame;
	if (!(frame->known & 1))
		return false;

	size_t leading = frame->known & 2 ? 2 : 1;

	return leading * (store->format.frame_bytes / frame->pieces) >=
	       sv_scheme_frame_bytes(scheme_of(store, frame), &store->format);
}

/* If just one term of a parity piece is unknown, rebuilds it and returns true. */
static bool solve(struct sv_store *store, const struct sv_stored *carrier, unsigned parity_index)
{
	const struct sv_scheme *scheme = scheme_of(store, carrier);
	const struct sv_parity *parity = &scheme->parity[parity_index];
	size_t bytes = sv_scheme_piece_bytes(scheme, &store->format);
	unsigned pieces = sv_scheme_pieces(scheme), unknown_count = 0, unknown_piece = 0;
	int64_t unknown_number = 0;
	uint8_t sum[SV_FRAME_BYTES_MAX];

	memcpy(sum, carrier->slot + (scheme->frame_pieces + parity_index) * bytes, bytes);
	for (unsigned t = 0; t < parity->term_count; t++) {
		struct sv_term term = parity->terms[t];
		int64_t number = carrier->number - term.back * store->format.frames_per_packet;
		const struct sv_stored *frame = find(store, number);

		if (has_piece(frame, pieces, term.piece)) {
			for (size_t i = 0; i < bytes; i++)
				sum[i] ^= frame->slot[term.piece * bytes + i];
		} else {
			unknown_count++;
			unknown_number = number;
			unknown_piece = term.piece;
		}
	}

	struct sv_stored *rebuilt = unknown_count == 1 ? claim(store, unknown_number) : NULL;

	if (!rebuilt || (rebuilt->known && rebuilt->pieces != pieces))
		return false;
	memcpy(rebuilt->slot + unknown_piece * bytes, sum, bytes);
	rebuilt->pieces = pieces;
	rebuilt->known |= 1U << unknown_piece;
	return true;
}

static void rebuild_around(struct sv_store *store, int64_t number)
{
	int64_t stride = store->format.frames_per_packet;

	for (bool progress = true; progress;) {
		progress = false;
		for (int64_t step = -REBUILD_SPAN; step <= REBUILD_SPAN; step++) {
			const struct sv_stored *carrier = find(store, number + step * stride);

			if (!carrier || !carrier->received)
				continue;
			for (unsigned p = 0; p < scheme_of(store, carrier)->parity_pieces; p++)
				progress |= solve(store, carrier, p);
		}
	}
}

bool sv_store_put(struct sv_store *store, uint32_t counter, const uint8_t *payload, sv_time arrival)
{
	for (unsigned i = 0; i < store->format.frames_per_packet; i++) {
		int64_t number = (int64_t)counter * store->format.frames_per_packet + i;
		struct sv_stored *frame = claim(store, number);

		if (!frame || frame->received)
			return false;
		sv_slot_load(&store->format, payload, i, frame->slot);
		frame->received = true;
		frame->arrival = arrival;
		rebuild_around(store, number);
	}
	return true;
}

enum sv_source sv_store_source(const struct sv_store *store, int64_t number)
{
	const struct sv_stored *frame = find(store, number), *next = find(store, number + 1);

	if (is_whole(store, frame))
		return frame->received ? SV_SOURCE_PACKET : SV_SOURCE_PARITY;
	if (is_whole(store, next) && scheme_of(store, next) == &sv_schemes[SV_SCHEME_ROUGH_COPY])
		return SV_SOURCE_ROUGH_COPY;
	return SV_SOURCE_NONE;
}

size_t sv_store_read(const struct sv_store *store, int64_t number,
                     uint8_t frame[static SV_FRAME_BYTES_MAX])
{
	const struct sv_stored *stored = &store->frames[number % SV_STORE_FRAMES];
	size_t bytes = sv_scheme_frame_bytes(scheme_of(store, stored), &store->format);

	memcpy(frame, stored->slot, bytes);
	sv_slot_unmark(&store->format, frame);
	return bytes;
}

sv_time sv_store_arrival(const struct sv_store *store, int64_t number)
{
	return store->frames[number % SV_STORE_FRAMES].arrival;
}
