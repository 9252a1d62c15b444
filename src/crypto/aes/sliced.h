/* Bit-sliced AES, in constant time, for any width of word. Plane i holds bit i of every byte of a
 * batch of blocks. ShiftRows is never carried out ("fixslicing", Adomnicai and Peyrin, 2020):
 * after n rounds row r lags n * r columns behind, and MixColumns and the keys follow it there.
 *
 * The including file gets SLICED_FUNCTIONS for its kernel, and first defines:
 *   plane          uint32_t or a vector of them, with row r in byte r of each
 *   TARGET         the attribute for its instruction set, if any
 *   load(), store()  the `index`th of the eight planes' worth of bytes in a batch
 *   key_plane()    a plane from the bytes that expand() kept of it
 *   turn()         a plane with each byte replaced by the one `rows` down and `columns` right */
#pragma once

#include "base/bytes.h"
#include "crypto/aes/kernels.h"

#define SLICED TARGET SV_FLAT
#define BATCH_BYTES (8 * sizeof(plane))
#define BATCH_BLOCKS (BATCH_BYTES / SV_AES_BLOCK)

#include "crypto/aes/sliced_sbox.h"

/* Exchanges the index of a plane with the index of a bit in its byte. It is its own inverse. */
SLICED void transpose(plane *p)
{
	static const uint32_t masks[] = { 0x55555555, 0x33333333, 0x0f0f0f0f };

	SV_UNROLLED
	for (unsigned step = 0; step < 3; step++) {
		SV_UNROLLED
		for (unsigned pair = 0; pair < 4; pair++) {
			unsigned gap = 1U << step, low = pair / gap * 2 * gap + pair % gap;
			plane differing = (p[low] >> gap ^ p[low + gap]) & masks[step];

			p[low + gap] ^= differing;
			p[low] ^= differing << gap;
		}
	}
}

SLICED void slice(plane *p, const uint8_t *batch)
{
	SV_UNROLLED
	for (size_t i = 0; i < 8; i++)
		p[i] = load(batch, i);
	transpose(p);
}

SLICED void unslice(uint8_t *batch, plane *p)
{
	transpose(p);
	SV_UNROLLED
	for (size_t i = 0; i < 8; i++)
		store(batch, i, p[i]);
}

SLICED void add_key(plane *p, const struct sv_aes_key *key, unsigned round)
{
	SV_UNROLLED
	for (size_t i = 0; i < 8; i++)
		p[i] ^= key_plane(key->planes[round][i]);
}

SLICED void twice(plane *p)
{
	plane top = p[7];

	p[7] = p[6], p[6] = p[5], p[5] = p[4], p[4] = p[3] ^ top;
	p[3] = p[2] ^ top, p[2] = p[1], p[1] = p[0] ^ top, p[0] = top;
}

/* With b the byte below a and s = a + b, the mixed byte is 2s + b + (s, two rows down). */
SLICED void mix_lagging(plane *p, unsigned lag)
{
	plane top = p[7] ^ turn(p[7], 1, lag), carried = top;

	SV_UNROLLED
	for (unsigned i = 0; i < 8; i++) {
		plane below = turn(p[i], 1, lag), sum = p[i] ^ below;

		p[i] = carried ^ below ^ turn(sum, 2, 2 * lag % 4);
		carried = i == 0 || i == 2 || i == 3 ? sum ^ top : sum;
	}
}

SLICED void mix(plane *p, unsigned round)
{
	if (round % 4 == 0)
		mix_lagging(p, 0);
	else if (round % 4 == 1)
		mix_lagging(p, 1);
	else if (round % 4 == 2)
		mix_lagging(p, 2);
	else
		mix_lagging(p, 3);
}

/* The inverse matrix is the forward one times the circulant (5, 0, 4, 0). */
SLICED void unmix(plane *p, unsigned round)
{
	plane sum[8];

	SV_UNROLLED
	for (size_t i = 0; i < 8; i++)
		sum[i] = p[i] ^ (round % 2 ? turn(p[i], 2, 2) : turn(p[i], 2, 0));
	twice(sum);
	twice(sum);
	SV_UNROLLED
	for (size_t i = 0; i < 8; i++)
		p[i] ^= sum[i];
	mix(p, round);
}

/* After 10 or 14 rounds the odd rows lag two columns behind; after 12, none does. */
SLICED void catch_up(plane *p, unsigned rounds)
{
	if (rounds == 12)
		return;
	SV_UNROLLED
	for (size_t i = 0; i < 8; i++)
		p[i] ^= (p[i] ^ turn(p[i], 0, 2)) & 0xff00ff00;
}

/* Enciphers the batch at `blocks`, adds any at `addend`, and writes the sum to `out`. */
TARGET static void encrypt_and_add(const struct sv_aes_key *key, uint8_t *out,
                                   const uint8_t *blocks, const uint8_t *addend)
{
	plane p[8];

	slice(p, blocks);
	for (unsigned round = 1;; round++) {
		add_key(p, key, round - 1);
		substitute(p);
		if (round == key->rounds)
			break;
		mix(p, round);
	}
	add_key(p, key, key->rounds);
	catch_up(p, key->rounds);
	transpose(p);
	SV_UNROLLED
	for (size_t i = 0; i < 8; i++)
		store(out, i, addend ? p[i] ^ load(addend, i) : p[i]);
}

static void encrypt_batch(const struct sv_aes_key *key, uint8_t *batch)
{
	encrypt_and_add(key, batch, batch, NULL);
}

TARGET static void decrypt_batch(const struct sv_aes_key *key, uint8_t *batch)
{
	plane p[8];

	slice(p, batch);
	catch_up(p, key->rounds);
	add_key(p, key, key->rounds);
	for (unsigned round = key->rounds - 1;; round--) {
		unsubstitute(p);
		add_key(p, key, round);
		if (!round)
			break;
		unmix(p, round);
	}
	unslice(batch, p);
}

static void in_batches(const struct sv_aes_key *key, uint8_t *blocks, size_t count,
                       void (*run)(const struct sv_aes_key *, uint8_t *))
{
	for (; count >= BATCH_BLOCKS; count -= BATCH_BLOCKS, blocks += BATCH_BYTES)
		run(key, blocks);
	if (count) {
		uint8_t padded[BATCH_BYTES] = { 0 };

		__builtin_memcpy(padded, blocks, count * SV_AES_BLOCK);
		run(key, padded);
		__builtin_memcpy(blocks, padded, count * SV_AES_BLOCK);
		sv_wipe(padded, sizeof padded);
	}
}

static void encrypt(const struct sv_aes_key *key, uint8_t *blocks, size_t count)
{
	in_batches(key, blocks, count, encrypt_batch);
}

static void decrypt(const struct sv_aes_key *key, uint8_t *blocks, size_t count)
{
	in_batches(key, blocks, count, decrypt_batch);
}

static void number_blocks(uint8_t *batch, uint32_t first)
{
	SV_UNROLLED
	for (uint32_t i = 0; i < BATCH_BLOCKS; i++)
		sv_store_be32(batch + i * SV_AES_BLOCK + 12, first + i);
}

/* Counters are written a batch ahead: a vector load must wait for narrower stores to settle. */
static void ctr(const struct sv_aes_key *key, uint8_t *out, const uint8_t *in, size_t len,
                const uint8_t *start)
{
	uint8_t counters[2][BATCH_BYTES], *now = counters[0], *next = counters[1];
	uint32_t number = sv_load_be32(start + 12);

	for (size_t at = 0; at < BATCH_BYTES; at += SV_AES_BLOCK) {
		__builtin_memcpy(now + at, start, SV_AES_BLOCK);
		__builtin_memcpy(next + at, start, SV_AES_BLOCK);
	}
	number_blocks(now, number);
	for (; len >= BATCH_BYTES; in += BATCH_BYTES, out += BATCH_BYTES, len -= BATCH_BYTES) {
		uint8_t *used = now;

		number_blocks(next, number += BATCH_BLOCKS);
		encrypt_and_add(key, out, now, in);
		now = next;
		next = used;
	}
	if (len) {
		__builtin_memcpy(next, in, len);
		encrypt_and_add(key, next, now, next);
		__builtin_memcpy(out, next, len);
		sv_wipe(next, BATCH_BYTES);
	}
}

TARGET static uint32_t sub_word(uint32_t word)
{
	uint32_t result = 0x63636363, lane;
	plane p[8];

	SV_UNROLLED
	for (unsigned i = 0; i < 8; i++)
		p[i] = (plane){ word >> i };
	substitute(p);
	SV_UNROLLED
	for (unsigned i = 0; i < 8; i++) {
		__builtin_memcpy(&lane, &p[i], sizeof lane);
		result ^= (lane & 0x01010101) << i;
	}
	return result;
}

/* Fills a batch with one round's key, lagging as the state will, plus the S-box's constant. */
static void repeat_round_key(uint8_t *batch, const uint32_t *words, unsigned round)
{
	SV_UNROLLED
	for (unsigned i = 0; i < SV_AES_BLOCK; i++) {
		unsigned row = i % 4, column = (i / 4 - round * row) % 4;

		batch[i] = (uint8_t)(words[column] >> 8 * row ^ (round ? 0x63 : 0));
	}
	for (size_t block = 1; block < BATCH_BLOCKS; block++)
		__builtin_memcpy(batch + block * SV_AES_BLOCK, batch, SV_AES_BLOCK);
}

TARGET static void expand(struct sv_aes_key *key, const uint8_t *secret)
{
	uint8_t batch[BATCH_BYTES];
	plane p[8];

	sv_aes_expand_words(key, secret, sub_word);
	/* The planes overlay the words and are larger, so the last round goes first. */
	for (unsigned round = key->rounds + 1; round--;) {
		repeat_round_key(batch, key->words.encrypt[round], round);
		slice(p, batch);
		for (size_t i = 0; i < 8; i++)
			__builtin_memcpy(key->planes[round][i], &p[i],
			                 SV_MIN(sizeof(plane), SV_AES_BLOCK));
	}
	sv_wipe(batch, sizeof batch);
	sv_wipe(p, sizeof p);
}

#define SLICED_FUNCTIONS                                                                           \
	.expand = expand, .cbc_encrypt = sv_aes_generic_cbc_encrypt,                               \
	.cbc_decrypt = sv_aes_generic_cbc_decrypt, .ctr = ctr, .encrypt = encrypt,                 \
	.decrypt = decrypt
