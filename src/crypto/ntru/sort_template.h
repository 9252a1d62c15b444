/* A bitonic sorting network on 768 words, held as 96 rows of 8. The order runs down one column
 * after another, so that all but six layers compare whole rows. Runs start at three words, not
 * one, which spares the padding to 1024.
 *
 * The including file defines KERNEL, `row` and these, which leave the smaller word earlier:
 *   order_rows(a, b)            a[i] with b[i]
 *   order_across(a, b, pattern) a[i] with b[i ^ pattern], where a and b may be the same row */
#pragma once

#include "crypto/ntru/kernels.h"

enum {
	ROWS = 96,
	COLUMNS = 8,
};

KERNEL __attribute__((always_inline)) void sort_three(row *rows)
{
	order_rows(&rows[0], &rows[2]);
	order_rows(&rows[0], &rows[1]);
	order_rows(&rows[1], &rows[2]);
}

/* Sorts runs of `len` rows, each of whose columns rises and falls at most once. */
KERNEL void sort_bitonic_runs(row *rows, size_t len)
{
	for (; len > 6; len /= 2)
		for (row *run = rows; run < rows + ROWS; run += len)
			for (size_t i = 0; i < len / 2; i++)
				order_rows(&run[i], &run[i + len / 2]);
	for (row *run = rows; run < rows + ROWS; run += 6) {
#pragma GCC unroll 3
		for (size_t i = 0; i < 3; i++)
			order_rows(&run[i], &run[i + 3]);
		sort_three(run);
		sort_three(run + 3);
	}
}

KERNEL void sort_columns(row *rows)
{
	for (row *run = rows; run < rows + ROWS; run += 6) {
		sort_three(run);
		sort_three(run + 3);
#pragma GCC unroll 3
		for (size_t i = 0; i < 3; i++)
			order_rows(&run[i], &run[5 - i]);
		sort_three(run);
		sort_three(run + 3);
	}
	for (size_t len = 12; len <= ROWS; len *= 2) {
		for (row *run = rows; run < rows + ROWS; run += len)
			for (size_t i = 0; i < len / 2; i++)
				order_rows(&run[i], &run[len - 1 - i]);
		sort_bitonic_runs(rows, len / 2);
	}
}

KERNEL __attribute__((always_inline)) void merge_columns(row *rows, unsigned count)
{
	for (size_t i = 0; i < ROWS / 2; i++)
		order_across(&rows[i], &rows[ROWS - 1 - i], count - 1);
	for (size_t i = 0; i < ROWS; i++) {
		if (count > 4)
			order_across(&rows[i], &rows[i], 2);
		if (count > 2)
			order_across(&rows[i], &rows[i], 1);
	}
	sort_bitonic_runs(rows, ROWS);
}

KERNEL void sort(int32_t words[static NTRU_DEGREE])
{
	union {
		row rows[ROWS];
		int32_t words[ROWS * COLUMNS];
	} table;

	__builtin_memcpy(table.words, words, NTRU_DEGREE * sizeof *words);
	for (size_t i = NTRU_DEGREE; i < SV_COUNT(table.words); i++)
		table.words[i] = INT32_MAX;
	sort_columns(table.rows);
	merge_columns(table.rows, 2);
	merge_columns(table.rows, 4);
	merge_columns(table.rows, 8);
	for (size_t column = 0; column < COLUMNS; column++)
		for (size_t i = 0; i < ROWS && column * ROWS + i < NTRU_DEGREE; i++)
			words[column * ROWS + i] = table.words[i * COLUMNS + column];
}
