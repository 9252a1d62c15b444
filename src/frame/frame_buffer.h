/* The frames that have lately arrived, and those that parity has rebuilt from them. Frames are
 * numbered from the call's first: counter * frames_per_packet + place in the packet. */
#pragma once

#include "frame/payload.h"

#define SV_FRAME_BUFFER_FRAMES 128

struct sv_frame_buffer {
	struct sv_voice_format format;
	struct sv_buffered_frame {
		int64_t number;
		bool received;
		sv_time arrival;
		size_t known; /* bytes, from the start of the slot */
		uint8_t slot[SV_FRAME_BYTES_MAX];
	} frames[SV_FRAME_BUFFER_FRAMES];
};

/* What there is to play a frame from, worst first. */
enum sv_frame_source {
	SV_SOURCE_NONE,
	SV_SOURCE_ROUGH_COPY, /* in the next frame */
	SV_SOURCE_PARITY,
	SV_SOURCE_PACKET,
};

void sv_frame_buffer_init(struct sv_frame_buffer *store, const struct sv_voice_format *format);

/* False if the packet is already there, or too old to keep. */
bool sv_frame_buffer_put(struct sv_frame_buffer *store, uint32_t counter, const uint8_t *payload,
                         sv_time arrival);

enum sv_frame_source sv_frame_buffer_source(const struct sv_frame_buffer *store, int64_t number);

/* Copies out a frame whose source is parity or its packet, and returns its size. */
size_t sv_frame_buffer_read(const struct sv_frame_buffer *store, int64_t number,
                            uint8_t frame[static SV_FRAME_BYTES_MAX]);

/* For a frame whose source is its packet. */
sv_time sv_frame_buffer_arrival(const struct sv_frame_buffer *store, int64_t number);
