#include "file/sink.h"

#include <string.h>

#include "base/io.h"

bool sv_sink_open(struct sv_sink *sink, const struct sv_file_kind *kind, struct sv_file_job *job,
                  struct sv_error *err)
{
	*sink = (struct sv_sink){ .kind = kind, .job = job };
	return !kind->is_voice || sv_voice_reader_open(&sink->voice, kind, job, err);
}

static bool compare(struct sv_file_job *job, const uint8_t *plain, size_t len, struct sv_error *err)
{
	uint8_t found[SV_CHUNK_BYTES];
	size_t got = 0;
	bool ok = sv_read_full(job->out.fd, job->out.name, found, len, &got, err);

	job->summary.output_differs |= got < len || memcmp(found, plain, len) != 0;
	sv_wipe(found, len);
	return ok;
}

static bool write_exact(struct sv_sink *sink, const uint8_t *bytes, size_t len,
                        struct sv_error *err)
{
	const struct sv_file_end *out = &sink->job->out;

	sink->bytes += len;
	if (sink->job->compares)
		return compare(sink->job, bytes, len, err);
	return out->fd < 0 || sv_write_full(out->fd, out->name, bytes, len, err);
}

bool sv_sink_put(struct sv_sink *sink, const uint8_t *plain, size_t len, struct sv_error *err)
{
	if (sink->kind->is_voice)
		return sv_voice_read_chunk(&sink->voice, plain, len, err);
	if (sink->bytes == 0)
		sv_sniff_take(&sink->sniff, plain, len);
	return write_exact(sink, plain, len, err);
}

static bool put_silence(struct sv_sink *sink, uint64_t len, struct sv_error *err)
{
	uint8_t silence[4096];
	bool is_voice = sink->kind->is_voice;
	size_t most = is_voice ? sv_file_chunk_bytes(sink->kind) : sizeof silence;

	memset(silence, sv_sniff_silence(&sink->sniff), sizeof silence);
	for (size_t step; len > 0; len -= step) {
		step = (size_t)SV_MIN(len, (uint64_t)most);
		if (is_voice ? !sv_voice_read_chunk(&sink->voice, NULL, step, err)
		             : !write_exact(sink, silence, step, err))
			return false;
	}
	return true;
}

/* An empty gap at the present end of the output. */
static struct sv_file_gap position(const struct sv_sink *sink)
{
	uint64_t samples = sv_voice_reader_position(&sink->voice);

	if (sink->kind->is_voice)
		return (struct sv_file_gap){ .offset = sv_voice_wav_offset(sink->kind, samples),
			                     .start = (double)samples / SV_SAMPLE_RATE };
	return (struct sv_file_gap){ .offset = sink->bytes,
		                     .start = sv_sniff_seconds_at(&sink->sniff, sink->bytes) };
}

bool sv_sink_put_gap(struct sv_sink *sink, uint64_t len, struct sv_error *err)
{
	const struct sv_file_observer *observer = &sink->job->observer;
	struct sv_file_gap gap = position(sink);

	if (!put_silence(sink, len, err))
		return false;

	struct sv_file_gap end = position(sink);
	gap.len = end.offset - gap.offset;
	gap.seconds = end.start - gap.start;
	if (gap.len > 0 && observer->gap)
		observer->gap(observer->context, &gap);
	return true;
}

bool sv_sink_finish(struct sv_sink *sink, struct sv_error *err)
{
	struct sv_file_summary *summary = &sink->job->summary;

	if (!sink->kind->is_voice) {
		summary->plain_bytes = sink->bytes;
		sv_sniff_summarise(&sink->sniff, summary);
		return true;
	}
	sv_voice_summarise(sink->kind, sv_voice_reader_position(&sink->voice), summary);
	return sv_voice_reader_finish(&sink->voice, err);
}

void sv_sink_close(struct sv_sink *sink)
{
	sv_voice_reader_close(&sink->voice);
}
