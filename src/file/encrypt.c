#include "file/file.h"

#include <math.h>
#include <stdio.h>

#include "audio/file/sound_reader.h"
#include "file/parallel_chunks.h"
#include "file/sniff.h"
#include "file/voice_writer.h"

#define LOSS_NOTICED_DB 2.5
#define INAUDIBLE_POWER 1e-7 /* -70 dB */

struct encryption {
	struct sv_chunk_writer writer;
	struct sv_sniff *sniff; /* written by whichever thread has the first piece */
};

static bool seal_piece(const void *context, struct sv_piece *piece, struct sv_error *err)
{
	const struct encryption *run = context;
	const struct sv_chunk_writer *writer = &run->writer;

	(void)err;
	if (piece->index == 0)
		sv_sniff_take(run->sniff, piece->bytes, piece->len);
	if (piece->is_last)
		writer->job->summary.plain_bytes = piece->index * SV_CHUNK_BYTES + piece->len;
	piece->bytes -= SV_CHUNK_HEAD;
	piece->len = sv_chunk_seal(writer->header, piece->index, piece->bytes, piece->len);
	if (sv_file_needs_digest(writer->job, writer->header))
		sv_sha256(piece->digest, piece->bytes, piece->len);
	return true;
}

static bool write_piece(void *context, const struct sv_piece *piece, struct sv_error *err)
{
	struct encryption *run = context;

	sv_file_job_progress(run->writer.job, piece->index * SV_CHUNK_BYTES);
	return sv_chunk_writer_put(&run->writer, piece->bytes, piece->len, piece->digest, err);
}

static bool encrypt_exact(struct sv_file_job *job, const struct sv_file_header *header,
                          struct sv_error *err)
{
	struct sv_sniff sniff = { 0 };
	struct encryption run = { .sniff = &sniff };
	struct sv_parallel_chunks chunks = { .in = job->in,
		                             .piece_len = SV_CHUNK_BYTES,
		                             .margin_before = SV_CHUNK_HEAD,
		                             .margin_after = SV_SUITE_OVERHEAD_MAX,
		                             .transform = seal_piece,
		                             .deliver = write_piece,
		                             .context = &run };

	sv_chunk_writer_init(&run.writer, job, header);
	if (!sv_parallel_chunks_run(&chunks, err))
		return false;
	sv_sniff_summarise(&sniff, &job->summary);
	return sv_chunk_writer_finish(&run.writer, err);
}

struct level {
	double sum, squares;
};

/* A sound file on its way into a voice message. */
struct transcoding {
	struct sv_sound_reader *reader;
	struct sv_voice_writer writer;
	struct sv_decoder *monitor; /* hears what the recipient will */
	struct level given, kept;
};

static void measure(struct level *level, const float *sound, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		level->sum += sound[i];
		level->squares += sound[i] * sound[i];
	}
}

static void monitor_frame(void *context, const uint8_t *frame)
{
	struct transcoding *run = context;
	float sound[SV_FRAME_SAMPLES];

	sv_decode(run->monitor, frame, sound);
	measure(&run->kept, sound, SV_FRAME_SAMPLES);
	sv_wipe(sound, sizeof sound);
}

/* Without the DC offset, which nobody hears. */
static double power_of(const struct level *level, uint64_t samples)
{
	double count = (double)SV_MAX(samples, 1), mean = level->sum / count;

	return SV_MAX(level->squares / count - mean * mean, INAUDIBLE_POWER);
}

static void warn_of_losses(const struct transcoding *run, const struct sv_file_job *job)
{
	uint64_t samples = run->writer.samples;
	double loss = 10 * log10(power_of(&run->given, samples) / power_of(&run->kept, samples));
	char warning[1024];

	for (const char *text; (text = sv_sound_reader_warning(run->reader));)
		sv_file_job_warn(job, text);
	if (loss < LOSS_NOTICED_DB)
		return;
	snprintf(warning, sizeof warning,
	         "%s comes out %.0f dB quieter, since much of it lies outside the band of speech; "
	         "without --codec all of it is kept",
	         job->in.name, loss);
	sv_file_job_warn(job, warning);
}

/* Each frame depends on those before it, so this is the work of one core. */
static bool transcode(struct transcoding *run, const struct sv_file_job *job, struct sv_error *err)
{
	float sound[SV_FRAME_SAMPLES];
	size_t got = SV_FRAME_SAMPLES;
	bool ok = true;

	run->writer.on_frame = monitor_frame;
	run->writer.context = run;
	while (ok && got == SV_FRAME_SAMPLES) {
		ok = sv_sound_reader_read(run->reader, sound, SV_FRAME_SAMPLES, &got, err) &&
		     sv_voice_writer_put(&run->writer, sound, got, err);
		measure(&run->given, sound, got);
		sv_file_job_progress(job, sv_sound_reader_position(run->reader));
	}
	sv_wipe(sound, sizeof sound);
	return ok && sv_voice_writer_finish(&run->writer, err);
}

static bool encrypt_voice(struct sv_file_job *job, const struct sv_file_header *header,
                          struct sv_error *err)
{
	struct transcoding run = { .reader = sv_sound_reader_attach(job->in.fd, job->in.name, 1,
		                                                    job->channel, err) };

	if (run.reader)
		run.monitor = sv_decoder_new(&header->kind.voice, err);

	bool ok = run.monitor && sv_voice_writer_open(&run.writer, job, header, err) &&
	          transcode(&run, job, err);
	if (ok)
		warn_of_losses(&run, job);
	sv_voice_writer_close(&run.writer);
	sv_decoder_free(run.monitor);
	sv_sound_reader_close(run.reader);
	return ok;
}

bool sv_file_encrypt(struct sv_file_job *job, const struct sv_file_header *header,
                     struct sv_error *err)
{
	return header->kind.is_voice ? encrypt_voice(job, header, err)
	                             : encrypt_exact(job, header, err);
}
