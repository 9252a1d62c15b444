/* GCM in one pass, for any width of x86 vector (see aes/x86_vector.h). A long message goes through
 * batches, whose hashing is woven between the rounds of AES so that both kinds of unit stay busy,
 * and then through a tail. A voice packet goes straight to its tail. */
#pragma once

#include "crypto/gcm/x86_tail.h"

/* A long message in progress. `out`, `in` and `len` are what remains. */
struct message {
	vector counters;
	__m128i hash;
	const struct sv_gcm_key *key;
	uint8_t *out;
	const uint8_t *in;
	size_t len;
	bool seals;
};

X86 void advance(struct message *m, size_t len)
{
	m->in += len;
	m->out += len;
	m->len -= len;
}

/* Adds vector `index` of `count` to their sum. The first also carries the hash so far. */
X86 void hash_vector(struct product *sum, const struct message *m, const uint8_t *ciphertext,
                     size_t index, size_t count)
{
	vector blocks = reverse_lanes(load(ciphertext + index * VECTOR_BYTES));

	if (index == 0)
		blocks ^= widen(m->hash);
	add_karatsuba(sum, blocks, m->key, (count - index) * LANES);
}

X86 void hash_vectors(struct message *m, const uint8_t *ciphertext, size_t count)
{
	struct product sum = { 0 };

	SV_UNROLLED
	for (size_t i = 1; i <= count; i++)
		hash_vector(&sum, m, ciphertext, count - i, count);
	m->hash = reduce_karatsuba(sum);
}

X86 void cipher_vectors(struct message *m, size_t count)
{
	const struct sv_aes_key *aes = &m->key->aes;
	vector v[BATCH];

	start_counters(v, count, &m->counters, aes);
	finish_counters(v, count, run_inner_rounds(v, count, aes, ROUNDS, false), m->out, m->in);
	advance(m, count * VECTOR_BYTES);
}

/* Ciphers the next batch while it hashes the one at `ciphertext`. */
X86 void run_batch(struct message *m, const uint8_t *ciphertext)
{
	const struct sv_aes_key *aes = &m->key->aes;
	struct product sum = { 0 };
	vector v[BATCH];

	start_counters(v, BATCH, &m->counters, aes);
	SV_UNROLLED
	for (size_t round = 1; round < ROUNDS; round++) {
		run_round(v, BATCH, aes->bytes.encrypt[round], false);
		if (round <= BATCH)
			hash_vector(&sum, m, ciphertext, round - 1, BATCH);
		if (round == BATCH + 1) {
			m->hash = reduce_karatsuba(sum);
			SV_PIN(m->hash);
		}
	}
	finish_counters(v, BATCH, repeat(load_block(aes->bytes.encrypt[ROUNDS])), m->out, m->in);
	advance(m, BATCH_BYTES);
}

/* Leaves no more than a tail. A sealer hashes one batch behind, since it must first encrypt. */
X86 void run_body(struct message *m)
{
	if (m->seals && m->len >= BATCH_BYTES) {
		cipher_vectors(m, BATCH);
		while (m->len >= BATCH_BYTES)
			run_batch(m, m->out - BATCH_BYTES);
		hash_vectors(m, m->out - BATCH_BYTES, BATCH);
	}
	while (!m->seals && m->len >= BATCH_BYTES)
		run_batch(m, m->in);
	if (TAIL < BATCH && m->len > TAIL_BYTES) {
		if (!m->seals)
			hash_vectors(m, m->in, TAIL);
		cipher_vectors(m, TAIL);
		if (m->seals)
			hash_vectors(m, m->out - TAIL_BYTES, TAIL);
	}
}

X86 __m128i first_counter(const uint8_t *nonce)
{
	__m128i block = _mm_insert_epi32(_mm_loadl_epi64((const void *)nonce),
	                                 (int)sv_load_le32(nonce + 8), 2);

	return reverse_block(block) | _mm_cvtsi32_si128(2);
}

X86 __m128i lengths_block(size_t len, size_t header_len)
{
	return _mm_set_epi64x(8 * (long long)header_len, 8 * (long long)len);
}

X86 bool is_packet(size_t len, size_t header_len)
{
	return len <= TAIL_BYTES && header_len <= SV_AES_BLOCK;
}

X86 __m128i header_block(const uint8_t *header, size_t header_len)
{
	return header_len ? reverse_block(load_block_part(header, header_len))
	                  : _mm_setzero_si128();
}

/* Long messages have functions of their own, so that a packet does not pay for their frames. */
TARGET SV_OWN_FRAME static void seal_long(const struct sv_gcm_key *key, uint8_t *out,
                                          const uint8_t *in, size_t len, const uint8_t *header,
                                          size_t header_len, const uint8_t *nonce)
{
	__m128i hash = absorb(key, header, header_len);
	struct message m = { first_counters(first_counter(nonce)), hash, key, out, in, len, true };

	run_body(&m);
	seal_tails[steps_in(m.len)](key, m.out, m.in, m.len, 0, first_lane(m.counters), m.hash,
	                            lengths_block(len, header_len));
}

TARGET SV_OWN_FRAME static bool open_long(const struct sv_gcm_key *key, uint8_t *out,
                                          const uint8_t *in, size_t len, const uint8_t *header,
                                          size_t header_len, const uint8_t *nonce)
{
	__m128i hash = absorb(key, header, header_len);
	struct message m = { first_counters(first_counter(nonce)), hash, key, out, in, len, false };

	run_body(&m);
	bool authentic =
		open_tails[steps_in(m.len)](key, m.out, m.in, m.len, 0, first_lane(m.counters),
	                                    m.hash, lengths_block(len, header_len));

	return sv_gcm_verdict(authentic, out, len);
}

TARGET static void seal(const struct sv_gcm_key *key, uint8_t *out, const uint8_t *in, size_t len,
                        const uint8_t *header, size_t header_len, const uint8_t *nonce)
{
	if (is_packet(len, header_len))
		seal_tails[steps_in(len)](key, out, in, len, 1, first_counter(nonce),
		                          header_block(header, header_len),
		                          lengths_block(len, header_len));
	else
		seal_long(key, out, in, len, header, header_len, nonce);
}

TARGET static bool unseal(const struct sv_gcm_key *key, uint8_t *out, const uint8_t *in, size_t len,
                          const uint8_t *header, size_t header_len, const uint8_t *nonce)
{
	if (!is_packet(len, header_len))
		return open_long(key, out, in, len, header, header_len, nonce);
	bool authentic = open_tails[steps_in(len)](key, out, in, len, 1, first_counter(nonce),
	                                           header_block(header, header_len),
	                                           lengths_block(len, header_len));

	return sv_gcm_verdict(authentic, out, len);
}

#define X86_GCM_KERNEL(kernel_name, aes_kernel)                                                    \
	{                                                                                          \
		.base = { .name = (kernel_name), .needs = NEEDS, .constant_time = true },          \
		.aes = (aes_kernel), .prepare = prepare, .seal = seal, .open = unseal,             \
	}
