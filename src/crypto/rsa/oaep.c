/* OAEP (RFC 8017, 7.1). A block is a zero byte, the masked seed and the masked data; the data is
 * the label's hash, zeroes, a one and the message. */
#include <sodium.h>
#include <string.h>

#include "base/bytes.h"
#include "crypto/rsa/rsa.h"
#include "crypto/secret.h"
#include "crypto/sha256/sha256.h"

enum {
	SEED_AT = 1,
	DATA_AT = SEED_AT + SV_SHA256_LEN,
};

/* XORs MGF1 of `source` into `target`. */
static void mask(uint8_t *target, size_t len, const uint8_t *source, size_t source_len)
{
	uint8_t counter[4], stream[SV_SHA256_LEN];
	struct sv_sha256 hash;

	for (size_t at = 0; at < len; at += sizeof stream) {
		sv_store_be32(counter, (uint32_t)(at / sizeof stream));
		sv_sha256_init(&hash);
		sv_sha256_update(&hash, source, source_len);
		sv_sha256_update(&hash, counter, sizeof counter);
		sv_sha256_final(&hash, stream);
		for (size_t i = 0; i < sizeof stream && at + i < len; i++)
			target[at + i] ^= stream[i];
	}
	sv_wipe(stream, sizeof stream);
}

/* Writes all that comes before the message, with zeroes for the seed. */
static void lay_out(uint8_t *padded, size_t message_at, const uint8_t *label, size_t label_len)
{
	memset(padded, 0, message_at);
	sv_sha256(padded + DATA_AT, label, label_len);
	padded[message_at - 1] = 1;
}

bool sv_rsa_encrypt(const struct sv_rsa_public *key, uint8_t *block, const uint8_t *message,
                    size_t message_len, const uint8_t *label, size_t label_len)
{
	uint8_t padded[SV_RSA_MAX_BYTES];
	size_t message_at = key->bytes - message_len, data_len = key->bytes - DATA_AT;

	if (message_len > key->bytes - SV_RSA_OAEP_OVERHEAD)
		return false;
	lay_out(padded, message_at, label, label_len);
	if (message_len > 0)
		memcpy(padded + message_at, message, message_len);
	randombytes_buf(padded + SEED_AT, SV_SHA256_LEN);
	sv_mark_secret(padded + SEED_AT, SV_SHA256_LEN);
	mask(padded + DATA_AT, data_len, padded + SEED_AT, SV_SHA256_LEN);
	mask(padded + SEED_AT, SV_SHA256_LEN, padded + DATA_AT, data_len);
	bool done = sv_rsa_public_op(key, block, padded);

	sv_wipe(padded, key->bytes);
	return done;
}

/* Only the verdict on the whole block is revealed: one on its first byte alone would let an
 * attacker decrypt (Manger, 2001). */
static bool unpad(uint8_t *padded, size_t len, size_t message_at, const uint8_t *label,
                  size_t label_len)
{
	uint8_t expected[SV_RSA_MAX_BYTES];
	sv_limb differences = padded[0];

	mask(padded + SEED_AT, SV_SHA256_LEN, padded + DATA_AT, len - DATA_AT);
	mask(padded + DATA_AT, len - DATA_AT, padded + SEED_AT, SV_SHA256_LEN);
	lay_out(expected, message_at, label, label_len);
	for (size_t i = DATA_AT; i < message_at; i++)
		differences |= (sv_limb)(padded[i] ^ expected[i]);
	return sv_reveal(sv_limb_is_zero(differences));
}

bool sv_rsa_decrypt(const struct sv_rsa_private *key, uint8_t *message, size_t message_len,
                    const uint8_t *block, size_t block_len, const uint8_t *label, size_t label_len)
{
	uint8_t padded[SV_RSA_MAX_BYTES];
	size_t len = key->public_key.bytes, message_at = len - message_len;
	bool valid = block_len == len && message_len <= len - SV_RSA_OAEP_OVERHEAD &&
	             sv_rsa_private_op(key, padded, block) &&
	             unpad(padded, len, message_at, label, label_len);

	for (size_t i = 0; i < message_len; i++)
		message[i] = valid ? padded[message_at + i] : 0;
	sv_wipe(padded, len);
	return valid;
}
