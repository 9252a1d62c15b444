/* The frames that have lately arrived, and those that parity has rebuilt from them. Frames are
 * numbered from the call's first. */
#pragma once

#include "frame/codec.h"
#include "frame/payload.h"

#define SV_FRAME_BUFFER_FRAMES 128

struct sv_frame_buffer {
	struct sv_buffered_frame {
		int64_t number;
		bool received;
		sv_time arrival;
		struct sv_layout layout; /* of its packet, with the slot's own scheme */
		size_t known;            /* bytes, from the start of the slot */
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

void sv_frame_buffer_init(struct sv_frame_buffer *buffer);

/* `first` is the number of the payload's first frame. False if that is already there, or too old to
 * keep. */
bool sv_frame_buffer_put(struct sv_frame_buffer *buffer, int64_t first,
                         const struct sv_layout *layout, const uint8_t *payload, sv_time arrival);

enum sv_frame_source sv_frame_buffer_source(const struct sv_frame_buffer *buffer, int64_t number);

/* Copies out a frame whose source is parity or its packet, and says how it is coded. */
struct sv_coding sv_frame_buffer_read(const struct sv_frame_buffer *buffer, int64_t number,
                                      uint8_t frame[static SV_FRAME_BYTES_MAX]);

/* For a frame whose source is its packet. */
const struct sv_buffered_frame *sv_frame_buffer_at(const struct sv_frame_buffer *buffer,
                                                   int64_t number);
