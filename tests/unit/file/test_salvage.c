#include <stdlib.h>
#include <string.h>

#include "base/prng.h"
#include "support/check.h"
#include "support/sealed.h"

#define CHUNK ((size_t)SV_CHUNK_BYTES)
#define STRIDE (CHUNK + 24)
#define CHUNKS 6
#define PLAIN_LEN ((CHUNKS - 1) * CHUNK + 3000)

static uint8_t plain[PLAIN_LEN], file[2 * CHUNKS * STRIDE];
static size_t file_len;

static int seal_file(void **state)
{
	(void)state;
	sv_prng_fill(&(struct sv_prng){ 1 }, plain, sizeof plain);

	struct blob sealed =
		seal_blob(&(struct sv_file_kind){ .suite = SV_SUITE_DEFAULT }, plain, sizeof plain);
	memcpy(file, sealed.bytes, file_len = sealed.len);
	free(sealed.bytes);
	return 0;
}

static uint8_t *chunk(size_t index)
{
	return file + SEALED_HEADER + index * STRIDE;
}

/* Moves all from `at` on by `shift` bytes, which loses some or repeats some. */
static void shift_rest(uint8_t *at, ptrdiff_t shift)
{
	memmove(at + shift, at, (size_t)(file + file_len - at));
	file_len += (size_t)shift;
}

/* `lost` has a bit for each chunk that must come back as zeroes; all others must be exact. */
static struct opening expect_salvage(unsigned lost, size_t len)
{
	static const uint8_t zeroes[CHUNK];
	struct opening opening = open_blob(file, file_len, true);

	assert_true(opening.ok);
	assert_int_equal(opening.plain.len, len);
	assert_int_equal(opening.salvage.chunks_lost, __builtin_popcount(lost));
	for (size_t at = 0; at < len; at += CHUNK)
		assert_true(memcmp(opening.plain.bytes + at,
		                   lost >> at / CHUNK & 1 ? zeroes : plain + at,
		                   SV_MIN(CHUNK, len - at)) == 0);
	free(opening.plain.bytes);
	return opening;
}

static void a_whole_file_has_no_faults(void **state)
{
	(void)state;
	assert_false(expect_salvage(0, PLAIN_LEN).salvage.had_faults);
}

static void any_set_of_damaged_chunks_is_filled_in(void **state)
{
	for (unsigned lost = 1; lost < (1 << CHUNKS) - 1; lost += 3) {
		seal_file(state);
		for (size_t i = 0; i < CHUNKS; i++)
			chunk(i)[500] ^= lost >> i & 1;
		assert_int_equal(expect_salvage(lost, PLAIN_LEN).salvage.end_is_lost,
		                 lost >> (CHUNKS - 1));
	}
}

static void gaps_are_reported_whole(void **state)
{
	(void)state;
	memset(chunk(1) + 100, 0, STRIDE);
	chunk(4)[9] ^= 1;

	struct opening opening = expect_salvage(0x16, PLAIN_LEN);
	assert_int_equal(opening.gap_count, 2);
	assert_int_equal(opening.gaps[0].offset, CHUNK);
	assert_int_equal(opening.gaps[0].len, 2 * CHUNK);
	assert_int_equal(opening.gaps[1].offset, 4 * CHUNK);
	assert_int_equal(opening.gaps[1].len, CHUNK);
}

static void chunks_are_found_after_lost_and_added_bytes(void **state)
{
	(void)state;
	shift_rest(chunk(4) + 2000, 777);
	shift_rest(chunk(2) + 100, -(ptrdiff_t)STRIDE);
	shift_rest(chunk(0), 5);
	expect_salvage(0x16, PLAIN_LEN);
}

static void chunks_out_of_order_or_repeated_are_put_back(void **state)
{
	static uint8_t spare[STRIDE];

	(void)state;
	memcpy(spare, chunk(0), STRIDE);
	memcpy(chunk(0), chunk(4), STRIDE);
	memcpy(chunk(4), spare, STRIDE);
	shift_rest(chunk(2), STRIDE);
	assert_true(expect_salvage(0, PLAIN_LEN).salvage.had_faults);
}

static void damaged_heads_and_header_cost_nothing(void **state)
{
	const size_t places[] = { 0,
		                  8,
		                  SEALED_HEADER - 20,
		                  SEALED_HEADER - 1,
		                  SEALED_HEADER + 4,
		                  SEALED_HEADER + 3 * STRIDE + 6,
		                  SEALED_HEADER + 5 * STRIDE + 7 };

	for (size_t i = 0; i < SV_COUNT(places); i++) {
		seal_file(state);
		file[places[i]] ^= 2;
		assert_true(expect_salvage(0, PLAIN_LEN).salvage.had_faults);
	}
}

static void a_truncated_file_is_recovered_as_far_as_it_goes(void **state)
{
	(void)state;
	file_len = (size_t)(chunk(3) - file) + 1024;
	assert_true(expect_salvage(1 << 3, 3 * CHUNK + 1000).salvage.end_is_lost);
	file_len = (size_t)(chunk(3) - file);
	assert_true(expect_salvage(1 << 3, 3 * CHUNK).salvage.end_is_lost);
}

static void forged_heads_do_not_hide_the_chunks_after_them(void **state)
{
	(void)state;
	for (size_t at = 8; at + 8 <= STRIDE; at += 8)
		memcpy(chunk(1) + at, chunk(1), 8);
	expect_salvage(1 << 1, PLAIN_LEN);
}

static void nothing_comes_of_nothing(void **state)
{
	struct opening opening = open_blob(file, SEALED_HEADER + 5000, true);

	(void)state;
	assert_false(opening.ok);
	assert_int_equal(opening.plain.len, 0);
	free(opening.plain.bytes);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup(a_whole_file_has_no_faults, seal_file),
		cmocka_unit_test(any_set_of_damaged_chunks_is_filled_in),
		cmocka_unit_test_setup(gaps_are_reported_whole, seal_file),
		cmocka_unit_test_setup(chunks_are_found_after_lost_and_added_bytes, seal_file),
		cmocka_unit_test_setup(chunks_out_of_order_or_repeated_are_put_back, seal_file),
		cmocka_unit_test(damaged_heads_and_header_cost_nothing),
		cmocka_unit_test_setup(a_truncated_file_is_recovered_as_far_as_it_goes, seal_file),
		cmocka_unit_test_setup(forged_heads_do_not_hide_the_chunks_after_them, seal_file),
		cmocka_unit_test_setup(nothing_comes_of_nothing, seal_file),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
