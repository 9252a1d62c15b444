/* Decodes frame after frame from whatever the buffer has, and can think again: when a frame turns
 * up after it was concealed, the decoder is rewound and run forward over it. The rest of that frame
 * is then real, and those after it do not inherit the error. */
#pragma once

#include "frame/codec.h"
#include "frame/frame_buffer.h"

#define SV_REPAIR_FRAMES 6 /* how far back it can rewind */

struct sv_repair_decoder {
	struct sv_decoder *decoder;

	/* The latest frames, from the first that might yet be bettered, and a decoder that stands
	 * just before them. */
	struct sv_decoder *checkpoint;
	struct sv_rendered {
		int64_t number;
		enum sv_frame_source source;
	} doubtful[SV_REPAIR_FRAMES];
	size_t doubtful_count;
	bool has_run_on; /* past them all, through a stall: it can go back, but not revise */
};

/* Free it even if this fails. */
SV_MUST_USE bool sv_repair_decoder_init(struct sv_repair_decoder *repair,
                                        const struct sv_voice_format *format, struct sv_error *err);
void sv_repair_decoder_free(struct sv_repair_decoder *repair);

/* Renders a frame to follow the last, and says from what. */
enum sv_frame_source sv_repair_decoder_render(struct sv_repair_decoder *repair,
                                              const struct sv_frame_buffer *buffer, int64_t number,
                                              float sound[static SV_FRAME_SAMPLES]);

/* If the buffer now allows a better rendering of the last frame, makes it and returns true. */
bool sv_repair_decoder_revise(struct sv_repair_decoder *repair,
                              const struct sv_frame_buffer *buffer,
                              float sound[static SV_FRAME_SAMPLES]);

/* Makes ready to render a frame again as if those from it on had not been, where it still can. */
void sv_repair_decoder_rewind(struct sv_repair_decoder *repair,
                              const struct sv_frame_buffer *buffer, int64_t number);

/* Gives up revising the frames so far. */
void sv_repair_decoder_settle(struct sv_repair_decoder *repair);
