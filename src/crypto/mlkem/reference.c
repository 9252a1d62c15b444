/* FIPS 203's algorithms as it writes them, dividing where it does. */
#include "crypto/mlkem/kernels.h"

static int16_t mod_q(int32_t value)
{
	return (int16_t)((value % MLKEM_Q + MLKEM_Q) % MLKEM_Q);
}

static int32_t power_of_17(unsigned exponent)
{
	int32_t power = 1;

	for (int32_t square = 17; exponent; exponent /= 2, square = mod_q(square * square))
		if (exponent % 2)
			power = mod_q(power * square);
	return power;
}

static unsigned reverse_7_bits(size_t i)
{
	unsigned reversed = 0;

	for (unsigned bit = 0; bit < 7; bit++)
		reversed = 2 * reversed + (i >> bit & 1);
	return reversed;
}

/* The number in `count` bits from bit `first` on. */
static int32_t read_bits(const uint8_t *bytes, size_t first, unsigned count)
{
	int32_t value = 0;

	for (size_t i = 0; i < count; i++)
		value |= (bytes[(first + i) / 8] >> (first + i) % 8 & 1) << i;
	return value;
}

static bool sample_uniform(struct sv_mlkem_poly *a, const uint8_t *bytes, size_t len)
{
	size_t count = 0;

	for (size_t bit = 0; bit < 8 * len && count < MLKEM_N; bit += MLKEM_Q_BITS) {
		int32_t candidate = read_bits(bytes, bit, MLKEM_Q_BITS);

		if (candidate < MLKEM_Q)
			a->at[count++] = (int16_t)candidate;
	}
	return count == MLKEM_N;
}

static void sample_noise(struct sv_mlkem_poly *a, const uint8_t *bytes)
{
	for (size_t i = 0; i < MLKEM_N; i++)
		a->at[i] = mod_q(read_bits(bytes, 4 * i, 1) + read_bits(bytes, 4 * i + 1, 1) -
		                 read_bits(bytes, 4 * i + 2, 1) - read_bits(bytes, 4 * i + 3, 1));
}

static void ntt(struct sv_mlkem_poly *a)
{
	size_t i = 1;

	for (size_t len = 128; len >= 2; len /= 2)
		for (size_t start = 0; start < MLKEM_N; start += 2 * len) {
			int32_t zeta = power_of_17(reverse_7_bits(i++));

			for (size_t j = start; j < start + len; j++) {
				int32_t t = zeta * a->at[j + len];

				a->at[j + len] = mod_q(a->at[j] - t);
				a->at[j] = mod_q(a->at[j] + t);
			}
		}
}

static void inverse_ntt(struct sv_mlkem_poly *a)
{
	size_t i = 127;

	for (size_t len = 2; len <= 128; len *= 2)
		for (size_t start = 0; start < MLKEM_N; start += 2 * len) {
			int32_t zeta = power_of_17(reverse_7_bits(i--));

			for (size_t j = start; j < start + len; j++) {
				int32_t t = a->at[j];

				a->at[j] = mod_q(t + a->at[j + len]);
				a->at[j + len] = mod_q(zeta * (a->at[j + len] - t));
			}
		}
	for (size_t j = 0; j < MLKEM_N; j++)
		a->at[j] = mod_q(a->at[j] * 3303);
}

static void dot(struct sv_mlkem_poly *restrict product, const struct sv_mlkem_poly *a,
                const struct sv_mlkem_poly *b)
{
	for (size_t i = 0; i < MLKEM_N; i += 2) {
		int32_t gamma = power_of_17(2 * reverse_7_bits(i / 2) + 1), even = 0, odd = 0;

		for (size_t k = 0; k < MLKEM_K; k++) {
			const int16_t *x = a[k].at + i, *y = b[k].at + i;

			even += x[0] * y[0] + mod_q(x[1] * y[1]) * gamma;
			odd += x[0] * y[1] + x[1] * y[0];
		}
		product->at[i] = mod_q(even);
		product->at[i + 1] = mod_q(odd);
	}
}

static void encode(uint8_t *bytes, const struct sv_mlkem_poly *a, unsigned bits)
{
	__builtin_memset(bytes, 0, (size_t)bits * (MLKEM_N / 8));
	for (size_t i = 0; i < MLKEM_N; i++) {
		int32_t value = mod_q(a->at[i]);

		if (bits < MLKEM_Q_BITS)
			value = ((value << bits) + MLKEM_Q / 2) / MLKEM_Q;
		for (size_t j = 0, bit = i * bits; j < bits; j++, bit++)
			bytes[bit / 8] |= (uint8_t)((value >> j & 1) << bit % 8);
	}
}

static void decode(struct sv_mlkem_poly *a, const uint8_t *bytes, unsigned bits)
{
	for (size_t i = 0; i < MLKEM_N; i++) {
		int32_t value = read_bits(bytes, i * bits, bits);

		if (bits < MLKEM_Q_BITS)
			value = (value * MLKEM_Q + (1 << bits) / 2) >> bits;
		a->at[i] = (int16_t)value;
	}
}

const struct sv_mlkem_kernel sv_mlkem_reference = {
	.kernel = { .name = "reference", .by_name_only = true },
	.keccak = sv_keccak_portable,
	.sample_uniform = sample_uniform,
	.sample_noise = sample_noise,
	.ntt = ntt,
	.inverse_ntt = inverse_ntt,
	.dot = dot,
	.encode = encode,
	.decode = decode,
};
