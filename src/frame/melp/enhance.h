/* Adaptive spectral enhancement. Quantising and interpolating blunt the formants; this sharpens
 * them again, and more so the further the sound stands above the background. */
#pragma once

#include "frame/melp/envelope.h"

/* Follows the background's level. Call once a frame. Returns the strength, from 0 to 1, with which
 * to enhance a frame of that gain: noise should not be given formants. */
float sv_melp_enhance_strength(float *background_db, float gain);

/* Narrows the resonances of separated LSFs, which stay separated. */
void sv_melp_enhance_lsf(float lsf[static SV_MELP_ORDER], float strength);

/* Raises the lines' peaks and deepens their valleys, but keeps their broad slope. */
void sv_melp_enhance_lines(float loudness[static SV_MELP_LINES_MAX],
                           const struct sv_melp_lines *lines, float strength);
