/* The modes whose blocks are independent, for any width of x86 vector. See x86_vector.h. */
#pragma once

#include "crypto/aes/x86_rounds.h"

/* Counter mode on `count` vectors, of which the last may be partial. */
X86 void ctr_tail(const struct sv_aes_key *key, uint8_t *out, const uint8_t *in, size_t len,
                  vector counters, size_t count)
{
	size_t at = (count - 1) * VECTOR_BYTES;
	vector v[BATCH];

	start_counters(v, count, &counters, key);
	vector last_key = run_inner_rounds(v, count, key, key->rounds, false);

	finish_counters(v, count - 1, last_key, out, in);
	last_key ^= load_part(in + at, len - at);
	store_part(out + at, WIDE(aesenclast_epi128)(v[count - 1], last_key), len - at);
}

TARGET static void ctr(const struct sv_aes_key *key, uint8_t *out, const uint8_t *in, size_t len,
                       const uint8_t *start)
{
	vector counters = first_counters(reverse_block(load_block(start))), v[BATCH];

	for (; len >= BATCH_BYTES; in += BATCH_BYTES, out += BATCH_BYTES, len -= BATCH_BYTES) {
		start_counters(v, BATCH, &counters, key);
		finish_counters(v, BATCH, run_inner_rounds(v, BATCH, key, key->rounds, false), out,
		                in);
	}
	SV_UNROLLED
	for (size_t count = 1; count <= BATCH; count++)
		if ((len + VECTOR_BYTES - 1) / VECTOR_BYTES == count)
			ctr_tail(key, out, in, len, counters, count);
}

X86 void cbc_decrypt_batch(const struct sv_aes_key *key, uint8_t *out, const uint8_t *in,
                           __m128i previous)
{
	vector first_key = repeat(load_block(key->bytes.decrypt[0])), v[BATCH];

	SV_UNROLLED
	for (size_t i = 0; i < BATCH; i++)
		v[i] = load(in + i * VECTOR_BYTES) ^ first_key;
	vector last_key = run_inner_rounds(v, BATCH, key, key->rounds, true);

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

X86 vector cbc_decrypt_vector(const struct sv_aes_key *key, vector ciphertext, __m128i previous)
{
	vector v = ciphertext ^ repeat(load_block(key->bytes.decrypt[0]));
	vector last_key = run_inner_rounds(&v, 1, key, key->rounds, true);

	return WIDE(aesdeclast_epi128)(v, last_key ^ shift_in(previous, ciphertext));
}

TARGET static void cbc_decrypt(const struct sv_aes_key *key, uint8_t *out, const uint8_t *in,
                               size_t len, const uint8_t *iv)
{
	__m128i previous = load_block(iv), next;

	for (; len >= BATCH_BYTES; in += BATCH_BYTES, out += BATCH_BYTES, len -= BATCH_BYTES) {
		next = load_block(in + BATCH_BYTES - SV_AES_BLOCK);
		cbc_decrypt_batch(key, out, in, previous);
		previous = next;
	}
	for (; len >= VECTOR_BYTES; in += VECTOR_BYTES, out += VECTOR_BYTES, len -= VECTOR_BYTES) {
		next = load_block(in + VECTOR_BYTES - SV_AES_BLOCK);
		store(out, cbc_decrypt_vector(key, load(in), previous));
		previous = next;
	}
	if (LANES > 1 && len)
		store_part(out, cbc_decrypt_vector(key, load_part(in, len), previous), len);
}

#define X86_AES_KERNEL(kernel_name)                                                                \
	{                                                                                          \
		.base = { .name = (kernel_name), .needs = NEEDS, .constant_time = true },          \
		.expand = sv_aes_aesni_expand, .cbc_encrypt = sv_aes_aesni_cbc_encrypt,            \
		.cbc_decrypt = cbc_decrypt, .ctr = ctr,                                            \
	}
