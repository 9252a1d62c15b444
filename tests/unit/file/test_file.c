#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "audio/file/wav_writer.h"
#include "base/prng.h"
#include "file/chunk.h"
#include "file/voice.h"
#include "support/check.h"
#include "support/sealed.h"

#define CHUNK ((size_t)SV_CHUNK_BYTES)
#define FILE_SUITES 4

static uint8_t plain[40 * CHUNK];
static const struct sv_file_kind exact = { .suite = SV_SUITE_DEFAULT };

static int fill_plain(void **state)
{
	(void)state;
	sv_prng_fill(&(struct sv_prng){ 1 }, plain, sizeof plain);
	return 0;
}

/* Whatever came out before the refusal has to be the true start of the plaintext. */
static struct sv_error expect_refusal(const uint8_t *sealed, size_t len, const char *words)
{
	struct opening opening = open_blob(sealed, len, false);

	assert_false(opening.ok);
	if (!strstr(opening.error.cause, words))
		fail_msg("\"%s\" does not say \"%s\"", opening.error.cause, words);
	assert_int_equal(opening.error.status, SV_EXIT_AUTH);
	assert_true(memcmp(opening.plain.bytes, plain, opening.plain.len) == 0);
	free(opening.plain.bytes);
	return opening.error;
}

static void every_suite_gives_back_every_size(void **state)
{
	static const size_t sizes[] = {
		0,     1,         15,        16,         CHUNK - 16,    CHUNK - 1,
		CHUNK, CHUNK + 1, 8 * CHUNK, 16 * CHUNK, 40 * CHUNK - 7
	};

	(void)state;
	for (size_t s = 0; s < FILE_SUITES; s++) {
		for (size_t i = 0; i < SV_COUNT(sizes); i++) {
			struct sv_file_kind kind = { .suite = &sv_suites[s] };
			struct blob sealed = seal_blob(&kind, plain, sizes[i]);
			struct opening opening = open_blob(sealed.bytes, sealed.len, false);

			assert_true(opening.ok);
			assert_int_equal(opening.plain.len, sizes[i]);
			assert_true(memcmp(opening.plain.bytes, plain, sizes[i]) == 0);
			assert_null(memmem(sealed.bytes, sealed.len, plain, 12));
			free(opening.plain.bytes);
			free(sealed.bytes);
		}
	}
}

static struct sv_error refuse_flipped(struct blob sealed, size_t bit, const char *words)
{
	sealed.bytes[bit / 8] ^= 1 << bit % 8;
	struct sv_error error = expect_refusal(sealed.bytes, sealed.len, words);
	sealed.bytes[bit / 8] ^= 1 << bit % 8;
	return error;
}

static void every_flipped_bit_of_a_small_file_is_refused(void **state)
{
	(void)state;
	for (size_t s = 0; s < FILE_SUITES; s++) {
		struct blob sealed =
			seal_blob(&(struct sv_file_kind){ .suite = &sv_suites[s] }, plain, 21);

		for (size_t bit = 0; bit < 8 * sealed.len; bit++) {
			bool in_header_sizes = bit / 8 >= 15 && bit / 8 < 21;

			refuse_flipped(sealed, bit, in_header_sizes ? "" : "is damaged");
		}
		free(sealed.bytes);
	}
}

static void damage_is_placed_in_its_chunk(void **state)
{
	struct blob sealed = seal_blob(&exact, plain, 19 * CHUNK + 500);
	size_t stride = sv_file_stride(&exact);
	struct sv_prng prng = { 2 };

	(void)state;
	for (size_t trial = 0; trial < 200; trial++) {
		size_t chunk = sv_prng_below(&prng, 20), start = SEALED_HEADER + chunk * stride;
		size_t span = trial % 2 ? SV_CHUNK_HEAD : SV_MIN(stride, sealed.len - start);
		char words[64];

		snprintf(words, sizeof words, "damaged at byte %zu ", start);
		refuse_flipped(sealed, 8 * start + sv_prng_below(&prng, 8 * span), words);
	}
	free(sealed.bytes);
}

static void every_truncation_is_called_one(void **state)
{
	struct sv_prng prng = { 3 };

	(void)state;
	for (size_t s = 0; s < FILE_SUITES; s++) {
		struct sv_file_kind kind = { .suite = &sv_suites[s] };
		struct blob sealed = seal_blob(&kind, plain, 2 * CHUNK + 5 * s);
		size_t stride = sv_file_stride(&kind);

		for (size_t len = 0; len < sealed.len; len++) {
			bool near_boundary =
				len < SEALED_HEADER || (len - SEALED_HEADER + 20) % stride < 60;

			if (near_boundary || sv_prng_below(&prng, 4000) == 0)
				expect_refusal(sealed.bytes, len, "truncated");
		}
		free(sealed.bytes);
	}
}

/* All 256 ways to fill four places from a file's four chunks: repeats, gaps and permutations. With
 * `renumber`, the heads are forged to fit. */
static void try_every_order(const struct sv_file_kind *kind, bool renumber)
{
	struct blob sealed = seal_blob(kind, plain, 3 * CHUNK + 100);
	size_t stride = sv_file_stride(kind);
	uint8_t *shuffled = test_malloc(SEALED_HEADER + 4 * stride);

	memcpy(shuffled, sealed.bytes, SEALED_HEADER);
	for (unsigned order = 0; order < 256; order++) {
		size_t len = SEALED_HEADER;

		for (unsigned place = 0; place < 4; place++) {
			size_t from = SEALED_HEADER + (order >> 2 * place & 3) * stride;
			size_t size = SV_MIN(stride, sealed.len - from);

			memcpy(shuffled + len, sealed.bytes + from, size);
			if (renumber)
				shuffled[len + 4] = (uint8_t)(2 * place + (size < stride));
			len += size;
		}
		if (len != sealed.len || memcmp(shuffled, sealed.bytes, len) != 0)
			expect_refusal(shuffled, len, "");
		else
			assert_int_equal(order, 0xe4);
	}
	test_free(shuffled);
	free(sealed.bytes);
}

static void every_reordering_is_refused(void **state)
{
	(void)state;
	try_every_order(&exact, false);
	try_every_order(&exact, true);
	try_every_order(&(struct sv_file_kind){ .suite = &sv_suites[2] }, true);
}

static void chunks_of_another_file_and_extra_bytes_are_refused(void **state)
{
	struct blob first = seal_blob(&exact, plain, 100), second = seal_blob(&exact, plain, 100);

	(void)state;
	first.bytes[first.len] = 0;
	expect_refusal(first.bytes, first.len + 1, "extra bytes");
	memcpy(first.bytes, second.bytes, SEALED_HEADER);
	expect_refusal(first.bytes, first.len, "damaged");
	free(first.bytes);
	free(second.bytes);
}

static void damage_is_reported_while_a_pipe_stays_open(void **state)
{
	struct sv_recipient recipient = { .type = SV_RECIPIENT_PASSPHRASE,
		                          .passphrase = cheap_passphrase() };
	struct sv_file_kind small = { .suite = SV_SUITE_DEFAULT,
		                      .is_voice = true,
		                      .voice = { SV_CODEC_MELP, 7, 1 } };
	struct sv_file_header header = { 0 };
	size_t stride = sv_file_stride(&small);
	struct sv_error err;
	uint8_t chunk[2048];
	int ends[2];

	(void)state;
	assert_true(sv_file_header_make(&header, &small, &recipient, 1, &err));
	assert_int_equal(pipe(ends), 0);
	for (size_t index = 0; index < 20; index++) {
		memset(chunk, 0, sizeof chunk);
		sv_chunk_seal(&header, index, chunk, sv_file_chunk_bytes(&small));
		chunk[100] ^= index == 17;
		assert_int_equal(write(ends[1], chunk, stride - (index == 19)),
		                 stride - (index == 19));
	}

	struct sv_file_job job = { .in = { ends[0], "in" }, .out = { .fd = -1 } };
	alarm(60);
	assert_false(sv_file_decrypt(&job, &header, &err));
	alarm(0);
	assert_non_null(strstr(err.cause, "damaged"));
	sv_file_header_free(&header);
	close(ends[0]);
	close(ends[1]);
}

static void expect_exact_duration(const struct sv_file_kind *kind, size_t samples)
{
	static const float silence[(SV_CHUNK_FRAMES + 1) * SV_FRAME_SAMPLES];
	struct sv_wav_writer writer;
	struct sv_error err;

	assert_true(sv_wav_writer_attach(&writer, memory_file(NULL, 0), "wav", 1, &err) &&
	            sv_wav_writer_write(&writer, silence, samples, &err) &&
	            sv_wav_writer_finish(&writer, &err));

	struct blob wav = drain_file(writer.fd), sealed = seal_blob(kind, wav.bytes, wav.len);
	struct opening opening = open_blob(sealed.bytes, sealed.len, false);
	assert_true(opening.ok);
	assert_int_equal(opening.plain.len, wav.len);
	assert_memory_equal(opening.plain.bytes, wav.bytes, 44);
	free(opening.plain.bytes);
	free(sealed.bytes);
	free(wav.bytes);
}

static void a_voice_message_keeps_its_duration_to_the_sample(void **state)
{
	static const struct sv_voice_format formats[] = { { SV_CODEC_OPUS, SV_OPUS_BYTES_MIN, 1 },
		                                          { SV_CODEC_MELP, 7, 1 } };

	(void)state;
	for (size_t f = 0; f < SV_COUNT(formats); f++) {
		struct sv_file_kind kind = sv_voice_kind(&sv_suites[f], &formats[f]);
		const size_t edges[] = { 1, SV_FRAME_SAMPLES, 3 * SV_FRAME_SAMPLES - kind.lead_in,
			                 SV_CHUNK_FRAMES * SV_FRAME_SAMPLES - kind.lead_in };

		for (size_t e = 0; e < SV_COUNT(edges); e++)
			for (size_t samples = edges[e] - 1; samples <= edges[e] + 1; samples++)
				expect_exact_duration(&kind, samples);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_suite_gives_back_every_size),
		cmocka_unit_test(every_flipped_bit_of_a_small_file_is_refused),
		cmocka_unit_test(damage_is_placed_in_its_chunk),
		cmocka_unit_test(every_truncation_is_called_one),
		cmocka_unit_test(every_reordering_is_refused),
		cmocka_unit_test(chunks_of_another_file_and_extra_bytes_are_refused),
		cmocka_unit_test(damage_is_reported_while_a_pipe_stays_open),
		cmocka_unit_test(a_voice_message_keeps_its_duration_to_the_sample),
	};

	return cmocka_run_group_tests(tests, fill_plain, NULL);
}
