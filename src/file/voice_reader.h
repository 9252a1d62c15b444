/* Turns the plaintext of a voice message, chunk by chunk, into a WAV file. */
#pragma once

#include "audio/file/wav_writer.h"
#include "file/voice.h"

struct sv_voice_reader {
	const struct sv_file_kind *kind;
	const char *name;
	struct sv_decoder *decoders[SV_FILE_CHANNELS_MAX]; /* NULL if samples are only counted */
	struct sv_wav_writer wav;
	/* The latest frame, which may turn out to end in padding. */
	float held[SV_FILE_CHANNELS_MAX * SV_FRAME_SAMPLES];
	size_t held_count;
	size_t lead_in; /* samples still to be dropped */
	uint64_t samples;
};

/* Close the reader whatever the result. */
SV_MUST_USE bool sv_voice_reader_open(struct sv_voice_reader *reader,
                                      const struct sv_file_kind *kind,
                                      const struct sv_file_job *job, struct sv_error *err);

/* Takes authentic plaintext, or silence in place of `len` bytes of it if `plain` is NULL. */
SV_MUST_USE bool sv_voice_read_chunk(struct sv_voice_reader *reader, const uint8_t *plain,
                                     size_t len, struct sv_error *err);

/* The samples so far, the held ones too. */
uint64_t sv_voice_reader_position(const struct sv_voice_reader *reader);

SV_MUST_USE bool sv_voice_reader_finish(struct sv_voice_reader *reader, struct sv_error *err);
void sv_voice_reader_close(struct sv_voice_reader *reader);
