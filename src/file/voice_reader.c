#include "file/voice_reader.h"

#include <string.h>

#include "base/bytes.h"

bool sv_voice_reader_open(struct sv_voice_reader *reader, const struct sv_file_kind *kind,
                          const struct sv_file_job *job, struct sv_error *err)
{
	*reader = (struct sv_voice_reader){ .kind = kind,
		                            .name = job->in.name,
		                            .lead_in = kind->lead_in };
	if (job->out.fd < 0)
		return true;
	for (size_t i = 0; i < sv_file_channels(kind); i++) {
		reader->decoders[i] = sv_decoder_new(&kind->voice, err);
		if (!reader->decoders[i])
			return false;
	}
	return sv_wav_writer_attach(&reader->wav, job->out.fd, job->out.name,
	                            sv_file_channels(kind), err);
}

static bool release_held(struct sv_voice_reader *reader, struct sv_error *err)
{
	size_t skipped = SV_MIN(reader->lead_in, reader->held_count);
	size_t count = reader->held_count - skipped;

	reader->lead_in -= skipped;
	reader->held_count = 0;
	reader->samples += count;
	return !reader->decoders[0] ||
	       sv_wav_writer_write(&reader->wav, reader->held + skipped * reader->wav.channels,
	                           count, err);
}

static bool read_trailer(struct sv_voice_reader *reader, const uint8_t *trailer, size_t len,
                         struct sv_error *err)
{
	if (len != SV_VOICE_TRAILER || sv_load_be16(trailer) > reader->held_count)
		return sv_fail(err, SV_EXIT_AUTH, "ask the sender which program made it",
		               "%s is a voice message with a malformed end", reader->name);
	reader->held_count -= sv_load_be16(trailer);
	return true;
}

static void decode(struct sv_voice_reader *reader, const uint8_t *frames)
{
	size_t channels = sv_file_channels(reader->kind);
	float sound[SV_FRAME_SAMPLES];

	for (size_t channel = 0; channel < channels; channel++) {
		sv_decode(reader->decoders[channel],
		          frames + channel * reader->kind->voice.frame_bytes, sound);
		for (size_t i = 0; i < SV_FRAME_SAMPLES; i++)
			reader->held[i * channels + channel] = sound[i];
	}
	sv_wipe(sound, sizeof sound);
}

bool sv_voice_read_chunk(struct sv_voice_reader *reader, const uint8_t *plain, size_t len,
                         struct sv_error *err)
{
	size_t frame_bytes = sv_file_frame_bytes(reader->kind), at = 0;

	for (; len - at >= frame_bytes; at += frame_bytes) {
		if (!release_held(reader, err))
			return false;
		if (plain && reader->decoders[0])
			decode(reader, plain + at);
		else if (reader->decoders[0])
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
	       (!reader->decoders[0] || sv_wav_writer_finish(&reader->wav, err));
}

void sv_voice_reader_close(struct sv_voice_reader *reader)
{
	for (size_t i = 0; i < SV_FILE_CHANNELS_MAX; i++)
		sv_decoder_free(reader->decoders[i]);
	sv_wipe(reader, sizeof *reader);
}
