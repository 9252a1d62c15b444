/* Fits the envelope to the loudness of the speech's lines.
 *
 * Linear prediction favours the strongest peaks and locks on to the harmonics of high voices. A few
 * Gauss-Newton steps from its answer lower the error that is heard, and their curvature tells the
 * quantiser what each departure from the fit would cost. */
#pragma once

#include "frame/melp/spectrum.h"

/* Symmetric and positive definite. */
struct sv_melp_matrix {
	float at[SV_MELP_ORDER][SV_MELP_ORDER];
};

/* Moving `lsf` by d adds about d' curvature d to the error. */
struct sv_melp_fit {
	float lsf[SV_MELP_ORDER];
	struct sv_melp_matrix curvature;
};

/* Improves `fit->lsf`, which must be separated, and sets the curvature. */
void sv_melp_fit_envelope(struct sv_melp_fit *fit, const struct sv_melp_target *target);

/* The loudness that an envelope gives each line, at no particular scale. */
void sv_melp_fit_render(float loudness[static SV_MELP_LINES_MAX], const struct sv_melp_lines *lines,
                        const float lsf[static SV_MELP_ORDER]);

/* Scales `loudness` to match the target as well as it can. Returns the error that remains. */
float sv_melp_fit_scale(float loudness[static SV_MELP_LINES_MAX],
                        const struct sv_melp_target *target);

/* What straying from `anchor` adds to the error. The lines say nothing of the spectrum between
 * them, which is heard too when the pitch moves. */
float sv_melp_fit_straying(const float lsf[static SV_MELP_ORDER],
                           const float anchor[static SV_MELP_ORDER]);

/* Replaces `vector` by the x for which `matrix` x = `vector`. */
void sv_melp_matrix_solve(const struct sv_melp_matrix *matrix, float vector[static SV_MELP_ORDER]);
