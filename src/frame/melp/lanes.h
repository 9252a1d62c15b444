/* Four floats at once, in whatever vector unit the compiler has. Sums keep their order, so results
 * do not depend on the optimiser. */
#pragma once

#include <string.h>

enum {
	SV_LANES = 4,
};

typedef float sv_lanes __attribute__((vector_size(SV_LANES * sizeof(float))));

static inline sv_lanes sv_lanes_load(const float *values)
{
	sv_lanes lanes;

	memcpy(&lanes, values, sizeof(lanes));
	return lanes;
}

static inline void sv_lanes_store(float *values, sv_lanes lanes)
{
	memcpy(values, &lanes, sizeof(lanes));
}

static inline float sv_lanes_sum(sv_lanes lanes)
{
	return (lanes[0] + lanes[1]) + (lanes[2] + lanes[3]);
}

static inline float sv_dot(const float *a, const float *b, int count)
{
	sv_lanes even = { 0 }, odd = { 0 };
	int i = 0;

	for (; i + 2 * SV_LANES <= count; i += 2 * SV_LANES) {
		even += sv_lanes_load(a + i) * sv_lanes_load(b + i);
		odd += sv_lanes_load(a + i + SV_LANES) * sv_lanes_load(b + i + SV_LANES);
	}
	float sum = sv_lanes_sum(even + odd);
	for (i = count - count % (2 * SV_LANES); i < count; i++)
		sum += a[i] * b[i];
	return sum;
}
