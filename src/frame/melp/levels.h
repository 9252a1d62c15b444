/* What each value of each field stands for. Stored frames depend on all of it. */
#pragma once

#include "frame/melp/codebooks.h"

#define SV_MELP_SILENCE_DB 0.0f /* the lowest gain, which is played as no sound at all */

/* The nearest levels. A middle gain is relative to the quantised gains on either side of it. */
uint8_t sv_melp_pitch_level(float pitch);
uint8_t sv_melp_gain_level(float gain);
uint8_t sv_melp_middle_gain_level(float middle_gain, float before, float after);

float sv_melp_pitch_at(int level);
float sv_melp_gain_at(int level);
void sv_melp_lsf_at(float lsf[static SV_MELP_ORDER], const struct sv_melp_codebooks *books,
                    const uint8_t indices[static SV_MELP_STAGES]);

/* Reads a whole frame, given the gain of the one before it. */
void sv_melp_dequantise(struct sv_melp_model *model, const struct sv_melp_fields *fields,
                        float last_gain);
