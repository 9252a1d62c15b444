#include "dsp/stretch.h"

#include <math.h>
#include <string.h>

enum {
	SEAM = SV_FRAME_SAMPLES - SV_PERIOD_MAX,

	/* The search first looks at every fourth sample and offset: pitch lies far below 6 kHz. */
	COARSE = 4,
};

static float likeness(const float *a, const float *b, int stride)
{
	float ab = 0, aa = 0, bb = 0;

	for (int i = 0; i < SEAM; i += stride) {
		ab += a[i] * b[i];
		aa += a[i] * a[i];
		bb += b[i] * b[i];
	}
	/* Dividing by the mean energy counts a difference in level against the seam too. */
	return 2 * ab / (aa + bb + 1e-12F);
}

static struct sv_splice search(const float *frame, int low, int high, int stride)
{
	struct sv_splice best = { low, -INFINITY };

	for (int offset = low; offset <= high; offset += stride) {
		struct sv_splice splice = { offset, likeness(frame, frame + offset, stride) };

		if (splice.likeness > best.likeness)
			best = splice;
	}
	return best;
}

struct sv_splice sv_splice_find(const float *frame, int low, int high)
{
	int near = search(frame, low, high, COARSE).offset;

	return search(frame, SV_MAX(low, near - COARSE), SV_MIN(high, near + COARSE), 1);
}

size_t sv_splice_apply(const float *frame, int offset, float *out)
{
	size_t length = (size_t)(SV_FRAME_SAMPLES - offset);

	sv_crossfade(frame, frame + offset, SEAM, out);
	memcpy(out + SEAM, frame + offset + SEAM, (length - SEAM) * sizeof *out);
	return length;
}

void sv_crossfade(const float *from, const float *to, size_t count, float *out)
{
	for (size_t i = 0; i < count; i++) {
		float x = ((float)i + 0.5F) / (float)count;

		out[i] = from[i] + x * x * (3 - 2 * x) * (to[i] - from[i]);
	}
}
