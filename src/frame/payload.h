/* The layout of a packet's payload and of the reception report. All of it is wire protocol:
 * see docs/voice-path.md.
 *
 * A payload is frames_per_packet slots. An Opus slot is cut into equal pieces: the first hold the
 * frame, and each of the rest is the XOR of pieces of the same slot in earlier packets. */
#pragma once

#include "frame/format.h"

enum sv_scheme_id {
	SV_SCHEME_PLAIN,
	SV_SCHEME_ROUGH_COPY,
	SV_SCHEME_THIRD,
	SV_SCHEME_REPEAT,
	SV_SCHEME_SUM_1_2,
	SV_SCHEME_REPEAT_2,
	SV_SCHEME_SUM_2_3,
	SV_SCHEME_TWICE,
	SV_SCHEME_COUNT,
};

#define SV_SCHEME_REACH 3 /* no parity looks back more packets than this */
#define SV_PARITY_TERMS_MAX 2

struct sv_parity {
	unsigned term_count;
	struct sv_term {
		unsigned back; /* packets */
		unsigned piece;
	} terms[SV_PARITY_TERMS_MAX];
};

struct sv_scheme {
	unsigned frame_pieces, parity_pieces;
	struct sv_parity parity[2];
};

extern const struct sv_scheme sv_schemes[SV_SCHEME_COUNT];

static inline unsigned sv_scheme_pieces(const struct sv_scheme *scheme)
{
	return scheme->frame_pieces + scheme->parity_pieces;
}

/* The size of a piece, and of the frame that is left beside the parity. */
size_t sv_scheme_piece_bytes(const struct sv_scheme *scheme, const struct sv_voice_format *format);
size_t sv_scheme_frame_bytes(const struct sv_scheme *scheme, const struct sv_voice_format *format);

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
