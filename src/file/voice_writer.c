#include "file/voice_writer.h"

#include <math.h>
#include <stdio.h>

#include "base/bytes.h"

#define LOSS_NOTICED_DB 2.5
#define INAUDIBLE_POWER 1e-7 /* -70 dB */

bool sv_voice_writer_open(struct sv_voice_writer *writer, const struct sv_file_kind *kind,
                          const struct sv_file_job *job, struct sv_error *err)
{
	*writer = (struct sv_voice_writer){ .kind = kind, .job = job };
	writer->reader = sv_sound_reader_attach(job->in.fd, job->in.name, 1, 0, err);
	if (writer->reader)
		writer->encoder = sv_encoder_new(&kind->voice, err);
	if (writer->encoder)
		writer->monitor = sv_decoder_new(&kind->voice, err);
	return writer->monitor != NULL;
}

static void measure(struct sv_voice_level *level, const float sound[static SV_FRAME_SAMPLES])
{
	for (size_t i = 0; i < SV_FRAME_SAMPLES; i++) {
		level->sum += sound[i];
		level->squares += sound[i] * sound[i];
	}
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
	measure(&writer->given, sound);
	sv_encode(writer->encoder, sound, frame);
	sv_decode(writer->monitor, frame, sound);
	measure(&writer->kept, sound);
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
			*len += SV_VOICE_TRAILER;
			break;
		}
		if (!write_frame(writer, plain + *len, err))
			return false;
	}
	return true;
}

/* Without the DC offset, which nobody hears. */
static double power_of(const struct sv_voice_level *level, uint64_t samples)
{
	double count = (double)SV_MAX(samples, 1), mean = level->sum / count;

	return SV_MAX(level->squares / count - mean * mean, INAUDIBLE_POWER);
}

void sv_voice_writer_warn(struct sv_voice_writer *writer)
{
	double loss = 10 * log10(power_of(&writer->given, writer->samples) /
	                         power_of(&writer->kept, writer->samples));
	char warning[1024];

	for (const char *text; (text = sv_sound_reader_warning(writer->reader));)
		sv_file_job_warn(writer->job, text);
	if (loss < LOSS_NOTICED_DB)
		return;
	snprintf(warning, sizeof warning,
	         "%s comes out %.0f dB quieter, since much of it lies outside the band of speech; "
	         "without --codec all of it is kept",
	         writer->job->in.name, loss);
	sv_file_job_warn(writer->job, warning);
}

void sv_voice_writer_close(struct sv_voice_writer *writer)
{
	sv_decoder_free(writer->monitor);
	sv_encoder_free(writer->encoder);
	sv_sound_reader_close(writer->reader);
}
