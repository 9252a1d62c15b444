/* The layout of a packet's payload and of the reception report. All of it is wire protocol:
 * see docs/protocol.md.
 *
 * A payload is a slot for each frame, after a header in version 2. A slot is cut into equal pieces:
 * the first holds the frame, and each of the rest is parity over the same slot of earlier
 * packets. Music has one slot for all its frames, whose pieces are blocks. */
#pragma once

#include "frame/format.h"

enum sv_scheme_id {
	SV_SCHEME_PLAIN,
	SV_SCHEME_ROUGH_COPY,
	SV_SCHEME_COPY_1,
	SV_SCHEME_COPY_2,
	SV_SCHEME_COPY_3,
	SV_SCHEME_SUM_1_2,
	SV_SCHEME_SUM_1_3,
	SV_SCHEME_TWO_COPIES,
	SV_SCHEME_COUNT,
};

#define SV_SCHEME_REACH 3 /* no parity looks back more packets than this */

/* A copy of one earlier slot's first piece, or the XOR of two. */
struct sv_parity {
	unsigned term_count;
	unsigned back[2]; /* packets */
};

struct sv_scheme {
	unsigned parity_count;
	struct sv_parity parity[2];
};

extern const struct sv_scheme sv_schemes[SV_SCHEME_COUNT];

/* The shape of one payload. */
struct sv_layout {
	enum sv_payload_version version;
	enum sv_codec codec;
	unsigned frames, slot_bytes;
	enum sv_scheme_id scheme; /* Opus's slots each name their own: see sv_slot_scheme() */
};

size_t sv_layout_payload_bytes(const struct sv_layout *layout);

/* The size of each piece of a slot, and so of its frame. */
unsigned sv_layout_piece_bytes(const struct sv_layout *layout);

/* Takes any bytes. False unless they are a payload that a call in `format` can play. */
SV_MUST_USE bool sv_layout_read(struct sv_layout *layout, const struct sv_voice_format *format,
                                enum sv_payload_version version, const uint8_t *payload,
                                size_t len);

/* Move slot number `index` in and out of a payload. Store them in order: the first brings the
 * header with it. */
void sv_slot_store(const struct sv_layout *layout, uint8_t *payload, unsigned index,
                   const uint8_t *slot);
void sv_slot_load(const struct sv_layout *layout, const uint8_t *payload, unsigned index,
                  uint8_t *slot);

/* An Opus slot names its scheme in bits of the frame's first byte that we have no other use for, so
 * that a frame rebuilt from parity gives its own length. Marking writes them, and unmarking makes
 * the frame fit for the decoder again. */
void sv_slot_mark(const struct sv_layout *layout, uint8_t *slot);
void sv_slot_unmark(const struct sv_layout *layout, uint8_t *slot);
enum sv_scheme_id sv_slot_scheme(const struct sv_layout *layout, const uint8_t *slot);

/* A payload of music holds its own block, then those of the packets before: the one from `back`
 * packets ago lies at this offset, and is all zeros if the sender did not have it. */
size_t sv_music_block_offset(const struct sv_layout *layout, unsigned back);
size_t sv_music_block_bytes(const struct sv_layout *layout);

/* Writes the header, and zeros for all else. */
void sv_music_payload_clear(const struct sv_layout *layout, uint8_t *payload);

#define SV_REPORT_BITS 12
#define SV_RUNGS 8

/* What a receiver asks of the sender. All zeros means that all is well. */
struct sv_report {
	enum sv_scheme_id scheme;
	double loss;   /* 0 to 1; travels in steps of 0.5 % or, in version 2, 1 %, up to 63 % */
	unsigned rung; /* always 0 in version 1 */
};

uint16_t sv_report_pack(struct sv_report report, enum sv_payload_version version);
struct sv_report sv_report_unpack(uint16_t bits, enum sv_payload_version version);
