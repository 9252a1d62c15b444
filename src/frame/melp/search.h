/* Searches the codebooks for the spectrum that sounds most like the target. */
#pragma once

#include "frame/melp/codebooks.h"
#include "frame/melp/fit.h"

enum {
	SV_MELP_PATHS = 16,
};

/* The codebooks, with rows side by side so that several are tried at once. */
struct sv_melp_search {
	const struct sv_melp_codebooks *books;
	float lsf[SV_MELP_ORDER][SV_MELP_LSF_ROWS];
	float magnitudes[SV_MELP_MAGNITUDES][SV_MELP_MAGNITUDE_ROWS];
};

struct sv_melp_path {
	float error;
	uint8_t indices[SV_MELP_STAGES];
};

/* `books` must outlive `search`, unchanged. */
void sv_melp_search_init(struct sv_melp_search *search, const struct sv_melp_codebooks *books);

/* Finds `width` good paths, best first, through the first `stages` stages of the LSF codebook, by
 * the fit's curvature. `width` is at most SV_MELP_PATHS. */
void sv_melp_search_lsf(const struct sv_melp_search *search, struct sv_melp_path *paths, int width,
                        int stages, const struct sv_melp_fit *fit);

/* Returns the row of magnitudes that best corrects the lines' `loudness`. */
uint8_t sv_melp_search_magnitudes(const struct sv_melp_search *search,
                                  const float loudness[static SV_MELP_LINES_MAX],
                                  const struct sv_melp_target *target);

/* Sets the `lsf` of `fields` and, if they are voiced, their `magnitudes`, judging the two together.
 * Yields the loudness of the lines that they give, at the scale that best matches the target. */
void sv_melp_search_spectrum(const struct sv_melp_search *search, struct sv_melp_fields *fields,
                             float loudness[static SV_MELP_LINES_MAX],
                             const struct sv_melp_fit *fit, const struct sv_melp_target *target);
