/* GCM in one pass, for any width of x86 vector (see aes/x86_vector.h). A long message goes through
 * batches, whose hashing is woven between the rounds of AES so that both kinds of unit stay busy,
 * and then through a tail. A voice packet goes straight to its tail. */
#pragma once

#include "crypto/gcm/x86_tail.h"

/* A long message in progress. `out`, `in` and `len` are what remains. */
struct message {
	vector keyed_nonce;
	vector done; /* the number of blocks, in each lane's first word */
	__m128i hash;
	const struct sv_gcm_key *key;
	uint8_t *out;
	const uint8_t *in;
	size_t len;
	bool seals;
};

X86 void advance(struct message *m, size_t len)
{
	m->done = WIDE(add_epi32)(m->done, repeat(_mm_cvtsi32_si128((int)(len / SV_AES_BLOCK))));
	m->in += len;
	m->out += len;
	m->len -= len;
}

/* Vector `index` of the counters to come. */
X86 vector later_counters(const struct message *m, size_t index)
{
	return reverse_lanes(
		WIDE(add_epi32)(m->done, reverse_lanes(load(early_counters + index * LANES))));
}

/* After whole batches, adding a counter below a batch's size to those done carries nothing. So
 * all but the last two blocks are one XOR away from the same vector. */
X86 void start_batch(vector *v, size_t count, const struct message *m)
{
	vector common = m->keyed_nonce ^ reverse_lanes(m->done);

	SV_UNROLLED
	for (size_t i = 0; i < count; i++)
		v[i] = (i + 1) * LANES + 2 <= (size_t)BATCH * LANES
		               ? common ^ load(early_counters + i * LANES)
		               : m->keyed_nonce ^ later_counters(m, i);
}

/* Adds vector `index` of `count`, and the next, to their sum. The first carries the hash so far. */
X86 void hash_pair(struct product *sum, const struct message *m, const uint8_t *ciphertext,
                   size_t index, size_t count)
{
	vector first = reverse_lanes(load(ciphertext + index * VECTOR_BYTES));
	vector second = reverse_lanes(load(ciphertext + (index + 1) * VECTOR_BYTES));

	if (index == 0)
		first ^= widen(m->hash);
	add_karatsuba(sum, first, second, m->key, (count - index) * LANES);
}

X86 void hash_vectors(struct message *m, const uint8_t *ciphertext, size_t count)
{
	struct product sum = { 0 };

	SV_UNROLLED
	for (size_t i = 2; i <= count; i += 2)
		hash_pair(&sum, m, ciphertext, count - i, count);
	m->hash = reduce_karatsuba(sum);
}

X86 void cipher_vectors(struct message *m, size_t count)
{
	const struct sv_aes_key *aes = &m->key->aes;
	vector v[BATCH];

	start_batch(v, count, m);
	finish_counters(v, count, run_inner_rounds(v, count, aes, ROUNDS, false), m->out, m->in);
	advance(m, count * VECTOR_BYTES);
}

/* Ciphers the next batch while it hashes the one at `ciphertext`. */
X86 void run_batch(struct message *m, const uint8_t *ciphertext)
{
	const struct sv_aes_key *aes = &m->key->aes;
	const size_t spacing = LANES == 4 ? 3 : 2; /* rounds to a pair */
	struct product sum = { 0 };
	vector v[BATCH];

	start_batch(v, BATCH, m);
	SV_UNROLLED
	for (size_t round = 1; round < ROUNDS; round++) {
		run_round(v, BATCH, aes->bytes.encrypt[round], false);
		if (round % spacing == 1 && round / spacing < BATCH / 2)
			hash_pair(&sum, m, ciphertext, round / spacing * 2, BATCH);
		if (round == spacing * BATCH / 2) {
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

/* The load units spread it across the lanes, which saves the wait for a shuffle. */
X86 vector spread_nonce(const uint8_t *nonce)
{
	vector first = (vector){ 0 } + (long long)sv_load_le64(nonce),
	       last = WIDE(set1_epi32)((int)sv_load_le32(nonce + 8));

	return WIDE(unpacklo_epi64)(first, last);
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

X86 bool run_packet(const struct sv_gcm_key *key, uint8_t *out, const uint8_t *in, size_t len,
                    const uint8_t *header, size_t header_len, const uint8_t *nonce, bool seals)
{
	vector nonces = spread_nonce(nonce);

	return (seals ? seal_tails : open_tails)[steps_in(len)](
		key, out, in, len, 1, early_counters, nonces, header_block(header, header_len),
		lengths_block(len, header_len));
}

X86 bool run_long(const struct sv_gcm_key *key, uint8_t *out, const uint8_t *in, size_t len,
                  const uint8_t *header, size_t header_len, const uint8_t *nonce, bool seals)
{
	struct message m = { first_round(key, spread_nonce(nonce), (vector){ 0 }),
		             { 0 },
		             absorb(key, header, header_len),
		             key,
		             out,
		             in,
		             len,
		             seals };
	uint32_t counters[TAIL * LANES][4];

	run_body(&m);
	SV_UNROLLED
	for (size_t i = 0; i < TAIL; i++)
		store(counters + i * LANES, later_counters(&m, i));
	return (seals ? seal_tails : open_tails)[steps_in(m.len)](
		key, m.out, m.in, m.len, 0, (const uint32_t(*)[4])counters, spread_nonce(nonce),
		m.hash, lengths_block(len, header_len));
}

/* Long messages have functions of their own, so that a packet does not pay for their frames. */
TARGET SV_OWN_FRAME static void seal_long(const struct sv_gcm_key *key, uint8_t *out,
                                          const uint8_t *in, size_t len, const uint8_t *header,
                                          size_t header_len, const uint8_t *nonce)
{
	run_long(key, out, in, len, header, header_len, nonce, true);
}

TARGET SV_OWN_FRAME static bool open_long(const struct sv_gcm_key *key, uint8_t *out,
                                          const uint8_t *in, size_t len, const uint8_t *header,
                                          size_t header_len, const uint8_t *nonce)
{
	return sv_gcm_verdict(run_long(key, out, in, len, header, header_len, nonce, false), out,
	                      len);
}

TARGET static void seal(const struct sv_gcm_key *key, uint8_t *out, const uint8_t *in, size_t len,
                        const uint8_t *header, size_t header_len, const uint8_t *nonce)
{
	if (is_packet(len, header_len))
		run_packet(key, out, in, len, header, header_len, nonce, true);
	else
		seal_long(key, out, in, len, header, header_len, nonce);
}

TARGET static bool unseal(const struct sv_gcm_key *key, uint8_t *out, const uint8_t *in, size_t len,
                          const uint8_t *header, size_t header_len, const uint8_t *nonce)
{
	if (!is_packet(len, header_len))
		return open_long(key, out, in, len, header, header_len, nonce);
	return sv_gcm_verdict(run_packet(key, out, in, len, header, header_len, nonce, false), out,
	                      len);
}

#define X86_GCM_KERNEL(kernel_name, aes_kernel)                                                    \
	{                                                                                          \
		.base = { .name = (kernel_name), .needs = NEEDS, .constant_time = true },          \
		.aes = (aes_kernel), .prepare = prepare, .seal = seal, .open = unseal,             \
	}
