#include "file/voice_writer.h"

#include <stdlib.h>
#include <string.h>

#include "base/bytes.h"

static const struct sv_file_kind *kind_of(const struct sv_voice_writer *writer)
{
	return &writer->chunks.header->kind;
}

bool sv_voice_writer_open(struct sv_voice_writer *writer, struct sv_file_job *job,
                          const struct sv_file_header *header, struct sv_error *err)
{
	*writer = (struct sv_voice_writer){ .chunk = malloc(sv_file_stride(&header->kind)) };
	sv_chunk_writer_init(&writer->chunks, job, header);
	for (size_t i = 0; i < sv_file_channels(&header->kind); i++) {
		writer->encoders[i] = sv_encoder_new(&header->kind.voice, err);
		if (!writer->encoders[i])
			return false;
	}
	return writer->chunk || sv_fail_memory(err);
}

static bool write_chunk(struct sv_voice_writer *writer, struct sv_error *err)
{
	size_t len = sv_chunk_seal(writer->chunks.header, writer->chunk_index++, writer->chunk,
	                           writer->chunk_len);
	uint8_t digest[SV_FILE_DIGEST];

	writer->chunk_len = 0;
	sv_sha256(digest, writer->chunk, len);
	return sv_chunk_writer_put(&writer->chunks, writer->chunk, len, digest, err);
}

static bool encode_pending(struct sv_voice_writer *writer, struct sv_error *err)
{
	const struct sv_file_kind *kind = kind_of(writer);

	for (size_t i = 0; i < sv_file_channels(kind); i++) {
		uint8_t *frame = writer->chunk + SV_CHUNK_HEAD + writer->chunk_len;

		sv_encode(writer->encoders[i], writer->pending[i], frame);
		writer->chunk_len += kind->voice.frame_bytes;
		if (writer->on_frame)
			writer->on_frame(writer->context, frame);
	}
	memset(writer->pending, 0, sizeof writer->pending);
	writer->frames++;
	return writer->chunk_len < sv_file_chunk_bytes(kind) || write_chunk(writer, err);
}

bool sv_voice_writer_put(struct sv_voice_writer *writer, const float *samples, size_t count,
                         struct sv_error *err)
{
	size_t channels = sv_file_channels(kind_of(writer));

	for (size_t i = 0; i < count; i++) {
		size_t at = (size_t)(writer->samples++ % SV_FRAME_SAMPLES);

		for (size_t channel = 0; channel < channels; channel++)
			writer->pending[channel][at] = *samples++;
		if (at == SV_FRAME_SAMPLES - 1 && !encode_pending(writer, err))
			return false;
	}
	return true;
}

bool sv_voice_writer_finish(struct sv_voice_writer *writer, struct sv_error *err)
{
	const struct sv_file_kind *kind = kind_of(writer);
	uint64_t owed = writer->samples + kind->lead_in;

	/* Frames go on past the sound until the codec has given up what it holds. */
	while (writer->frames * SV_FRAME_SAMPLES < owed)
		if (!encode_pending(writer, err))
			return false;
	sv_store_be16(writer->chunk + SV_CHUNK_HEAD + writer->chunk_len,
	              (uint16_t)(writer->frames * SV_FRAME_SAMPLES - owed));
	writer->chunk_len += SV_VOICE_TRAILER;
	sv_voice_summarise(kind, writer->samples, &writer->chunks.job->summary);
	return write_chunk(writer, err) && sv_chunk_writer_finish(&writer->chunks, err);
}

void sv_voice_writer_close(struct sv_voice_writer *writer)
{
	for (size_t i = 0; i < SV_FILE_CHANNELS_MAX; i++)
		sv_encoder_free(writer->encoders[i]);
	if (writer->chunk)
		sv_wipe(writer->chunk, sv_file_stride(kind_of(writer)));
	free(writer->chunk);
	sv_wipe(writer, sizeof *writer);
}
