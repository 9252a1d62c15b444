/* Sound that libsndfile decodes: compressed WAV, and every other kind of file. libsndfile wants to
 * seek, so it is shown a stand-in file, with a header that can be read twice. */
#pragma once

#include <sndfile.h>

#include "audio/file/wav.h"

#define SV_CODED_LOOK 16 /* bytes of samples that can be read twice */

struct sv_coded {
	unsigned channels, rate;
	bool incomplete;    /* set at the end: the file promised more, or the decoder gave up */
	bool may_be_joined; /* at the end, the source is where another part would begin */

	SNDFILE *file;
	SF_INFO info;
	uint64_t frames_read, start;
	bool is_flac;
	struct sv_source *source;
	struct sv_wav *wav;

	/* The stand-in is `head`, then the rest of the stream or, if `file_offset` is not negative,
	 * of the source's file from there. */
	const uint8_t *head;
	sf_count_t head_len, streamed, file_offset, length, position;
	uint8_t head_storage[SV_WAV_FORMAT_MAX + 32 + SV_CODED_LOOK];
};

/* Decodes the samples of `wav`, or if that is NULL the next part of `source`. `coded` must stay
 * where it is. Close it whatever the result. */
SV_MUST_USE bool sv_coded_open(struct sv_coded *coded, struct sv_source *source, struct sv_wav *wav,
                               struct sv_error *err);

/* Reads interleaved frames; 0 at the end. */
size_t sv_coded_read(struct sv_coded *coded, float *samples, size_t frames);

/* Harmless on a zeroed one. */
void sv_coded_close(struct sv_coded *coded);
