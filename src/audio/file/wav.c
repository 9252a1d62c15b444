#include "audio/file/wav.h"

#include <string.h>

#include "audio/file/parts.h"
#include "base/bytes.h"

#define FORMAT_MIN 14
#define EXTENSIBLE 0xfffe
#define WAVE64_CHUNK_HEAD 24
/* Enough to see whether what follows the samples is a last chunk or mere padding. */
#define TAIL_PEEK 8192

struct chunk {
	char id[5];
	uint64_t size;
};

static unsigned load16(const struct sv_wav *wav, const uint8_t *p)
{
	return wav->big_endian ? sv_load_be16(p) : sv_load_le16(p);
}

static uint32_t load32(const struct sv_wav *wav, const uint8_t *p)
{
	return wav->big_endian ? sv_load_be32(p) : sv_load_le32(p);
}

static bool looks_like_id(const uint8_t *p)
{
	for (size_t i = 0; i < 4; i++)
		if (p[i] < ' ' || p[i] > '~')
			return false;
	return p[0] != ' ';
}

static bool has_known_id(struct sv_source *source, size_t offset)
{
	static const char *const ids[] = { "fmt ", "data", "fact", "LIST", "JUNK", "junk",
		                           "bext", "iXML", "id3 ", "ID3 ", "cue ", "smpl",
		                           "PEAK", "_PMX", "axml", "cart", "PAD " };

	for (size_t i = 0; i < SV_COUNT(ids); i++)
		if (sv_source_has(source, offset, ids[i]))
			return true;
	return false;
}

bool sv_wav_recognise(struct sv_source *source)
{
	if (sv_source_has(source, 0, "riff"))
		return sv_source_has(source, WAVE64_CHUNK_HEAD, "wave");
	return (sv_source_has(source, 0, "RIFF") || sv_source_has(source, 0, "RIFX") ||
	        sv_source_has(source, 0, "RF64") || sv_source_has(source, 0, "BW64")) &&
	       sv_source_has(source, 8, "WAVE");
}

static bool read_chunk_head(struct sv_wav *wav, struct chunk *chunk)
{
	uint8_t head[WAVE64_CHUNK_HEAD];
	size_t len = wav->wave64 ? WAVE64_CHUNK_HEAD : 8;

	if (sv_source_read(wav->source, head, len) < len)
		return false;
	*chunk = (struct chunk){ .size = load32(wav, head + 4) };
	memcpy(chunk->id, head, 4);
	if (wav->wave64)
		chunk->size = SV_MAX(sv_load_le64(head + 16), len) - len;
	return true;
}

/* What pads a chunk of `size` bytes that ends here. Some writers leave out the pad byte. */
static size_t padding(struct sv_wav *wav, uint64_t size)
{
	struct sv_source *source = wav->source;

	if (wav->wave64)
		return (size_t)(-size % 8);
	if (size % 2 == 0 || sv_source_peek(source, 4) < 4)
		return (size_t)(size % 2);
	return !looks_like_id(source->next) || has_known_id(source, 1);
}

static void note_format(struct sv_wav *wav, const uint8_t *body, size_t len)
{
	const uint8_t *format = wav->format;

	memcpy(wav->format, body, len);
	wav->format_len = len;
	wav->encoding = load16(wav, format);
	wav->channels = load16(wav, format + 2);
	wav->rate = load32(wav, format + 4);
	wav->byte_rate = load32(wav, format + 8);
	wav->block_bytes = load16(wav, format + 12);
	wav->bits = load16(wav, format + 14);
	/* Big-endian writers disagree on whether the subformat's first field has 16 bits or 32. */
	if (wav->encoding == EXTENSIBLE)
		wav->encoding = load16(wav, format + 24) | load16(wav, format + 26);
	if (wav->encoding == SV_WAV_MS_ADPCM || wav->encoding == SV_WAV_IMA_ADPCM ||
	    wav->encoding == SV_WAV_GSM)
		wav->block_frames = load16(wav, format + 18);
}

static void read_chunk_body(struct sv_wav *wav, const struct chunk *chunk)
{
	size_t len = sv_source_peek(wav->source, (size_t)SV_MIN(chunk->size, SV_WAV_FORMAT_MAX));
	const uint8_t *body = wav->source->next;

	if (strcmp(chunk->id, "fmt ") == 0 && len >= FORMAT_MIN && !wav->format_len) {
		note_format(wav, body, len);
	} else if (strcmp(chunk->id, "fact") == 0 && len >= 4) {
		wav->fact_frames = load32(wav, body);
	} else if (strcmp(chunk->id, "ds64") == 0 && len >= 16) {
		wav->riff_end = sv_load_le64(body) + 8;
		wav->data_bytes = sv_load_le64(body + 8);
	}
	sv_source_skip(wav->source, chunk->size);
	sv_source_skip(wav->source, padding(wav, chunk->size));
}

static bool find_data(struct sv_wav *wav, struct chunk *chunk)
{
	while (read_chunk_head(wav, chunk)) {
		if (strcmp(chunk->id, "data") == 0)
			return true;
		read_chunk_body(wav, chunk);
	}
	return false;
}

static void find_late_format(struct sv_wav *wav, struct chunk *chunk)
{
	sv_source_gather(wav->source);
	do
		read_chunk_body(wav, chunk);
	while (!wav->format_len && read_chunk_head(wav, chunk));
	sv_source_rewind(wav->source, wav->data_start);
}

/* The sizes, near 2 or 4 GiB or beyond any disk, with which a program that cannot seek says "until
 * the end". Some round them down to whole blocks. */
static bool is_placeholder(uint64_t size)
{
	return (size >= 0x7ff00000 && size <= 0x80000100) ||
	       (size >= 0xfff00000 && size <= 0x100000100) || size >> 60;
}

static bool metadata_follows(struct sv_wav *wav, size_t pad, size_t tail)
{
	struct sv_source *source = wav->source;
	uint64_t here = source->position + pad;

	if (has_known_id(source, pad) || sv_has_id3(source, pad) ||
	    sv_source_has(source, pad, "APETAGEX") ||
	    (sv_source_has(source, pad, "TAG") && tail == pad + 128))
		return true;
	if (wav->wave64)
		return here < wav->riff_end && !is_placeholder(wav->riff_end);
	if (tail < pad + 8 || !looks_like_id(source->next + pad))
		return false;

	uint64_t chunk_bytes = 8 + (uint64_t)load32(wav, source->next + pad + 4);
	bool ends_the_file = tail < TAIL_PEEK && (tail - pad) - chunk_bytes <= 1;
	return ends_the_file ||
	       (here + chunk_bytes <= wav->riff_end && !is_placeholder(wav->riff_end));
}

static bool only_zeroes(const uint8_t *bytes, size_t len)
{
	return len == 0 || (bytes[0] == 0 && memcmp(bytes, bytes + 1, len - 1) == 0);
}

/* At the point where the header says that the samples end: do they? */
static enum sv_wav_ending judge_declared_end(struct sv_wav *wav)
{
	struct sv_source *source = wav->source;
	size_t pad = padding(wav, wav->data_bytes);
	size_t tail = sv_source_peek(source, TAIL_PEEK);

	if (tail <= pad || metadata_follows(wav, pad, tail))
		return SV_WAV_WHOLE;
	if (sv_source_has(source, pad, "RIFF") && sv_source_has(source, pad + 8, "WAVE")) {
		sv_source_skip(source, pad);
		return SV_WAV_ANOTHER_FOLLOWS;
	}
	if (wav->data_bytes > 0 && tail < TAIL_PEEK &&
	    (tail < 8 || only_zeroes(source->next, tail)))
		return SV_WAV_WHOLE;
	wav->runs_on = true;
	return SV_WAV_NOT_ENDED;
}

static void notice_ending(struct sv_wav *wav)
{
	if (!wav->runs_on && wav->delivered == wav->data_bytes)
		wav->ending = judge_declared_end(wav);
	if (wav->ending || sv_source_peek(wav->source, 1))
		return;
	if (wav->data_bytes == 0 || is_placeholder(wav->data_bytes))
		wav->ending = SV_WAV_WHOLE;
	else if (wav->runs_on)
		wav->ending = SV_WAV_OUTGREW_HEADER;
	else
		wav->ending = SV_WAV_CUT_OFF;
}

bool sv_wav_open(struct sv_wav *wav, struct sv_source *source, struct sv_error *err)
{
	static const char remedy[] = "check that the whole file was copied, and that it plays";
	uint64_t start = source->position;
	struct chunk chunk = { 0 };

	*wav = (struct sv_wav){ .source = source,
		                .big_endian = sv_source_has(source, 0, "RIFX"),
		                .wave64 = sv_source_has(source, 0, "riff"),
		                .data_bytes = UINT32_MAX };
	read_chunk_head(wav, &chunk);
	wav->riff_end = source->position - start + chunk.size;
	sv_source_skip(source, wav->wave64 ? 16 : 4);
	if (!find_data(wav, &chunk))
		return sv_fail(err, SV_EXIT_FAILURE, remedy,
		               "%s is a WAV file that ends before its sound begins", source->name);
	wav->riff_end += start;
	wav->data_start = source->position;
	if (chunk.size != UINT32_MAX) /* which defers to RF64's 64-bit size */
		wav->data_bytes = chunk.size;
	if (!wav->format_len)
		find_late_format(wav, &chunk);
	if (!wav->format_len)
		return sv_fail(err, SV_EXIT_FAILURE, remedy,
		               "%s is a WAV file that does not say what format its sound has",
		               source->name);
	notice_ending(wav);
	return true;
}

size_t sv_wav_read(struct sv_wav *wav, void *bytes, size_t len)
{
	size_t done = 0;

	while (done < len && !wav->ending) {
		uint64_t left = wav->runs_on ? UINT64_MAX : wav->data_bytes - wav->delivered;
		size_t got = sv_source_read(wav->source, (uint8_t *)bytes + done,
		                            (size_t)SV_MIN(left, (uint64_t)(len - done)));

		wav->delivered += got;
		done += got;
		notice_ending(wav);
	}
	return done;
}

uint64_t sv_wav_likely_bytes(const struct sv_wav *wav, uint64_t file_bytes)
{
	uint64_t present = file_bytes - SV_MIN(wav->data_start, file_bytes);
	bool header_is_stale = file_bytes > wav->riff_end && file_bytes - wav->riff_end > TAIL_PEEK;

	if (wav->runs_on || header_is_stale || is_placeholder(wav->data_bytes))
		return present;
	return SV_MIN(wav->data_bytes, present);
}
