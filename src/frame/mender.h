/* Decodes frame after frame from whatever the store has, and can think again: when a frame turns up
 * after it was concealed, the decoder is rewound and run forward over it. The rest of that frame is
 * then real, and those after it do not inherit the error. */
#pragma once

#include "frame/codec.h"
#include "frame/store.h"

#define SV_MEND_FRAMES 6 /* how far back it can rewind */

struct sv_mender {
	struct sv_decoder *decoder;

	/* The latest frames, from the first that might yet be bettered, and a decoder that stands
	 * just before them. */
	struct sv_decoder *checkpoint;
	struct sv_rendered {
		int64_t number;
		enum sv_source source;
	} doubtful[SV_MEND_FRAMES];
	size_t doubtful_count;
};

/* Free it even if this fails. */
SV_MUST_USE bool sv_mender_init(struct sv_mender *mender, const struct sv_voice_format *format,
                                struct sv_error *err);
void sv_mender_free(struct sv_mender *mender);

/* Renders a frame to follow the last, and says from what. */
enum sv_source sv_mender_render(struct sv_mender *mender, const struct sv_store *store,
                                int64_t number, float sound[static SV_FRAME_SAMPLES]);

/* If the store now allows a better rendering of the last frame, makes it and returns true. */
bool sv_mender_revise(struct sv_mender *mender, const struct sv_store *store,
                      float sound[static SV_FRAME_SAMPLES]);

/* Gives up revising the frames so far. */
void sv_mender_settle(struct sv_mender *mender);
