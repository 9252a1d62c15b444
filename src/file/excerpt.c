#include "file/excerpt.h"

#include <math.h>
#include <sndfile.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/bytes.h"
#include "base/io.h"
#include "file/chunk.h"
#include "file/voice_reader.h"

#define NO_CHUNK UINT64_MAX
#define SETTLING_FRAMES 8 /* that a decoder hears before its output is used */
#define BLOCK_SAMPLES 4096

static bool open_chunk(struct sv_excerpt *excerpt, uint64_t index, struct sv_error *err)
{
	uint64_t stride = sv_file_stride(&excerpt->header->kind), at = index * stride;
	uint64_t left = excerpt->sealed_len - SV_MIN(at, excerpt->sealed_len);

	if (index == excerpt->chunk_index)
		return true;
	excerpt->chunk_index = NO_CHUNK;

	ssize_t got = pread(excerpt->in.fd, excerpt->chunk, (size_t)SV_MIN(left, stride),
	                    (off_t)(excerpt->start + at));
	if (got < 0)
		return sv_fail_errno(err, "read", excerpt->in.name);
	if (!sv_chunk_open_in_order(excerpt->header, index, excerpt->chunk, (size_t)got,
	                            &excerpt->chunk_len, excerpt->in.name, err))
		return false;
	excerpt->chunk_index = index;
	return true;
}

/* The plaintext from `offset` to the end of its chunk, which is none only at the end. */
static bool view(struct sv_excerpt *excerpt, uint64_t offset, const uint8_t **plain, size_t *len,
                 struct sv_error *err)
{
	size_t full = sv_file_chunk_bytes(&excerpt->header->kind), within = offset % full;

	if (!open_chunk(excerpt, offset / full, err))
		return false;
	*plain = excerpt->chunk + SV_CHUNK_HEAD + within;
	*len = excerpt->chunk_len - SV_MIN(within, excerpt->chunk_len);
	return true;
}

static sf_count_t plain_length(void *context)
{
	return (sf_count_t)((struct sv_excerpt *)context)->plain_len;
}

static sf_count_t plain_tell(void *context)
{
	return (sf_count_t)((struct sv_excerpt *)context)->position;
}

static sf_count_t plain_seek(sf_count_t offset, int whence, void *context)
{
	sf_count_t base = whence == SEEK_SET   ? 0
	                  : whence == SEEK_CUR ? plain_tell(context)
	                                       : plain_length(context);

	if (offset < -base || offset > INT64_MAX - base)
		return -1;
	((struct sv_excerpt *)context)->position = (uint64_t)(base + offset);
	return base + offset;
}

static sf_count_t plain_read(void *bytes, sf_count_t count, void *context)
{
	struct sv_excerpt *excerpt = context;
	size_t done = 0, len = 1;
	const uint8_t *plain;

	while (done < (size_t)count && len > 0 && excerpt->position < excerpt->plain_len) {
		if (!view(excerpt, excerpt->position, &plain, &len, &excerpt->failure)) {
			excerpt->has_failed = true;
			break;
		}
		len = SV_MIN(len, (size_t)count - done);
		memcpy((uint8_t *)bytes + done, plain, len);
		done += len;
		excerpt->position += len;
	}
	return (sf_count_t)done;
}

static SNDFILE *open_coded(struct sv_excerpt *excerpt, SF_INFO *info)
{
	SF_VIRTUAL_IO io = { plain_length, plain_seek, plain_read, NULL, plain_tell };

	*info = (SF_INFO){ 0 };
	excerpt->position = 0;

	SNDFILE *file = sf_open_virtual(&io, SFM_READ, info, excerpt);
	excerpt->has_failed = false; /* a damaged end matters only once it is reached */
	return file;
}

static double coded_seconds(struct sv_excerpt *excerpt)
{
	SF_INFO info;
	SNDFILE *file = open_coded(excerpt, &info);

	if (!file)
		return NAN;
	sf_close(file);
	return info.seekable && info.frames < SF_COUNT_MAX && info.channels <= BLOCK_SAMPLES
	               ? (double)info.frames / info.samplerate
	               : NAN;
}

static uint64_t last_chunk(const struct sv_excerpt *excerpt)
{
	return excerpt->sealed_len / sv_file_stride(&excerpt->header->kind);
}

static void measure(struct sv_excerpt *excerpt)
{
	const struct sv_file_kind *kind = &excerpt->header->kind;
	uint64_t last = last_chunk(excerpt);
	struct sv_file_summary *summary = &excerpt->summary;
	struct sv_error damage;

	excerpt->plain_len = last * sv_file_chunk_bytes(kind);
	if (open_chunk(excerpt, last, &damage))
		excerpt->plain_len += excerpt->chunk_len;
	if (kind->is_voice) {
		uint64_t frames = excerpt->plain_len / sv_file_frame_bytes(kind);
		uint64_t samples = frames * SV_FRAME_SAMPLES;

		sv_voice_summarise(kind, samples - SV_MIN(kind->lead_in, samples), summary);
		return;
	}
	if (open_chunk(excerpt, 0, &damage))
		sv_sniff_take(&excerpt->sniff, excerpt->chunk + SV_CHUNK_HEAD, excerpt->chunk_len);
	summary->plain_bytes = excerpt->plain_len;
	sv_sniff_summarise(&excerpt->sniff, summary);
	if (!excerpt->sniff.is_wav)
		summary->seconds = coded_seconds(excerpt);
}

bool sv_excerpt_open(struct sv_excerpt *excerpt, const struct sv_file_end *in,
                     const struct sv_file_header *header, struct sv_error *err)
{
	off_t start = lseek(in->fd, 0, SEEK_CUR);
	struct stat status;

	*excerpt = (struct sv_excerpt){ .header = header, .in = *in, .chunk_index = NO_CHUNK };
	if (start < 0 || fstat(in->fd, &status) != 0)
		return sv_fail_errno(err, "seek in", in->name);
	excerpt->chunk = malloc(sv_file_stride(&header->kind));
	if (!excerpt->chunk)
		return sv_fail_memory(err);
	excerpt->start = (uint64_t)start;
	excerpt->sealed_len =
		(uint64_t)SV_MAX(status.st_size - start - (off_t)header->signature_len, 0);
	excerpt->summary.sealed_bytes = (uint64_t)status.st_size;
	measure(excerpt);
	return true;
}

static bool write_voice(struct sv_excerpt *excerpt, double seconds, const struct sv_file_end *out,
                        struct sv_error *err)
{
	const struct sv_file_kind *kind = &excerpt->header->kind;
	uint64_t sample = (uint64_t)(seconds * SV_SAMPLE_RATE) + kind->lead_in;
	uint64_t frame =
		SV_MIN(sample / SV_FRAME_SAMPLES, excerpt->plain_len / sv_file_frame_bytes(kind));
	struct sv_file_job job = { .in = excerpt->in, .out = *out };
	struct sv_voice_reader reader;
	bool ok = sv_voice_reader_open(&reader, kind, &job, err), is_last = false;
	uint64_t index = (frame - SV_MIN(frame, SETTLING_FRAMES)) / sv_file_chunk_frames(kind);

	reader.lead_in = (size_t)(sample - index * sv_file_chunk_frames(kind) * SV_FRAME_SAMPLES);
	for (; ok && !is_last; index++) {
		ok = open_chunk(excerpt, index, err) &&
		     sv_voice_read_chunk(&reader, excerpt->chunk + SV_CHUNK_HEAD,
		                         excerpt->chunk_len, err);
		is_last = excerpt->chunk_len < sv_file_chunk_bytes(kind);
	}
	ok = ok && sv_voice_reader_finish(&reader, err);
	sv_voice_reader_close(&reader);
	return ok;
}

/* With sizes that say "until the end". */
static bool write_wav_header(const struct sv_wav *wav, const struct sv_file_end *out,
                             struct sv_error *err)
{
	static const uint8_t data[8] = { 'd', 'a', 't', 'a', 0xff, 0xff, 0xff, 0xff };
	uint8_t header[20 + SV_WAV_FORMAT_MAX + sizeof data] = "RIFF\xff\xff\xff\xffWAVEfmt ";
	size_t format_len = (wav->format_len + 1) / 2 * 2;

	if (wav->big_endian)
		header[3] = 'X';
	(wav->big_endian ? sv_store_be32 : sv_store_le32)(header + 16, (uint32_t)format_len);
	memcpy(header + 20, wav->format, wav->format_len);
	memcpy(header + 20 + format_len, data, sizeof data);
	return sv_write_full(out->fd, out->name, header, 20 + format_len + sizeof data, err);
}

static bool write_wav(struct sv_excerpt *excerpt, double seconds, const struct sv_file_end *out,
                      struct sv_error *err)
{
	const struct sv_wav *wav = &excerpt->sniff.wav;
	uint64_t bytes = sv_wav_likely_bytes(wav, excerpt->plain_len);
	uint64_t skipped = (uint64_t)llround((double)bytes * seconds / excerpt->summary.seconds);
	uint64_t at = wav->data_start + skipped - skipped % SV_MAX(wav->block_bytes, 1);
	uint64_t end = wav->data_start + bytes;
	const uint8_t *plain;

	if (!write_wav_header(wav, out, err))
		return false;
	for (size_t len = 1; at < end && len > 0; at += len) {
		if (!view(excerpt, at, &plain, &len, err))
			return false;
		len = (size_t)SV_MIN((uint64_t)len, end - at);
		if (!sv_write_full(out->fd, out->name, plain, len, err))
			return false;
	}
	return true;
}

static bool copy_decoded(SNDFILE *file, const SF_INFO *info, const struct sv_file_end *out,
                         struct sv_error *err)
{
	struct sv_wav wav = { .format = { SV_WAV_FLOAT, [14] = 32 }, .format_len = 16 };
	unsigned block_bytes = (unsigned)info->channels * sizeof(float);
	float samples[BLOCK_SAMPLES];
	sf_count_t got;

	sv_store_le16(wav.format + 2, (uint16_t)info->channels);
	sv_store_le32(wav.format + 4, (uint32_t)info->samplerate);
	sv_store_le32(wav.format + 8, (uint32_t)info->samplerate * block_bytes);
	sv_store_le16(wav.format + 12, (uint16_t)block_bytes);

	bool ok = write_wav_header(&wav, out, err);
	while (ok && (got = sf_readf_float(file, samples, BLOCK_SAMPLES / info->channels)) > 0) {
		for (sf_count_t i = 0; i < got * info->channels; i++) {
			uint32_t bits;

			memcpy(&bits, &samples[i], sizeof bits);
			sv_store_le32((uint8_t *)&samples[i], bits);
		}
		ok = sv_write_full(out->fd, out->name, samples, (size_t)got * block_bytes, err);
	}
	sv_wipe(samples, sizeof samples);
	return ok;
}

static bool write_coded(struct sv_excerpt *excerpt, double seconds, const struct sv_file_end *out,
                        struct sv_error *err)
{
	SF_INFO info;
	SNDFILE *file = open_coded(excerpt, &info);
	bool ok = file && sf_seek(file, (sf_count_t)(seconds * info.samplerate), SEEK_SET) >= 0
	                  ? copy_decoded(file, &info, out, err)
	                  : sv_fail(err, SV_EXIT_FAILURE, "play it from its start",
	                            "cannot seek in the sound of %s", excerpt->in.name);

	if (file)
		sf_close(file);
	if (excerpt->has_failed)
		*err = excerpt->failure;
	return ok && !excerpt->has_failed;
}

bool sv_excerpt_write(struct sv_excerpt *excerpt, double seconds, const struct sv_file_end *out,
                      struct sv_error *err)
{
	seconds = SV_MIN(seconds, excerpt->summary.seconds);
	if (excerpt->header->kind.is_voice)
		return write_voice(excerpt, seconds, out, err);
	/* The sound of a file that was cut short seems to end with its last whole chunk. */
	return (excerpt->sniff.is_wav ? write_wav(excerpt, seconds, out, err)
	                              : write_coded(excerpt, seconds, out, err)) &&
	       open_chunk(excerpt, last_chunk(excerpt), err);
}

void sv_excerpt_close(struct sv_excerpt *excerpt)
{
	if (excerpt->chunk)
		sv_wipe(excerpt->chunk, sv_file_stride(&excerpt->header->kind));
	free(excerpt->chunk);
}
