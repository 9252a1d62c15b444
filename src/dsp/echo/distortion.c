#include "dsp/echo/distortion.h"

#include <math.h>
#include <string.h>

#include "dsp/vector.h"

#define MEMORY 0.98
#define DAMPING 1000 /* information that a step must overcome */

/* A change takes some frames to show in the error, so no frame may decide more than a part of it.
 */
#define CAUTION 4

/* The filter could make up for any share of the straight line, so nothing else bounds it. */
#define LINEAR_MIN 0.25F
#define SHARE_MAX 4.0F

void sv_distortion_reset(struct sv_distortion *distortion)
{
	memset(distortion->information, 0, sizeof distortion->information);
	for (size_t curve = 0; curve < SV_CURVES; curve++)
		distortion->shares[curve] = curve == 0;
}

/* A straight line, three curves that leave zero at rising levels, and a lopsided one. */
SV_WIDE static void trace_curves(const float *played, float curves[SV_CURVES][SV_HALF_FRAME])
{
	SV_SIMD
	for (size_t i = 0; i < SV_HALF_FRAME; i++) {
		float x = played[i], square = x * x;

		curves[0][i] = x;
		curves[1][i] = x * square / (square + 0.06F * 0.06F);
		curves[2][i] = x * square / (square + 0.17F * 0.17F);
		curves[3][i] = x * square / (square + 0.5F * 0.5F);
		curves[4][i] = square / (fabsf(x) + 0.3F);
	}
}

void sv_distortion_apply(struct sv_distortion *distortion, const struct sv_block_tools *tools,
                         const float played[static SV_HALF_FRAME],
                         float sounded[static SV_HALF_FRAME])
{
	float traced[SV_CURVES][SV_HALF_FRAME];

	trace_curves(played, traced);
	memset(sounded, 0, sizeof traced[0]);
	distortion->newest =
		(distortion->newest + SV_DISTORTION_PARTITIONS - 1) % SV_DISTORTION_PARTITIONS;
	for (size_t index = 0; index < SV_CURVES; index++) {
		struct sv_curve *curve = &distortion->curves[index];
		float share = distortion->shares[index];

		SV_SIMD
		for (size_t i = 0; i < SV_HALF_FRAME; i++)
			sounded[i] += share * traced[index][i];
		sv_tilt_into(&curve->block, SV_BLOCK, traced[index]);
		sv_fft_forward(&tools->fft, curve->block.samples,
		               &curve->spectra[distortion->newest]);
	}
}

SV_WIDE static float weighted_product(const struct sv_spectrum *one,
                                      const struct sv_spectrum *other, const float *weight)
{
	float sum = 0;

	SV_SIMD_SUM(sum)
	for (size_t bin = 0; bin < SV_BLOCK_BINS; bin++)
		sum += weight[bin] *
		       (one->re[bin] * other->re[bin] + one->im[bin] * other->im[bin]);
	return sum;
}

/* Gauss and Jordan's elimination, on a positive definite matrix with the right side in its last
 * column. It leaves the matrix diagonal. */
static void eliminate(double system[SV_CURVES][SV_CURVES + 1])
{
	for (size_t pivot = 0; pivot < SV_CURVES; pivot++)
		for (size_t row = 0; row < SV_CURVES; row++) {
			double times = row == pivot ? 0 : system[row][pivot] / system[pivot][pivot];

			for (size_t column = pivot; column <= SV_CURVES; column++)
				system[row][column] -= times * system[pivot][column];
		}
}

void sv_distortion_learn(struct sv_distortion *distortion, const struct sv_filter *filter,
                         const struct sv_block_tools *tools, const struct sv_innovation *innovation)
{
	struct sv_spectrum echoes[SV_CURVES] = { 0 };
	double system[SV_CURVES][SV_CURVES + 1];

	for (size_t row = 0; row < SV_CURVES; row++) {
		for (size_t i = 0; i < SV_DISTORTION_PARTITIONS; i++) {
			size_t age = (distortion->newest + i) % SV_DISTORTION_PARTITIONS;

			sv_block_add_product(&echoes[row], &distortion->curves[row].spectra[age],
			                     &filter->weights[i]);
		}
		for (size_t column = 0; column <= row; column++) {
			double *known = &distortion->information[row][column];
			double news =
				tools->window_energy / SV_BLOCK *
				weighted_product(&echoes[row], &echoes[column], innovation->weight);

			*known = MEMORY * *known + news;
			system[row][column] = system[column][row] = *known + CAUTION * news;
		}
		/* The second term outweighs the rounding of the sums. */
		system[row][row] += DAMPING + 1e-5 * system[row][row];
		system[row][SV_CURVES] = sv_block_dot(&echoes[row], &innovation->pull);
	}
	eliminate(system);
	for (size_t row = 0; row < SV_CURVES; row++) {
		float share = distortion->shares[row] +
		              (float)(system[row][SV_CURVES] / system[row][row]);

		distortion->shares[row] = SV_CLAMP(share, row ? -SHARE_MAX : LINEAR_MIN, SHARE_MAX);
	}
}
