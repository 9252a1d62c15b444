/* The modes whose blocks are independent, for any width of x86 vector. See x86_vector.h. */
#pragma once

#include "crypto/aes/x86_rounds.h"

/* Two AES units with a latency of four cycles need eight vectors, and more to ride out a stall. */
#define BATCH (LANES == 4 ? 16 : 12)
#define BATCH_BYTES (BATCH * VECTOR_BYTES)
#define PIECE 4 /* the most vectors that are taken at once from what batches leave */

/* Gives a loop over batches a copy for each size of key, so that it need not test the size. */
#define WITH_FIXED_ROUNDS(function, key, ...)                                                      \
	((key)->rounds == 10   ? function(key, 10, __VA_ARGS__)                                    \
	 : (key)->rounds == 12 ? function(key, 12, __VA_ARGS__)                                    \
	                       : function(key, 14, __VA_ARGS__))

/* As start_counters() for a batch, whose first counter ends in `low_byte`. Unless that byte is
 * about to carry, it can be added to where it stands, which saves a shuffle for each vector. */
X86 void start_batch(vector *v, vector *counters, uint8_t low_byte, const struct sv_aes_key *key)
{
	if (low_byte > 256 - BATCH * LANES) {
		start_counters(v, BATCH, counters, key);
		return;
	}
	vector round_key = repeat(load_block(key->bytes.encrypt[0]));
	vector blocks = reverse_lanes(*counters);

	SV_UNROLLED
	for (size_t i = 0; i < BATCH; i++) {
		v[i] = blocks ^ round_key;
		blocks = WIDE(add_epi32)(blocks, repeat(_mm_set_epi32(LANES << 24, 0, 0, 0)));
	}
	*counters = WIDE(add_epi32)(*counters, repeat(_mm_cvtsi32_si128(BATCH * LANES)));
}

/* Returns the counters that follow. */
X86 vector ctr_batches(const struct sv_aes_key *key, unsigned rounds, uint8_t *out,
                       const uint8_t *in, size_t len, vector counters, uint8_t low_byte)
{
	for (size_t at = 0; at < len; at += BATCH_BYTES, low_byte += BATCH * LANES) {
		vector v[BATCH];

		start_batch(v, &counters, low_byte, key);
		finish_counters(v, BATCH, run_inner_rounds(v, BATCH, key, rounds, false), out + at,
		                in + at);
	}
	return counters;
}

/* Counter mode on `count` vectors, of which the last may be partial. */
X86 void ctr_piece(const struct sv_aes_key *key, uint8_t *out, const uint8_t *in, size_t len,
                   vector counters, size_t count)
{
	size_t at = (count - 1) * VECTOR_BYTES;
	vector v[PIECE];

	start_counters(v, count, &counters, key);
	vector last_key = run_inner_rounds(v, count, key, key->rounds, false);

	finish_counters(v, count - 1, last_key, out, in);
	last_key ^= load_part(in + at, len - at);
	store_part(out + at, WIDE(aesenclast_epi128)(v[count - 1], last_key), len - at);
}

X86 void ctr_last_piece(const struct sv_aes_key *key, uint8_t *out, const uint8_t *in, size_t len,
                        vector counters)
{
	SV_UNROLLED
	for (size_t count = 1; count <= PIECE; count++)
		if ((len + VECTOR_BYTES - 1) / VECTOR_BYTES == count)
			ctr_piece(key, out, in, len, counters, count);
}

/* A function of its own, so that a voice packet does not pay for its frame. */
TARGET SV_OWN_FRAME static void ctr_long(const struct sv_aes_key *key, uint8_t *out,
                                         const uint8_t *in, size_t len, const uint8_t *start)
{
	size_t at = len - len % BATCH_BYTES;
	vector counters = first_counters(reverse_block(load_block(start))), v[PIECE];

	if (at)
		counters = WITH_FIXED_ROUNDS(ctr_batches, key, out, in, at, counters,
		                             start[SV_AES_BLOCK - 1]);
	for (; len - at > PIECE * VECTOR_BYTES; at += PIECE * VECTOR_BYTES) {
		start_counters(v, PIECE, &counters, key);
		finish_counters(v, PIECE, run_inner_rounds(v, PIECE, key, key->rounds, false),
		                out + at, in + at);
	}
	if (at < len)
		ctr_last_piece(key, out + at, in + at, len - at, counters);
}

TARGET static void ctr(const struct sv_aes_key *key, uint8_t *out, const uint8_t *in, size_t len,
                       const uint8_t *start)
{
	if (len <= PIECE * VECTOR_BYTES)
		ctr_last_piece(key, out, in, len, first_counters(reverse_block(load_block(start))));
	else
		ctr_long(key, out, in, len, start);
}

X86 void cbc_decrypt_batch(const struct sv_aes_key *key, unsigned rounds, uint8_t *out,
                           const uint8_t *in, __m128i previous)
{
	vector first_key = repeat(load_block(key->bytes.decrypt[0])), v[BATCH];

	SV_UNROLLED
	for (size_t i = 0; i < BATCH; i++)
		v[i] = load(in + i * VECTOR_BYTES) ^ first_key;
	vector last_key = run_inner_rounds(v, BATCH, key, rounds, true);

	/* In place, nothing may be stored until all the ciphertext has been read again. */
	SV_UNROLLED
	for (size_t i = 0; i < BATCH; i++) {
		vector chained = i ? load(in + i * VECTOR_BYTES - SV_AES_BLOCK)
		                   : shift_in(previous, load(in));

		v[i] = WIDE(aesdeclast_epi128)(v[i], last_key ^ chained);
	}
	SV_UNROLLED
	for (size_t i = 0; i < BATCH; i++)
		store(out + i * VECTOR_BYTES, v[i]);
}

/* Returns the last block of ciphertext. */
X86 __m128i cbc_decrypt_batches(const struct sv_aes_key *key, unsigned rounds, uint8_t *out,
                                const uint8_t *in, size_t len, __m128i previous)
{
	for (size_t at = 0; at < len; at += BATCH_BYTES) {
		__m128i next = load_block(in + at + BATCH_BYTES - SV_AES_BLOCK);

		cbc_decrypt_batch(key, rounds, out + at, in + at, previous);
		previous = next;
	}
	return previous;
}

X86 vector cbc_decrypt_vector(const struct sv_aes_key *key, vector ciphertext, __m128i previous)
{
	vector v = ciphertext ^ repeat(load_block(key->bytes.decrypt[0]));
	vector last_key = run_inner_rounds(&v, 1, key, key->rounds, true);

	return WIDE(aesdeclast_epi128)(v, last_key ^ shift_in(previous, ciphertext));
}

TARGET static void cbc_decrypt(const struct sv_aes_key *key, uint8_t *out, const uint8_t *in,
                               size_t len, const uint8_t *iv)
{
	__m128i previous = load_block(iv);
	size_t at = len - len % BATCH_BYTES;

	if (at)
		previous = WITH_FIXED_ROUNDS(cbc_decrypt_batches, key, out, in, at, previous);
	for (; len - at >= VECTOR_BYTES; at += VECTOR_BYTES) {
		__m128i next = load_block(in + at + VECTOR_BYTES - SV_AES_BLOCK);

		store(out + at, cbc_decrypt_vector(key, load(in + at), previous));
		previous = next;
	}
	if (LANES > 1 && at < len)
		store_part(out + at,
		           cbc_decrypt_vector(key, load_part(in + at, len - at), previous),
		           len - at);
}

#define X86_AES_KERNEL(kernel_name)                                                                \
	{                                                                                          \
		.base = { .name = (kernel_name), .needs = NEEDS, .constant_time = true },          \
		.expand = sv_aes_aesni_expand, .cbc_encrypt = sv_aes_aesni_cbc_encrypt,            \
		.cbc_decrypt = cbc_decrypt, .ctr = ctr,                                            \
	}
