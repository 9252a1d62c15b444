#include "frame/melp/filter.h"

#include <string.h>

/* `zero` is where the edge's zeros lie: at z = 1 for a high-pass, at -1 for a low-pass. */
static void add_edge(struct sv_melp_filter *filter, float hertz, double zero)
{
	double angle = hertz * SV_MELP_HZ, cosine = cos(angle), sine = sin(angle);

	for (int pair = 0; pair < 2; pair++) {
		double damping = sine * cos(M_PI * (2 * pair + 1) / 8);
		double b0 = (1 + zero * cosine) / 2 / (1 + damping);

		filter->sections[filter->count++] = (struct sv_melp_section){
			.b0 = b0,
			.b1 = -2 * zero * b0,
			.a1 = -2 * cosine / (1 + damping),
			.a2 = (1 - damping) / (1 + damping),
		};
	}
}

void sv_melp_filter_init(struct sv_melp_filter *filter, float low, float high)
{
	filter->count = 0;
	if (low > 0)
		add_edge(filter, low, 1);
	if (2 * high < SV_MELP_RATE)
		add_edge(filter, high, -1);
}

void sv_melp_filter_into(struct sv_melp_filter *filter, float span[static SV_MELP_SPAN],
                         const float samples[static SV_MELP_SAMPLES])
{
	enum {
		KEPT = SV_MELP_SPAN - SV_MELP_SAMPLES
	};

	memmove(span, span + SV_MELP_SAMPLES, KEPT * sizeof(*span));
	for (int n = 0; n < SV_MELP_SAMPLES; n++) {
		double value = samples[n];

		for (int i = 0; i < filter->count; i++) {
			struct sv_melp_section *section = &filter->sections[i];
			double in = value, outer = section->b0 * in;

			value = outer + section->memory[0];
			section->memory[0] =
				section->b1 * in + section->memory[1] - section->a1 * value;
			section->memory[1] = outer - section->a2 * value;
		}
		span[KEPT + n] = (float)value;
	}
}
