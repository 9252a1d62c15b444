/* The frames that have lately arrived, and those that parity has rebuilt from them. Frames are
 * numbered from the call's first: counter * frames_per_packet + place in the packet. */
#pragma once

#include "frame/payload.h"

#define SV_STORE_FRAMES 128

struct sv_store {
	struct sv_voice_format format;
	struct sv_stored {
		int64_t number;
		bool received;
		sv_time arrival;
		size_t known; /* bytes, from the start of the slot */
		uint8_t slot[SV_FRAME_BYTES_MAX];
	} frames[SV_STORE_FRAMES];
};

/* What there is to play a frame from, worst first. */
enum sv_source {
	SV_SOURCE_NONE,
	SV_SOURCE_ROUGH_COPY, /* in the next frame */
	SV_SOURCE_PARITY,
	SV_SOURCE_PACKET,
};

void sv_store_init(struct sv_store *store, const struct sv_voice_format *format);

/* False if the packet is already there, or too old to keep. */
bool sv_store_put(struct sv_store *store, uint32_t counter, const uint8_t *payload,
                  sv_time arrival);

enum sv_source sv_store_source(const struct sv_store *store, int64_t number);

/* Copies out a frame whose source is parity or its packet, and returns its size. */
size_t sv_store_read(const struct sv_store *store, int64_t number,
                     uint8_t frame[static SV_FRAME_BYTES_MAX]);

/* For a frame whose source is its packet. */
sv_time sv_store_arrival(const struct sv_store *store, int64_t number);
