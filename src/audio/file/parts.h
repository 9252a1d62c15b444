/* Where sound begins and ends in files that were tagged, padded or joined, as by `cat`. Each part
 * is then decoded as a file of its own: libsndfile stops at the end of the first, and FFmpeg loses
 * frames where FLAC files meet. */
#pragma once

#include "audio/file/source.h"

#define SV_ID3V1_BYTES 128

/* Passes over the ID3v2 tags that some programs put in front of any sound file. */
void sv_skip_id3(struct sv_source *source);
bool sv_has_id3(struct sv_source *source, size_t offset);

/* Passes over every kind of tag, and over zeros in front of a tag, MPEG sound or the end. */
void sv_skip_padding(struct sv_source *source);

bool sv_has_mpeg_frame(struct sv_source *source, size_t offset);

/* How many of the next `len` bytes, or of a buffer's worth, belong to the FLAC or Ogg part that
 * began at the position `start`. 0 only at its end. */
size_t sv_part_bytes(struct sv_source *source, uint64_t start, size_t len);
void sv_skip_part(struct sv_source *source, uint64_t start);
