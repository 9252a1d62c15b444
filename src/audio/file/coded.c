#include "audio/file/coded.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "audio/file/parts.h"
#include "base/bytes.h"
#include "base/io.h"

#define ENDLESS ((sf_count_t)1 << 60)

static size_t read_stream(struct sv_coded *coded, void *bytes, size_t len)
{
	size_t done = 0;

	if (coded->wav)
		return sv_wav_read(coded->wav, bytes, len);
	if (!coded->is_flac)
		return sv_source_read(coded->source, bytes, len);
	for (size_t step; (step = sv_part_bytes(coded->source, coded->start, len - done));)
		done += sv_source_read(coded->source, (uint8_t *)bytes + done, step);
	return done;
}

static sf_count_t read_past_head(struct sv_coded *coded, uint8_t *bytes, sf_count_t len)
{
	struct sv_source *source = coded->source;
	sf_count_t got = 0;

	if (coded->file_offset >= 0) {
		got = pread(source->fd, bytes, (size_t)len, coded->file_offset + coded->position);
		if (got < 0) {
			source->failed = true;
			sv_error_from_errno(&source->error, "read", source->name);
		}
	} else if (coded->position == coded->head_len + coded->streamed) {
		got = (sf_count_t)read_stream(coded, bytes, (size_t)len);
		coded->streamed += got;
	}
	return SV_MAX(got, 0);
}

static sf_count_t stand_in_read(void *bytes, sf_count_t len, void *context)
{
	struct sv_coded *coded = context;
	sf_count_t from_head = SV_MAX(SV_MIN(coded->head_len - coded->position, len), 0), rest = 0;

	if (from_head > 0)
		memcpy(bytes, coded->head + coded->position, (size_t)from_head);
	coded->position += from_head;
	if (from_head < len && coded->position < coded->length)
		rest = read_past_head(coded, (uint8_t *)bytes + from_head,
		                      SV_MIN(len - from_head, coded->length - coded->position));
	coded->position += rest;
	return from_head + rest;
}

/* An MP3 decoder that can find the end guesses the length from it, and stops at its guess. */
static sf_count_t stand_in_seek(sf_count_t offset, int whence, void *context)
{
	struct sv_coded *coded = context;
	sf_count_t base = whence == SEEK_SET   ? 0
	                  : whence == SEEK_CUR ? coded->position
	                                       : coded->length;

	if (base == ENDLESS || offset < -base || offset >= ENDLESS - base)
		return -1;
	return coded->position = base + offset;
}

static sf_count_t stand_in_length(void *context)
{
	return ((struct sv_coded *)context)->length;
}

static sf_count_t stand_in_tell(void *context)
{
	return ((struct sv_coded *)context)->position;
}

static bool open_stand_in(struct sv_coded *coded)
{
	SF_VIRTUAL_IO io = { .get_filelen = stand_in_length,
		             .seek = stand_in_seek,
		             .read = stand_in_read,
		             .tell = stand_in_tell };

	sv_coded_close(coded);
	coded->position = 0;
	coded->info = (SF_INFO){ 0 };
	coded->file = sf_open_virtual(&io, SFM_READ, &coded->info, coded);
	return coded->file != NULL;
}

/* The true length is not known yet, so this promises as much as libsndfile can count. */
static bool open_as_wav(struct sv_coded *coded)
{
	const struct sv_wav *wav = coded->wav;
	void (*store32)(uint8_t *, uint32_t) = wav->big_endian ? sv_store_be32 : sv_store_le32;
	uint32_t format_len = (uint32_t)(wav->format_len + 1) / 2 * 2;
	uint32_t block_bytes = SV_MAX(wav->block_bytes, 1);
	uint32_t data_bytes =
		INT32_MAX / SV_MAX(wav->block_frames, block_bytes) / 4 * 4 * block_bytes;
	uint8_t *head = coded->head_storage;

	memcpy(head, "RIFF....WAVEfmt ", sizeof "RIFF....WAVEfmt ");
	if (wav->big_endian)
		head[3] = 'X';
	store32(head + 4, 20 + format_len + data_bytes);
	store32(head + 16, format_len);
	memcpy(head + 20, wav->format, format_len);
	memcpy(head + 20 + format_len, "data", sizeof "data");
	store32(head + 24 + format_len, data_bytes);
	coded->head_len = 28 + format_len;
	coded->length = coded->head_len + data_bytes;
	/* libsndfile looks at the first samples, then goes back to them. */
	coded->head_len += (sf_count_t)read_stream(coded, head + coded->head_len, SV_CODED_LOOK);
	return open_stand_in(coded);
}

static bool open_as_stream(struct sv_coded *coded)
{
	coded->head_len =
		(sf_count_t)read_stream(coded, coded->head_storage, sizeof coded->head_storage);
	coded->length = ENDLESS;
	return open_stand_in(coded);
}

static bool open_buffered(struct sv_coded *coded)
{
	coded->head = coded->source->next;
	coded->length = coded->head_len = (sf_count_t)coded->source->buffered;
	return open_stand_in(coded);
}

static bool open_as_file(struct sv_coded *coded)
{
	struct sv_source *source = coded->source;
	struct stat status;

	coded->file_offset = sv_source_file_offset(source, coded->start);
	if (coded->file_offset >= 0 && fstat(source->fd, &status) == 0) {
		coded->length = status.st_size - coded->file_offset;
		return open_stand_in(coded);
	}
	/* A look at the start spares gathering a pipe that carries no sound file at all. */
	sv_source_peek(source, SV_SOURCE_PEEK_MAX);
	if (!open_buffered(coded) && sf_error(NULL) == SF_ERR_UNRECOGNISED_FORMAT)
		return false;
	sv_source_gather(source);
	return !source->failed && open_buffered(coded);
}

/* Some programs put an ID3v1 tag after any file, which would pass for a broken page. */
static void hide_last_tag(struct sv_coded *coded)
{
	char magic[3];

	coded->position = coded->length - SV_ID3V1_BYTES;
	if (coded->position > 0 && stand_in_read(magic, 3, coded) == 3 &&
	    memcmp(magic, "TAG", 3) == 0)
		coded->length -= SV_ID3V1_BYTES;
	coded->head_len = SV_MIN(coded->head_len, coded->length);
}

/* libsndfile looks for the last page, so it is shown one link of a chain at a time. */
static bool open_as_ogg(struct sv_coded *coded)
{
	struct sv_source *source = coded->source;

	coded->file_offset = sv_source_file_offset(source, coded->start);
	if (coded->file_offset < 0)
		sv_source_gather(source);
	coded->head = source->next;
	sv_skip_part(source, coded->start);
	coded->length = (sf_count_t)(source->position - coded->start);
	coded->head_len = coded->file_offset < 0 ? coded->length : 0;
	hide_last_tag(coded);
	return !source->failed && open_stand_in(coded);
}

static bool open_part(struct sv_coded *coded)
{
	bool is_ogg = sv_source_has(coded->source, 0, "OggS");

	coded->is_flac = sv_source_has(coded->source, 0, "fLaC");
	coded->may_be_joined = is_ogg || coded->is_flac || sv_has_mpeg_frame(coded->source, 0);
	if (is_ogg)
		return open_as_ogg(coded);
	return coded->may_be_joined ? open_as_stream(coded) : open_as_file(coded);
}

bool sv_coded_open(struct sv_coded *coded, struct sv_source *source, struct sv_wav *wav,
                   struct sv_error *err)
{
	static const char remedy[] = "convert it to WAV or FLAC first, with ffmpeg for instance";
	bool opened;

	*coded = (struct sv_coded){ .source = source,
		                    .wav = wav,
		                    .head = coded->head_storage,
		                    .file_offset = -1,
		                    .start = source->position };
	if (wav)
		opened = wav->encoding == SV_WAV_MP3 ? open_as_stream(coded) : open_as_wav(coded);
	else
		opened = open_part(coded);
	coded->channels = (unsigned)coded->info.channels;
	coded->rate = (unsigned)coded->info.samplerate;
	if (opened)
		return true;
	if (wav)
		return sv_fail(err, SV_EXIT_FAILURE, remedy,
		               "%s is a WAV file whose encoding (0x%04x) svoice cannot decode",
		               source->name, wav->encoding);
	if (sf_error(NULL) == SF_ERR_UNRECOGNISED_FORMAT)
		return sv_fail(err, SV_EXIT_FAILURE, remedy,
		               "%s is not a kind of sound file that svoice knows", source->name);
	return sv_fail(err, SV_EXIT_FAILURE, remedy, "cannot decode %s: %s", source->name,
	               sf_strerror(NULL));
}

/* Block decoders go on inventing sound after their input has ended, and pad the last block. So
 * they get credit for no more frames than the bytes that they were given can hold. */
static uint64_t true_frames(const struct sv_wav *wav)
{
	if (!wav || wav->encoding == SV_WAV_MP3 || wav->encoding == SV_WAV_A_LAW ||
	    wav->encoding == SV_WAV_MU_LAW)
		return UINT64_MAX;
	if (!wav->block_frames || !wav->block_bytes) {
		uint64_t at_one_bit_each = 8 * wav->delivered;
		uint64_t at_byte_rate = wav->delivered * wav->rate / SV_MAX(wav->byte_rate, 1);

		return wav->ending ? SV_MIN(at_byte_rate, at_one_bit_each) : at_one_bit_each;
	}

	uint64_t frames = wav->delivered * wav->block_frames / wav->block_bytes;
	bool fact_fits =
		wav->ending && wav->fact_frames && frames - wav->fact_frames < wav->block_frames;
	return fact_fits ? wav->fact_frames : frames;
}

/* libsndfile shortens the length of a cut-off AIFF, AU or Ogg file, and says so only in its log.
 * It also says "ended unexpectedly" of a short Ogg file that is whole, but then knows its length.
 */
static bool log_tells_of_cut(struct sv_coded *coded)
{
	const char *of_ogg =
		coded->info.frames < ENDLESS ? "lacks an end-of-stream" : "ended unexpectedly";
	char log[2048] = "";

	sf_command(coded->file, SFC_GET_LOG_INFO, log, sizeof log);
	for (char *rest = log, *line; (line = strsep(&rest, "\n"));)
		if (strstr(line, of_ogg) || ((strstr(line, "SSND") || strstr(line, "Data Size")) &&
		                             strstr(line, "should be")))
			return true;
	return false;
}

static bool ended_early(struct sv_coded *coded)
{
	sf_count_t promised = coded->info.frames;

	if (coded->wav)
		return !coded->wav->ending;
	if (promised < ENDLESS)
		return coded->frames_read < (uint64_t)promised || log_tells_of_cut(coded);
	return sf_error(coded->file) != SF_ERR_NO_ERROR || log_tells_of_cut(coded);
}

size_t sv_coded_read(struct sv_coded *coded, float *samples, size_t frames)
{
	sf_count_t decoded = sf_readf_float(coded->file, samples, (sf_count_t)frames);
	uint64_t limit = SV_MAX(true_frames(coded->wav), coded->frames_read);
	uint64_t got = SV_MIN((uint64_t)SV_MAX(decoded, 0), limit - coded->frames_read);

	coded->frames_read += got;
	if (got < frames)
		coded->incomplete |= ended_early(coded);
	if (got == 0 && coded->is_flac)
		sv_skip_part(coded->source, coded->start);
	return (size_t)got;
}

void sv_coded_close(struct sv_coded *coded)
{
	if (coded->file)
		sf_close(coded->file);
	coded->file = NULL;
}
