/* Turns a sound file into the plaintext of a voice message, chunk by chunk. */
#pragma once

#include "audio/file/sound_reader.h"
#include "file/voice.h"

struct sv_voice_level {
	double sum, squares;
};

struct sv_voice_writer {
	const struct sv_file_kind *kind;
	const struct sv_file_job *job;
	struct sv_sound_reader *reader;
	struct sv_encoder *encoder;
	struct sv_decoder *monitor; /* hears what the recipient will */
	struct sv_voice_level given, kept;
	uint64_t samples, frames;
	bool sound_ended;
};

/* Close the writer whatever the result. */
SV_MUST_USE bool sv_voice_writer_open(struct sv_voice_writer *writer,
                                      const struct sv_file_kind *kind,
                                      const struct sv_file_job *job, struct sv_error *err);

/* Makes the next chunk's plaintext; less than a full one is the last. */
SV_MUST_USE bool sv_voice_write_chunk(struct sv_voice_writer *writer, uint8_t *plain, size_t *len,
                                      struct sv_error *err);

/* After the last chunk: tells the job's observer of all that did not come through whole. */
void sv_voice_writer_warn(struct sv_voice_writer *writer);

void sv_voice_writer_close(struct sv_voice_writer *writer);
