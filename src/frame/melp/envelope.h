/* The spectral envelope 1 / A(z), evaluated straight from its line spectral frequencies.
 *
 * With x = cos w, and but for a delay and a constant factor,
 *
 *     A(w) = sqrt(1 + x) even(x) + j sqrt(1 - x) odd(x)
 *
 * where even and odd are the products of x - cos lsf[i] over the even and the odd i. */
#pragma once

#include "frame/melp/lanes.h"
#include "frame/melp/model.h"

/* Lines at the multiples of a pitch frequency. The array is filled to a whole number of lanes. */
struct sv_melp_lines {
	int count;
	float spacing;
	float cosine[SV_MELP_LINES_MAX];
};

struct sv_melp_envelope {
	float even[SV_MELP_LINES_MAX], odd[SV_MELP_LINES_MAX];
	float power[SV_MELP_LINES_MAX]; /* 1 / |A|^2 */
};

void sv_melp_lines_init(struct sv_melp_lines *lines, float pitch);

/* `lsf` must be separated. */
void sv_melp_envelope_at(struct sv_melp_envelope *envelope, const struct sv_melp_lines *lines,
                         const float lsf[static SV_MELP_ORDER]);

/* Sorts, and keeps a least distance between neighbours and from both ends of the spectrum. That
 * makes any ten numbers a stable envelope with no resonance sharp enough to whistle. */
void sv_melp_lsf_separate(float lsf[static SV_MELP_ORDER]);

/* The ear hears about the fourth root of power. The encoder compares spectra on this scale. */
static inline float sv_melp_loudness(float power)
{
	return sqrtf(sqrtf(power));
}

static inline float sv_melp_power(float loudness)
{
	return (loudness * loudness) * (loudness * loudness);
}
