/* The textbook methods, a coefficient at a time. */
#include "crypto/ntru/kernels.h"
#include "crypto/secret.h"

static void multiply(struct sv_ntru_poly *product, const struct sv_ntru_poly *a,
                     const struct sv_ntru_poly *b)
{
	struct sv_ntru_poly result = { { 0 } };

	for (size_t k = 0; k < SV_NTRU_N; k++) {
		uint32_t sum = 0;

		for (size_t i = 0; i <= k; i++)
			sum += (uint32_t)a->at[i] * b->at[k - i];
		for (size_t i = k + 1; i < SV_NTRU_N; i++)
			sum += (uint32_t)a->at[i] * b->at[SV_NTRU_N + k - i];
		result.at[k] = sum & (NTRU_Q - 1);
	}
	*product = result;
}

static uint16_t reduce(unsigned value, unsigned prime)
{
	return prime == 2 ? value & 1 : sv_ntru_mod_3((uint16_t)value);
}

/* Exchanges f and g if the mask says so, then adds factor * f to g. */
static void eliminate(uint16_t *f, uint16_t *g, unsigned exchange, unsigned factor, unsigned prime)
{
	for (size_t i = 0; i < SV_NTRU_N; i++) {
		unsigned change = (f[i] ^ g[i]) & exchange;

		f[i] = (uint16_t)(f[i] ^ change);
		g[i] = reduce((g[i] ^ change) + factor * f[i], prime);
	}
}

/* Bernstein and Yang's division steps, on polynomials with their coefficients reversed. */
static void invert(struct sv_ntru_poly *a, unsigned prime)
{
	uint16_t f[SV_NTRU_N], g[SV_NTRU_N] = { 0 }, v[SV_NTRU_N] = { 0 }, w[SV_NTRU_N] = { 1 };
	uint32_t delta = 1;

	for (size_t i = 0; i < SV_NTRU_N; i++)
		f[i] = 1;
	for (size_t i = 0; i < NTRU_DEGREE; i++)
		g[i] = a->at[NTRU_DEGREE - 1 - i];
	for (size_t step = 0; step < NTRU_DIVISION_STEPS; step++) {
		unsigned factor = reduce((prime - 1) * f[0] * g[0], prime);
		uint32_t exchange = -((-delta & -(uint32_t)g[0]) >> 31) ^ sv_opaque_zero();

		delta = (delta ^ exchange) - exchange + 1;
		for (size_t i = NTRU_DEGREE; i > 0; i--)
			v[i] = v[i - 1];
		v[0] = 0;
		eliminate(f, g, exchange, factor, prime);
		eliminate(v, w, exchange, factor, prime);
		for (size_t i = 0; i < NTRU_DEGREE; i++)
			g[i] = g[i + 1];
		g[NTRU_DEGREE] = 0;
	}
	for (size_t i = 0; i < NTRU_DEGREE; i++)
		a->at[i] = reduce((unsigned)f[0] * v[NTRU_DEGREE - 1 - i], prime);
}

static void invert_mod_2(struct sv_ntru_poly *a)
{
	invert(a, 2);
}

static void invert_mod_3(struct sv_ntru_poly *a)
{
	invert(a, 3);
}

/* The bitonic network for 1024 words, less the comparisons with words that are not there. */
static void sort(int32_t words[static NTRU_DEGREE])
{
	for (size_t run = 2; run <= 1024; run *= 2)
		for (size_t half = run / 2; half > 0; half /= 2)
			for (size_t i = 0; i < NTRU_DEGREE; i++) {
				size_t partner = i ^ (half == run / 2 ? run - 1 : half);

				if (i < partner && partner < NTRU_DEGREE)
					sv_ntru_order(&words[i], &words[partner]);
			}
}

const struct sv_ntru_kernel sv_ntru_reference = {
	.kernel = { .name = "reference", .constant_time = true, .by_name_only = true },
	.multiply = multiply,
	.invert_mod_2 = invert_mod_2,
	.invert_mod_3 = invert_mod_3,
	.sort = sort,
	.keccak = sv_keccak_portable,
};
