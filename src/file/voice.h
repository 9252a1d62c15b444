/* The plaintext of a voice message: constant-size frames, then the number of samples at the end of
 * the last one that are only padding. */
#pragma once

#include "audio/sound_reader.h"
#include "audio/wav_writer.h"
#include "file/format.h"
#include "file/job.h"
#include "frame/codec.h"

struct sv_file_kind sv_voice_kind(const struct sv_suite *suite,
                                  const struct sv_voice_format *format);

/* Fills in all but `sealed_bytes`. */
void sv_voice_summarise(const struct sv_file_kind *kind, uint64_t samples,
                        struct sv_file_summary *summary);

/* Sound to chunks. The caller sets and frees the first three members, and zeroes the others. */
struct sv_voice_writer {
	const struct sv_file_kind *kind;
	struct sv_sound_reader *reader;
	struct sv_encoder *encoder;
	uint64_t samples, frames;
	bool sound_ended;
};

/* Makes the next chunk's plaintext; less than a full one is the last. */
SV_MUST_USE bool sv_voice_write_chunk(struct sv_voice_writer *writer, uint8_t *plain, size_t *len,
                                      struct sv_error *err);

/* Chunks to a WAV file. */
struct sv_voice_reader {
	const struct sv_file_kind *kind;
	const char *name;
	struct sv_decoder *decoder; /* NULL if samples are only counted */
	struct sv_wav_writer wav;
	float held[SV_FRAME_SAMPLES]; /* the latest frame, which may turn out to end in padding */
	size_t held_count, lead_in;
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
