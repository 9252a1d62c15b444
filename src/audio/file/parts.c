#include "audio/file/parts.h"

#include <string.h>

#include "base/bytes.h"

#define APE_HEADER_BYTES 32
/* More than this is no padding, and may never end. */
#define ZEROS_MAX ((uint64_t)16 << 20)
#define SIGNATURE_MAX 14

bool sv_has_id3(struct sv_source *source, size_t offset)
{
	if (!sv_source_has(source, offset, "ID3") ||
	    sv_source_peek(source, offset + 10) < offset + 10)
		return false;
	const uint8_t *tag = source->next + offset;
	return tag[3] >= 2 && tag[3] <= 4 && (tag[6] | tag[7] | tag[8] | tag[9]) < 0x80;
}

void sv_skip_id3(struct sv_source *source)
{
	while (sv_has_id3(source, 0)) {
		const uint8_t *tag = source->next;
		unsigned head_and_foot = tag[5] & 0x10 ? 20 : 10;

		sv_source_skip(source, head_and_foot + (unsigned)(tag[6] << 21 | tag[7] << 14 |
		                                                  tag[8] << 7 | tag[9]));
	}
}

bool sv_has_mpeg_frame(struct sv_source *source, size_t offset)
{
	return sv_source_peek(source, offset + 2) == offset + 2 &&
	       sv_load_be16(source->next + offset) >= 0xffe0;
}

/* Some formats, such as MP4, begin with zeros of their own. */
static size_t padding_zeros(struct sv_source *source)
{
	size_t count = 0, most = SV_SOURCE_PEEK_MAX / 2;

	while (count < most && sv_source_peek(source, count + 1) > count && !source->next[count])
		count++;

	bool has_more = count < most && source->buffered > count;

	return !has_more || sv_has_mpeg_frame(source, count) || sv_has_id3(source, count) ? count
	                                                                                  : 0;
}

void sv_skip_padding(struct sv_source *source)
{
	uint64_t zeros = 0, before;

	do {
		before = source->position;
		sv_skip_id3(source);
		if (sv_source_has(source, 0, "TAG"))
			sv_source_skip(source, SV_ID3V1_BYTES);
		if (sv_source_has(source, 0, "APETAGEX") &&
		    sv_source_peek(source, APE_HEADER_BYTES) == APE_HEADER_BYTES)
			sv_source_skip(source, APE_HEADER_BYTES +
			                               (uint64_t)sv_load_le32(source->next + 12));
		zeros += sv_source_skip(source, padding_zeros(source));
	} while (source->position > before && zeros < ZEROS_MAX);
}

size_t sv_part_bytes(struct sv_source *source, uint64_t start, size_t len)
{
	/* FLAC's marker with the head of its first block, and the head of an Ogg stream's first
	 * page: too long to be met by chance. */
	static const struct {
		size_t len;
		char bytes[SIGNATURE_MAX + 1];
	} signatures[] = { { 8, "fLaC\0\0\0\x22" },
		           { 8, "fLaC\x80\0\0\x22" },
		           { SIGNATURE_MAX, "OggS\0\2" } };
	size_t wanted = SV_MIN(len, SV_SOURCE_PEEK_MAX - SIGNATURE_MAX);
	size_t seen = sv_source_peek(source, wanted + SIGNATURE_MAX);
	size_t own = SV_MIN(wanted, seen), from = source->position == start;

	for (size_t i = 0; i < SV_COUNT(signatures) && seen > from; i++) {
		const uint8_t *found = memmem(source->next + from, seen - from, signatures[i].bytes,
		                              signatures[i].len);

		if (found)
			own = SV_MIN(own, (size_t)(found - source->next));
	}
	return own;
}

void sv_skip_part(struct sv_source *source, uint64_t start)
{
	while (sv_source_skip(source, sv_part_bytes(source, start, SIZE_MAX)))
		continue;
}
