/* Linear prediction: A(z) = a[0] + a[1] z^-1 + ..., with a[0] = 1. */
#pragma once

#include "frame/melp/model.h"

struct sv_melp_lpc {
	float a[SV_MELP_ORDER + 1];
};

/* Finds the predictor for speech that has been windowed. It is always stable. */
void sv_melp_lpc_analyse(struct sv_melp_lpc *lpc, const float windowed[static SV_MELP_SPAN]);

/* Filters by A(z). The first few samples, which lack a past, come out as 0. */
void sv_melp_lpc_residual(const struct sv_melp_lpc *lpc, float residual[static SV_MELP_SPAN],
                          const float span[static SV_MELP_SPAN]);

/* Yields separated line spectral frequencies. */
void sv_melp_lpc_to_lsf(const struct sv_melp_lpc *lpc, float lsf[static SV_MELP_ORDER]);
