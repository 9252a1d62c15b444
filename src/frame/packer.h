/* The sending half of the voice for one peer: encoded frames in, payloads out, on the rung and with
 * the protection that the peer asks for. Nothing in the speech changes their size or timing. */
#pragma once

#include "frame/codec.h"
#include "frame/ladder.h"

/* It holds speech: wipe it. */
struct sv_packer {
	struct sv_ladder ladder;
	struct sv_report report; /* the peer's latest */
	unsigned rung;
	struct sv_layout layout; /* of the packet in hand */
	uint64_t first_frame;    /* its number */
	unsigned frames;         /* that it has so far */
	uint64_t packets;        /* that parity may cover */
	uint8_t slots[SV_SCHEME_REACH + 1][SV_FRAMES_PER_PACKET_MAX][SV_FRAME_BYTES_MAX];
};

struct sv_payload {
	uint32_t counter;
	size_t len;
	uint8_t bytes[SV_PAYLOAD_MAX];
};

void sv_packer_init(struct sv_packer *packer, const struct sv_ladder *ladder);

/* Takes the peer's latest sv_reception_report(), as often as you like. Any value is safe. */
void sv_packer_hear_report(struct sv_packer *packer, uint16_t report);

/* For each frame, ask how to encode it, and put the result. True if that completes `payload`. */
struct sv_coding sv_packer_next_coding(struct sv_packer *packer);
SV_MUST_USE bool sv_packer_put(struct sv_packer *packer, const uint8_t *frame,
                               struct sv_payload *payload);

/* The counter is the peer's only clock, so it must keep time through frames that were never
 * captured. Drops those of an unfinished payload too. */
void sv_packer_skip(struct sv_packer *packer, unsigned frames);
