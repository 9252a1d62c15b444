/* GCM in one pass, for any width of x86 vector (see aes/x86_vector.h).
 *
 * A voice packet is a single tail: straight code for its number of vectors, in which header, text
 * and lengths share one reduction. A longer message first goes through batches, whose hashing is
 * woven between the rounds of AES so that both kinds of unit stay busy. */
#pragma once

#include "crypto/gcm/x86_ghash.h"

#define ROUNDS 14
#define TAIL (LANES == 1 ? 8U : 4U) /* the most vectors in a tail */
#define TAIL_BYTES (TAIL * VECTOR_BYTES)

/* A message in progress. `out`, `in` and `len` are what remains. */
struct message {
	vector counters;
	__m128i hash, tag_counter, lengths;
	const struct sv_gcm_key *key;
	uint8_t *out;
	const uint8_t *in;
	size_t len;
	bool hash_is_header; /* `hash` is the header's one block, not yet multiplied by the key */
	bool seals;
};

X86 struct message begin(const struct sv_gcm_key *key, uint8_t *out, const uint8_t *in, size_t len,
                         size_t header_len, const uint8_t *nonce, bool seals)
{
	__m128i block = _mm_insert_epi32(_mm_loadl_epi64((const void *)nonce),
	                                 (int)sv_load_le32(nonce + 8), 2);

	return (struct message){
		.counters = first_counters(reverse_block(block) | _mm_cvtsi32_si128(2)),
		.tag_counter = block | _mm_set_epi32(1 << 24, 0, 0, 0),
		.lengths = _mm_set_epi64x(8 * (long long)header_len, 8 * (long long)len),
		.key = key,
		.out = out,
		.in = in,
		.len = len,
		.seals = seals,
	};
}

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

/* Ciphers the last `count` vectors, of which the very last may be partial, and adds them to `sum`.
 * The first block's power is `exponent`. */
X86 void run_tail(const struct message *m, struct product *sum, size_t exponent, size_t count)
{
	const struct sv_aes_key *aes = &m->key->aes;
	vector counters = m->counters, v[TAIL];

	start_counters(v, count, &counters, aes);
	vector last_key = run_inner_rounds(v, count, aes, ROUNDS, false);

	SV_UNROLLED
	for (size_t i = 0; i < count; i++) {
		size_t at = i * VECTOR_BYTES, part = m->len - at;
		bool whole = i + 1 < count;
		vector in = whole ? load(m->in + at) : load_part(m->in + at, part);
		vector out = WIDE(aesenclast_epi128)(v[i], last_key ^ in);

		if (whole) {
			store(m->out + at, out);
		} else {
			store_part(m->out + at, out, part);
			out = keep_part(out, part);
		}
		add_product(sum, reverse_lanes(m->seals ? out : in),
		            load(power(m->key, exponent - i * LANES)));
	}
}

X86 __m128i encrypt_block(const struct sv_aes_key *aes, __m128i block)
{
	block ^= load_block(aes->bytes.encrypt[0]);
	SV_UNROLLED
	for (size_t round = 1; round < ROUNDS; round++)
		block = _mm_aesenc_si128(block, load_block(aes->bytes.encrypt[round]));
	return _mm_aesenclast_si128(block, load_block(aes->bytes.encrypt[ROUNDS]));
}

/* Runs the tail and returns the tag. */
X86 __m128i finish(const struct message *m)
{
	size_t exponent = (m->len + SV_AES_BLOCK - 1) / SV_AES_BLOCK + 1;
	__m128i hash_power = load_block(power(m->key, exponent + m->hash_is_header));
	__m128i lengths_power = load_block(power(m->key, 1));
	__m128i mask = encrypt_block(&m->key->aes, m->tag_counter);
	struct product sum = { 0 };

#if LANES == 1
	add_product(&sum, m->hash, hash_power);
	add_product(&sum, m->lengths, lengths_power);
#else
	add_product(&sum, two_lanes(m->hash, m->lengths), two_lanes(hash_power, lengths_power));
#endif
	SV_UNROLLED
	for (size_t count = 1; count <= TAIL; count++)
		if ((m->len + VECTOR_BYTES - 1) / VECTOR_BYTES == count)
			run_tail(m, &sum, exponent, count);
	return reverse_block(reduce(sum)) ^ mask;
}

X86 __m128i run_packet(struct message m, const uint8_t *header, size_t header_len)
{
	if (header_len)
		m.hash = reverse_block(load_block_part(header, header_len));
	m.hash_is_header = true;
	return finish(&m);
}

X86 __m128i run_long(struct message m, const uint8_t *header, size_t header_len)
{
	m.hash = absorb(m.key, m.hash, header, header_len);
	run_body(&m);
	return finish(&m);
}

X86 bool is_packet(size_t len, size_t header_len)
{
	return len <= TAIL_BYTES && header_len <= SV_AES_BLOCK;
}

X86 bool check_tag(__m128i tag, uint8_t *out, const uint8_t *in, size_t len)
{
	__m128i difference = tag ^ load_block(in + len);

	difference |= _mm_unpackhi_epi64(difference, difference);
	return sv_gcm_verdict((uint64_t)_mm_cvtsi128_si64(difference), out, len);
}

/* Long messages have functions of their own, so that a packet does not pay for their frames. */
TARGET __attribute__((noinline)) static void seal_long(const struct sv_gcm_key *key, uint8_t *out,
                                                       const uint8_t *in, size_t len,
                                                       const uint8_t *header, size_t header_len,
                                                       const uint8_t *nonce)
{
	struct message m = begin(key, out, in, len, header_len, nonce, true);

	store_block(out + len, run_long(m, header, header_len));
}

TARGET __attribute__((noinline)) static bool open_long(const struct sv_gcm_key *key, uint8_t *out,
                                                       const uint8_t *in, size_t len,
                                                       const uint8_t *header, size_t header_len,
                                                       const uint8_t *nonce)
{
	struct message m = begin(key, out, in, len, header_len, nonce, false);

	return check_tag(run_long(m, header, header_len), out, in, len);
}

TARGET static void seal(const struct sv_gcm_key *key, uint8_t *out, const uint8_t *in, size_t len,
                        const uint8_t *header, size_t header_len, const uint8_t *nonce)
{
	if (!is_packet(len, header_len)) {
		seal_long(key, out, in, len, header, header_len, nonce);
		return;
	}
	struct message m = begin(key, out, in, len, header_len, nonce, true);

	store_block(out + len, run_packet(m, header, header_len));
}

TARGET static bool unseal(const struct sv_gcm_key *key, uint8_t *out, const uint8_t *in, size_t len,
                          const uint8_t *header, size_t header_len, const uint8_t *nonce)
{
	if (!is_packet(len, header_len))
		return open_long(key, out, in, len, header, header_len, nonce);
	struct message m = begin(key, out, in, len, header_len, nonce, false);

	return check_tag(run_packet(m, header, header_len), out, in, len);
}

#define X86_GCM_KERNEL(kernel_name, aes_kernel)                                                    \
	{                                                                                          \
		.base = { .name = (kernel_name), .needs = NEEDS, .constant_time = true },          \
		.aes = (aes_kernel), .prepare = prepare, .seal = seal, .open = unseal,             \
	}
