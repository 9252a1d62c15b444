#include "frame/melp/lpc.h"

#include "frame/melp/envelope.h"

#define BANDWIDTH_EXPANSION 0.994f
#define NOISE_FLOOR                                                                                \
	0.00003f /* of the power: keeps pure tones from making the equations singular              \
	          */

enum {
	HALF_ORDER = SV_MELP_ORDER / 2,
	NEWTON_STEPS_MAX = 40,
};

/* Levinson's recursion. */
static void solve(double a[static SV_MELP_ORDER + 1], const double r[static SV_MELP_ORDER + 1])
{
	double error = r[0];

	for (int order = 1; order <= SV_MELP_ORDER; order++) {
		double sum = 0;

		for (int i = 0; i < order; i++)
			sum += a[i] * r[order - i];

		double reflection = -sum / error;

		if (!(fabs(reflection) < 1))
			return;
		for (int i = 0; i <= order / 2; i++) {
			double low = a[i], high = a[order - i];

			a[i] = low + reflection * high;
			a[order - i] = high + reflection * low;
		}
		error *= 1 - reflection * reflection;
	}
}

void sv_melp_lpc_analyse(struct sv_melp_lpc *lpc, const float windowed[static SV_MELP_SPAN])
{
	double r[SV_MELP_ORDER + 1], a[SV_MELP_ORDER + 1] = { 1 }, expansion = 1;

	for (int lag = 0; lag <= SV_MELP_ORDER; lag++)
		r[lag] = sv_dot(windowed, windowed + lag, SV_MELP_SPAN - lag);
	r[0] += r[0] * NOISE_FLOOR + 1;
	solve(a, r);
	for (int i = 0; i <= SV_MELP_ORDER; i++) {
		lpc->a[i] = (float)(a[i] * expansion);
		expansion *= BANDWIDTH_EXPANSION;
	}
}

void sv_melp_lpc_residual(const struct sv_melp_lpc *lpc, float residual[static SV_MELP_SPAN],
                          const float span[static SV_MELP_SPAN])
{
	enum {
		FIRST = SV_MELP_SPAN - (SV_MELP_SPAN - SV_MELP_ORDER) / SV_LANES * SV_LANES
	};

	memset(residual, 0, FIRST * sizeof(*residual));
	for (int n = FIRST; n < SV_MELP_SPAN; n += SV_LANES) {
		sv_lanes sum = { 0 };

		for (int i = 0; i <= SV_MELP_ORDER; i++)
			sum += lpc->a[i] * sv_lanes_load(span + n - i);
		sv_lanes_store(residual + n, sum);
	}
}

/* A(z) + sign z^-11 A(1/z), less its root at z = -sign, as a polynomial in cos w: highest power
 * first. */
static void fold(double polynomial[static HALF_ORDER + 1], const float *a, double sign)
{
	double c[HALF_ORDER + 1] = { 1 }; /* of cos 5w, cos 4w, ... */

	for (int i = 1; i <= HALF_ORDER; i++)
		c[i] = a[i] + sign * (a[SV_MELP_ORDER + 1 - i] - c[i - 1]);
	polynomial[0] = 16 * c[0];
	polynomial[1] = 8 * c[1];
	polynomial[2] = 4 * c[2] - 20 * c[0];
	polynomial[3] = 2 * c[3] - 8 * c[1];
	polynomial[4] = c[4] - 3 * c[2] + 5 * c[0];
	polynomial[5] = c[5] / 2 - c[3] + c[1];
}

/* All roots are real, so Newton's method, started above them, descends to the largest. */
static double largest_root(const double *polynomial, int degree, double x)
{
	for (int i = 0; i < NEWTON_STEPS_MAX; i++) {
		double value = 0, slope = 0;

		for (int j = 0; j <= degree; j++) {
			slope = slope * x + value;
			value = value * x + polynomial[j];
		}
		if (slope <= 0 || value < 1e-7 * slope)
			break;
		x -= value / slope;
	}
	return SV_MAX(x, -1);
}

void sv_melp_lpc_to_lsf(const struct sv_melp_lpc *lpc, float lsf[static SV_MELP_ORDER])
{
	double polynomials[2][HALF_ORDER + 1], root = 1;

	fold(polynomials[0], lpc->a, 1);
	fold(polynomials[1], lpc->a, -1);
	/* The roots of the two alternate, so each is a start from which to find the next. */
	for (int i = 0; i < SV_MELP_ORDER; i++) {
		double *polynomial = polynomials[i % 2];
		int degree = HALF_ORDER - i / 2;

		root = largest_root(polynomial, degree, root);
		lsf[i] = (float)acos(root);
		for (int j = 1; j < degree; j++)
			polynomial[j] += root * polynomial[j - 1];
	}
	sv_melp_lsf_separate(lsf);
}
