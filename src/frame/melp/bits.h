/* The 54 bits of a frame: its fields, their order, and the parity of unvoiced frames. */
#pragma once

#include "frame/melp/melp.h"

enum {
	SV_MELP_STAGES = 4,
	SV_MELP_PITCH_LEVELS = 99,
	SV_MELP_GAIN_LEVELS = 32,
	SV_MELP_MIDDLE_GAIN_LEVELS = 8,
};

struct sv_melp_fields {
	uint8_t lsf[SV_MELP_STAGES]; /* 7, 6, 6 and 6 bits */
	uint8_t gain, middle_gain;
	bool sync; /* alternates from frame to frame */
	bool voiced;

	/* Only voiced frames carry these; they read as 0 in others. */
	uint8_t pitch;
	uint8_t magnitudes;
	uint8_t bands; /* 4 bits: the highest is the second band's voicing */
	bool aperiodic;
};

void sv_melp_pack(uint8_t frame[static SV_MELP_BYTES], const struct sv_melp_fields *fields);

/* Corrects what the parity can. Returns false if the frame is damaged beyond that. */
SV_MUST_USE bool sv_melp_unpack(struct sv_melp_fields *fields,
                                const uint8_t frame[static SV_MELP_BYTES]);
