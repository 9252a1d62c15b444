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

static enum sv_scheme_id scheme_of(const struct sv_store *store, const struct sv_stored *frame)
{
	return sv_slot_scheme(&store->format, frame->slot);
}

static size_t piece_bytes(const struct sv_store *store, const struct sv_stored *frame)
{
	return sv_scheme_piece_bytes(scheme_of(store, frame), &store->format);
}

/* Just after a change of scheme, parity may cover only the start of a frame. */
static bool is_whole(const struct sv_store *store, const struct sv_stored *frame)
{
	return frame && frame->known >= piece_bytes(store, frame);
}

/* If just one term of a parity piece is unknown, rebuilds it and returns true. */
static bool solve(struct sv_store *store, const struct sv_stored *carrier, unsigned parity_index)
{
	const struct sv_parity *parity =
		&sv_schemes[scheme_of(store, carrier)].parity[parity_index];
	size_t bytes = piece_bytes(store, carrier);
	const struct sv_stored *other = NULL;
	unsigned unknown_count = 0;
	int64_t unknown = 0;

	for (unsigned t = 0; t < parity->term_count; t++) {
		int64_t number =
			carrier->number - parity->back[t] * store->format.frames_per_packet;
		const struct sv_stored *term = find(store, number);

		if (term && term->known >= bytes) {
			other = term;
		} else {
			unknown = number;
			unknown_count++;
		}
	}

	struct sv_stored *rebuilt = unknown_count == 1 ? claim(store, unknown) : NULL;

	if (!rebuilt)
		return false;
	memcpy(rebuilt->slot, carrier->slot + (1 + parity_index) * bytes, bytes);
	for (size_t i = 0; other && i < bytes; i++)
		rebuilt->slot[i] ^= other->slot[i];
	rebuilt->known = bytes;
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
			for (unsigned p = 0; p < sv_schemes[scheme_of(store, carrier)].parity_count;
			     p++)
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
		frame->known = store->format.frame_bytes;
		rebuild_around(store, number);
	}
	return true;
}

enum sv_source sv_store_source(const struct sv_store *store, int64_t number)
{
	const struct sv_stored *frame = find(store, number), *next = find(store, number + 1);

	if (is_whole(store, frame))
		return frame->received ? SV_SOURCE_PACKET : SV_SOURCE_PARITY;
	if (is_whole(store, next) && scheme_of(store, next) == SV_SCHEME_ROUGH_COPY)
		return SV_SOURCE_ROUGH_COPY;
	return SV_SOURCE_NONE;
}

size_t sv_store_read(const struct sv_store *store, int64_t number,
                     uint8_t frame[static SV_FRAME_BYTES_MAX])
{
	const struct sv_stored *stored = &store->frames[number % SV_STORE_FRAMES];
	size_t bytes = piece_bytes(store, stored);

	memcpy(frame, stored->slot, bytes);
	sv_slot_unmark(&store->format, frame);
	return bytes;
}

sv_time sv_store_arrival(const struct sv_store *store, int64_t number)
{
	return store->frames[number % SV_STORE_FRAMES].arrival;
}
