/* The layout of a packet's payload and of the reception report. All of it is wire protocol:
 * see docs/protocol.md.
 *
 * A payload is frames_per_packet slots. An Opus slot is cut into equal pieces: the first holds the
 * frame, and each of the rest is parity over the same slot of earlier packets. */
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

/* The size of each piece, and so of the frame. */
size_t sv_scheme_piece_bytes(enum sv_scheme_id id, const struct sv_voice_format *format);

/* Whether a sender may use the scheme: it must leave the codec room to work. */
bool sv_scheme_fits(enum sv_scheme_id id, const struct sv_voice_format *format);

/* Move slot number `index`, of frame_bytes, in and out of a payload. MELP's are not aligned. */
void sv_slot_store(const struct sv_voice_format *format, uint8_t *payload, unsigned index,
                   const uint8_t *slot);
void sv_slot_load(const struct sv_voice_format *format, const uint8_t *payload, unsigned index,
                  uint8_t *slot);

/* A slot names its scheme in bits of the frame's first byte that we have no other use for.
 * Marking writes them, and unmarking makes the frame fit for the decoder again. */
void sv_slot_mark(const struct sv_voice_format *format, uint8_t *slot, enum sv_scheme_id id);
void sv_slot_unmark(const struct sv_voice_format *format, uint8_t *slot);
enum sv_scheme_id sv_slot_scheme(const struct sv_voice_format *format, const uint8_t *slot);

struct sv_report {
	enum sv_scheme_id wanted;
	double loss; /* 0 to 1; travels in steps of 0.5 %, up to 63.5 % */
};

uint16_t sv_report_pack(struct sv_report report);
struct sv_report sv_report_unpack(uint16_t bits);
