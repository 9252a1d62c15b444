#include "frame/melp/envelope.h"

#define LSF_GAP_HZ 30.0f

_Static_assert(SV_MELP_LINES_MAX % SV_LANES == 0, "lines are handled in whole lanes");

void sv_melp_lines_init(struct sv_melp_lines *lines, float pitch)
{
	lines->count = sv_melp_line_count(pitch);
	lines->spacing = 2 * SV_MELP_PI / pitch;

	double first = cos((double)lines->spacing), before = 1, now = first;

	for (int k = 0; k < lines->count || k % SV_LANES; k++) {
		double next = 2 * first * now - before;

		lines->cosine[k] = (float)now;
		before = now;
		now = next;
	}
}

void sv_melp_envelope_at(struct sv_melp_envelope *envelope, const struct sv_melp_lines *lines,
                         const float lsf[static SV_MELP_ORDER])
{
	float roots[SV_MELP_ORDER];

	for (int i = 0; i < SV_MELP_ORDER; i++)
		roots[i] = cosf(lsf[i]);
	for (int k = 0; k < lines->count; k += SV_LANES) {
		sv_lanes x = sv_lanes_load(lines->cosine + k);
		sv_lanes even = x - roots[0], odd = x - roots[1];

		for (int i = 2; i < SV_MELP_ORDER; i += 2) {
			even *= x - roots[i];
			odd *= x - roots[i + 1];
		}
		sv_lanes_store(envelope->even + k, even);
		sv_lanes_store(envelope->odd + k, odd);
		sv_lanes_store(envelope->power + k,
		               1 / ((1 + x) * even * even + (1 - x) * odd * odd));
	}
}

static void sort(float lsf[static SV_MELP_ORDER])
{
	for (int i = 1; i < SV_MELP_ORDER; i++) {
		float value = lsf[i];
		int j = i;

		for (; j > 0 && lsf[j - 1] > value; j--)
			lsf[j] = lsf[j - 1];
		lsf[j] = value;
	}
}

void sv_melp_lsf_separate(float lsf[static SV_MELP_ORDER])
{
	const float gap = LSF_GAP_HZ * SV_MELP_HZ;
	float lowest = gap, highest = SV_MELP_PI - gap;

	sort(lsf);
	/* Sharing a shortfall keeps the resonance in place; the passes after it make the promise.
	 */
	for (int i = 1; i < SV_MELP_ORDER; i++) {
		float shortfall = gap - (lsf[i] - lsf[i - 1]);

		if (shortfall > 0) {
			lsf[i - 1] -= shortfall / 2;
			lsf[i] += shortfall / 2;
		}
	}
	for (int i = 0; i < SV_MELP_ORDER; i++) {
		lsf[i] = SV_MAX(lsf[i], lowest);
		lowest = lsf[i] + gap;
	}
	for (int i = SV_MELP_ORDER - 1; i >= 0; i--) {
		lsf[i] = SV_MIN(lsf[i], highest);
		highest = lsf[i] - gap;
	}
}
