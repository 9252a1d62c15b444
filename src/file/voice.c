#include "file/voice.h"

#include <stdio.h>
#include <string.h>

#include "base/bytes.h"

#define TRAILER 2

struct sv_file_kind sv_voice_kind(const struct sv_suite *suite,
                                  const struct sv_voice_format *format)
{
	return (struct sv_file_kind){ .suite = suite,
		                      .is_voice = true,
		                      .voice = *format,
		                      .lead_in = (unsigned)sv_codec_delay(format) };
}

void sv_voice_summarise(const struct sv_file_kind *kind, uint64_t samples,
                        struct sv_file_summary *summary)
{
	summary->plain_bytes = sv_wav_writer_offset(samples);
	summary->seconds = (double)samples / SV_SAMPLE_RATE;
	snprintf(summary->format, sizeof summary->format, "lossy voice message (%s, %.3g kbit/s)",
	         sv_codec_name(kind->voice.codec), sv_voice_kbit_per_s(&kind->voice));
}

/* Frames go on past the sound until the codec has given up what it holds. */
static bool owes_frames(const struct sv_voice_writer *writer)
{
	return !writer->sound_ended ||
	       writer->frames * SV_FRAME_SAMPLES < writer->samples + writer->kind->lead_in;
}

static bool write_frame(struct sv_voice_writer *writer, uint8_t *frame, struct sv_error *err)
{
	float sound[SV_FRAME_SAMPLES] = { 0 };
	size_t got = 0;

	if (!writer->sound_ended &&
	    !sv_sound_reader_read(writer->reader, sound, SV_FRAME_SAMPLES, &got, err))
		return false;
	writer->sound_ended = got < SV_FRAME_SAMPLES;
	writer->samples += got;
	writer->frames++;
	sv_encode(writer->encoder, sound, frame);
	sv_wipe(sound, sizeof sound);
	return true;
}

bool sv_voice_write_chunk(struct sv_voice_writer *writer, uint8_t *plain, size_t *len,
                          struct sv_error *err)
{
	const struct sv_file_kind *kind = writer->kind;

	for (*len = 0; *len < sv_file_chunk_bytes(kind); *len += kind->voice.frame_bytes) {
		if (!owes_frames(writer)) {
			uint64_t decoded = writer->frames * SV_FRAME_SAMPLES - kind->lead_in;

			sv_store_be16(plain + *len, (uint16_t)(decoded - writer->samples));
			*len += TRAILER;
			break;
		}
		if (!write_frame(writer, plain + *len, err))
			return false;
	}
	return true;
}

bool sv_voice_reader_open(struct sv_voice_reader *reader, const struct sv_file_kind *kind,
                          const struct sv_file_job *job, struct sv_error *err)
{
	*reader = (struct sv_voice_reader){ .kind = kind,
		                            .name = job->in.name,
		                            .lead_in = kind->lead_in };
	if (job->out.fd < 0)
		return true;
	reader->decoder = sv_decoder_create(&kind->voice, err);
	return reader->decoder &&
	       sv_wav_writer_attach(&reader->wav, job->out.fd, job->out.name, err);
}

static bool release_held(struct sv_voice_reader *reader, struct sv_error *err)
{
	size_t skipped = SV_MIN(reader->lead_in, reader->held_count);
	size_t count = reader->held_count - skipped;

	reader->lead_in -= skipped;
	reader->held_count = 0;
	reader->samples += count;
	return !reader->decoder ||
	       sv_wav_writer_write(&reader->wav, reader->held + skipped, count, err);
}

static bool read_trailer(struct sv_voice_reader *reader, const uint8_t *trailer, size_t len,
                         struct sv_error *err)
{
	if (len != TRAILER || sv_load_be16(trailer) > reader->held_count)
		return sv_fail(err, SV_EXIT_AUTH, "ask the sender which program made it",
		               "%s is a voice message with a malformed end", reader->name);
	reader->held_count -= sv_load_be16(trailer);
	return true;
}

bool sv_voice_read_chunk(struct sv_voice_reader *reader, const uint8_t *plain, size_t len,
                         struct sv_error *err)
{
	size_t frame_bytes = reader->kind->voice.frame_bytes, at = 0;

	for (; len - at >= frame_bytes; at += frame_bytes) {
		if (!release_held(reader, err))
			return false;
		if (plain && reader->decoder)
			sv_decode(reader->decoder, plain + at, reader->held);
		else if (reader->decoder)
			memset(reader->held, 0, sizeof reader->held);
		reader->held_count = SV_FRAME_SAMPLES;
	}
	return !plain || len == sv_file_chunk_bytes(reader->kind) ||
	       read_trailer(reader, plain + at, len - at, err);
}

uint64_t sv_voice_reader_position(const struct sv_voice_reader *reader)
{
	return reader->samples + reader->held_count - SV_MIN(reader->lead_in, reader->held_count);
}

bool sv_voice_reader_finish(struct sv_voice_reader *reader, struct sv_error *err)
{
	return release_held(reader, err) &&
	       (!reader->decoder || sv_wav_writer_finish(&reader->wav, err));
}

void sv_voice_reader_close(struct sv_voice_reader *reader)
{
	sv_decoder_free(reader->decoder);
	sv_wipe(reader, sizeof *reader);
}
