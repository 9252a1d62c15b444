/* Turns sound, as it comes, into an encrypted voice message or call recording. Each chunk is
 * written as soon as it is full. Calls block: not for audio threads. */
#pragma once

#include "file/chunk_writer.h"
#include "file/voice.h"

struct sv_voice_writer {
	/* May be set after opening, to be shown each coded frame. */
	void (*on_frame)(void *context, const uint8_t *frame);
	void *context;
	uint64_t samples; /* given so far, on each channel */

	struct sv_chunk_writer chunks;
	struct sv_encoder *encoders[SV_FILE_CHANNELS_MAX];
	float pending[SV_FILE_CHANNELS_MAX][SV_FRAME_SAMPLES];
	uint64_t frames, chunk_index;
	uint8_t *chunk;
	size_t chunk_len;
};

/* Keeps the job, for its output and summary, and the header, which has just been made for a voice
 * kind. Close the writer whatever the result. */
SV_MUST_USE bool sv_voice_writer_open(struct sv_voice_writer *writer, struct sv_file_job *job,
                                      const struct sv_file_header *header, struct sv_error *err);

/* Takes `count` samples for each of the kind's channels, interleaved. */
SV_MUST_USE bool sv_voice_writer_put(struct sv_voice_writer *writer, const float *samples,
                                     size_t count, struct sv_error *err);

SV_MUST_USE bool sv_voice_writer_finish(struct sv_voice_writer *writer, struct sv_error *err);

/* Harmless on a zeroed writer. */
void sv_voice_writer_close(struct sv_voice_writer *writer);
