/* The product in Rq as a Hankel matrix times a vector: out[i] = sum of matrix[i + j] * vector[j].
 * In this form the wrap-around of x^n = 1 costs nothing, and no step needs a transposition.
 * One level of Toom-4 and two of Karatsuba leave 63 products of size 48. Arithmetic wraps at 2^16.
 *
 * The including file defines KERNEL (the attributes of its functions) and multiply_48(). The loops
 * have fixed counts so that compilers vectorise them at -O2. */
#pragma once

#include "crypto/ntru/kernels.h"

enum {
	QUARTER = 192,
	POINTS = 7,
	ONE_FIFTEENTH = 61167, /* mod 2^16 */
};

/* For the points 0, 1, -1, 2, -2, 3 and infinity: their powers, and 120 times the coefficients of
 * their Lagrange polynomials. Dividing by 120 at the end costs three of the five spare bits. */
static const int16_t powers[POINTS][4] = {
	{ 1, 0, 0, 0 },   { 1, 1, 1, 1 },  { 1, -1, 1, -1 }, { 1, 2, 4, 8 },
	{ 1, -2, 4, -8 }, { 1, 3, 9, 27 }, { 0, 0, 0, 1 },
};
static const int16_t lagrange[POINTS][POINTS] = {
	{ 120, -40, -150, 50, 30, -10, 0 },
	{ 0, 120, 80, -70, -20, 10, 0 },
	{ 0, -60, 80, -5, -20, 5, 0 },
	{ 0, -30, -5, 35, 5, -5, 0 },
	{ 0, 6, -5, -5, 5, -1, 0 },
	{ 0, 4, 0, -5, 0, 1, 0 },
	{ 0, -1440, 480, 1800, -600, -360, 120 },
};

typedef void hankel_product(uint16_t *restrict out, const uint16_t *matrix, const uint16_t *vector);

KERNEL __attribute__((always_inline)) void karatsuba(uint16_t *restrict out, const uint16_t *matrix,
                                                     const uint16_t *vector, size_t half,
                                                     hankel_product *multiply_half)
{
	_Alignas(32) uint16_t sum[QUARTER / 2], shared[QUARTER / 2], difference[3 * QUARTER / 2];

	for (size_t i = 0; i < half; i++)
		sum[i] = (uint16_t)(vector[i] + vector[half + i]);
	for (size_t i = 0; i < 3 * half; i++)
		difference[i] = (uint16_t)(matrix[i] - matrix[half + i]);
	multiply_half(shared, matrix + half, sum);
	multiply_half(out, difference, vector);
	multiply_half(out + half, difference + half, vector + half);
	for (size_t i = 0; i < half; i++) {
		out[i] = (uint16_t)(shared[i] + out[i]);
		out[half + i] = (uint16_t)(shared[i] - out[half + i]);
	}
}

KERNEL void multiply_96(uint16_t *restrict out, const uint16_t *matrix, const uint16_t *vector)
{
	karatsuba(out, matrix, vector, 48, multiply_48);
}

KERNEL void multiply_192(uint16_t *restrict out, const uint16_t *matrix, const uint16_t *vector)
{
	karatsuba(out, matrix, vector, 96, multiply_96);
}

/* Evaluates at all points in one pass, so that the weights are constants. */
KERNEL void split_vector(uint16_t parts[restrict POINTS][QUARTER], const uint16_t *restrict vector)
{
	for (size_t i = 0; i < QUARTER; i++) {
#pragma GCC unroll 7
		for (size_t point = 0; point < POINTS; point++) {
			uint16_t sum = 0;

#pragma GCC unroll 4
			for (size_t k = 0; k < 4; k++)
				sum = (uint16_t)(sum + powers[point][k] * vector[k * QUARTER + i]);
			parts[point][i] = sum;
		}
	}
}

KERNEL void split_matrix(uint16_t parts[restrict POINTS][2 * QUARTER],
                         const uint16_t *restrict matrix)
{
	for (size_t i = 0; i < 2 * (size_t)QUARTER; i++) {
#pragma GCC unroll 7
		for (size_t point = 0; point < POINTS; point++) {
			uint16_t sum = 0;

#pragma GCC unroll 7
			for (size_t k = 0; k < POINTS; k++)
				sum = (uint16_t)(sum +
				                 lagrange[point][k] * matrix[k * QUARTER + i]);
			parts[point][i] = sum;
		}
	}
}

KERNEL void join(uint16_t *restrict out, uint16_t parts[restrict POINTS][QUARTER])
{
	for (size_t i = 0; i < QUARTER; i++) {
#pragma GCC unroll 4
		for (size_t k = 0; k < 4; k++) {
			uint16_t sum = 0;

#pragma GCC unroll 7
			for (size_t point = 0; point < POINTS; point++)
				sum = (uint16_t)(sum + powers[point][k] * parts[point][i]);
			sum = (uint16_t)(sum * (unsigned)ONE_FIFTEENTH);
			out[k * QUARTER + i] = sum >> 3 & (NTRU_Q - 1);
		}
	}
}

KERNEL void multiply(struct sv_ntru_poly *product, const struct sv_ntru_poly *a,
                     const struct sv_ntru_poly *b)
{
	enum {
		LEAD = SV_NTRU_PADDED - 1 - SV_NTRU_N,
		REST = 8 * QUARTER - LEAD - 2 * SV_NTRU_N
	};
	_Alignas(32) uint16_t vector[4 * QUARTER], vectors[POINTS][QUARTER];
	_Alignas(32) uint16_t matrix[8 * QUARTER], matrices[POINTS][2 * QUARTER];
	_Alignas(32) uint16_t products[POINTS][QUARTER];

	/* The vector is a backwards, so the matrix is b over and over, from index -703 mod n. */
	for (size_t i = 0; i < SV_NTRU_PADDED; i++)
		vector[i] = a->at[SV_NTRU_PADDED - 1 - i];
	for (size_t i = SV_NTRU_PADDED; i < SV_COUNT(vector); i++)
		vector[i] = 0;
	__builtin_memcpy(matrix, b->at + SV_NTRU_N - LEAD, LEAD * sizeof *matrix);
	__builtin_memcpy(matrix + LEAD, b->at, SV_NTRU_N * sizeof *matrix);
	__builtin_memcpy(matrix + LEAD + SV_NTRU_N, b->at, SV_NTRU_N * sizeof *matrix);
	__builtin_memcpy(matrix + SV_COUNT(matrix) - REST, b->at, REST * sizeof *matrix);

	split_vector(vectors, vector);
	split_matrix(matrices, matrix);
	for (size_t point = 0; point < POINTS; point++)
		multiply_192(products[point], matrices[point], vectors[point]);
	join(vector, products);
	__builtin_memcpy(product->at, vector, sizeof product->at);
	sv_ntru_clear_from(product, SV_NTRU_N);
}
