#include "channel/packet.h"

#include <sodium.h>

#include "crypto/sha256/hkdf.h"

#define RSA_LENGTH_BYTES 2

void sv_epoch_next(struct sv_epoch_key *key, uint8_t chain[static SV_SECRET_BYTES],
                   const struct sv_suite *suite)
{
	static const char label[] = "svoice 1 epoch";
	struct {
		uint8_t chain[SV_SECRET_BYTES];
		uint8_t material[SV_SUITE_KEY_MATERIAL];
	} next;

	sv_hkdf_expand(&next, sizeof next, chain, label, sizeof label - 1);
	memcpy(chain, next.chain, sizeof next.chain);
	sv_suite_key_init(&key->suite_key, suite, next.material);
	memcpy(key->cipher_secret, next.material, sizeof key->cipher_secret);
	sv_wipe(&next, sizeof next);
}

/* What lies between a packet's header and its tag, in place. */
struct body {
	uint8_t *bytes;
	size_t len, usual_len; /* the second is that of the contents under the terms */
	uint32_t counter;
	const struct sv_epoch_key *key;
};

/* The public-key step of a per-frame suite. `encrypt` has room, and `decrypt` a body whose tag is
 * good; it returns the length of the contents, or 0. */
struct scheme {
	size_t key_bytes;
	void (*generate)(struct sv_frame_key *key);
	bool (*import)(union sv_frame_public *key, const struct sv_frame_key_bytes *sent);
	size_t (*body_bytes)(size_t key_bytes, size_t len, size_t usual_len);
	bool (*encrypt)(const struct body *body, const union sv_frame_public *peer);
	size_t (*decrypt)(const struct body *body, const union sv_frame_secret *own);
};

/* NTRU */

static void ntru_generate(struct sv_frame_key *key)
{
	sv_ntru_keygen(key->public_key.bytes, key->secret.ntru);
}

static bool ntru_import(union sv_frame_public *key, const struct sv_frame_key_bytes *sent)
{
	memcpy(key->ntru, sent->bytes, sizeof key->ntru);
	return true;
}

static size_t ntru_body_bytes(size_t key_bytes, size_t len, size_t usual_len)
{
	(void)key_bytes;
	(void)usual_len;
	return len + SV_NTRU_CIPHERTEXT_BYTES;
}

/* Encrypts or decrypts under the key of one frame, and wipes `shared`. */
static void xor_frame_stream(uint8_t *contents, size_t len, const struct sv_epoch_key *key,
                             uint8_t shared[static SV_NTRU_SHARED_BYTES])
{
	static const char label[] = "svoice 1 frame";
	static const uint8_t first_block[SV_AES_BLOCK];
	struct sv_aes_key aes;

	sv_hkdf(shared, SV_NTRU_SHARED_BYTES, key->cipher_secret, sizeof key->cipher_secret, shared,
	        SV_NTRU_SHARED_BYTES, label, sizeof label - 1);
	sv_aes_init(&aes, shared, SV_NTRU_SHARED_BYTES);
	sv_aes_ctr(&aes, contents, contents, len, first_block);
	sv_aes_wipe(&aes);
	sv_wipe(shared, SV_NTRU_SHARED_BYTES);
}

static bool ntru_encrypt(const struct body *body, const union sv_frame_public *peer)
{
	uint8_t shared[SV_NTRU_SHARED_BYTES];

	sv_ntru_encaps(body->bytes + body->len, shared, peer->ntru);
	xor_frame_stream(body->bytes, body->len, body->key, shared);
	return true;
}

static size_t ntru_decrypt(const struct body *body, const union sv_frame_secret *own)
{
	uint8_t shared[SV_NTRU_SHARED_BYTES];

	if (body->len <= SV_NTRU_CIPHERTEXT_BYTES)
		return 0;
	size_t len = body->len - SV_NTRU_CIPHERTEXT_BYTES;

	sv_ntru_decaps(shared, body->bytes + len, own->ntru);
	xor_frame_stream(body->bytes, len, body->key, shared);
	return len;
}

/* RSA. A block opens only to a known length, so an unusual one follows the blocks. */

static void rsa_generate(struct sv_frame_key *key)
{
	sv_rsa_generate(&key->secret.rsa, 8 * key->public_key.len);
	sv_rsa_export_modulus(key->public_key.bytes, &key->secret.rsa.public_key);
}

static bool rsa_import(union sv_frame_public *key, const struct sv_frame_key_bytes *sent)
{
	return sv_rsa_import_modulus(&key->rsa, sent->bytes, sent->len);
}

static size_t rsa_body_bytes(size_t block, size_t len, size_t usual_len)
{
	size_t room = block - SV_RSA_OAEP_OVERHEAD;

	return (len + room - 1) / room * block + (len == usual_len ? 0 : RSA_LENGTH_BYTES);
}

static bool rsa_encrypt(const struct body *body, const union sv_frame_public *peer)
{
	uint8_t inner[SV_DATAGRAM_MAX], *block = body->bytes;
	size_t len = body->len, room = peer->rsa.bytes - SV_RSA_OAEP_OVERHEAD;

	sv_suite_xor(&body->key->suite_key, body->counter, block, len);
	memcpy(inner, block, len);
	for (size_t at = 0; at < len; at += room, block += peer->rsa.bytes)
		if (!sv_rsa_encrypt(&peer->rsa, block, inner + at, SV_MIN(room, len - at), NULL, 0))
			return false;
	if (len != body->usual_len)
		sv_store_be16(block, (uint16_t)len);
	return true;
}

static size_t rsa_decrypt(const struct body *body, const union sv_frame_secret *own)
{
	uint8_t inner[SV_DATAGRAM_MAX];
	const uint8_t *block = body->bytes;
	size_t block_len = own->rsa.public_key.bytes, room = block_len - SV_RSA_OAEP_OVERHEAD;
	size_t len = body->len % block_len == RSA_LENGTH_BYTES
	                     ? sv_load_be16(block + body->len - RSA_LENGTH_BYTES)
	                     : body->usual_len;

	if (body->len != rsa_body_bytes(block_len, len, body->usual_len))
		return 0;
	for (size_t at = 0; at < len; at += room, block += block_len)
		if (!sv_rsa_decrypt(&own->rsa, inner + at, SV_MIN(room, len - at), block, block_len,
		                    NULL, 0))
			return 0;
	memcpy(body->bytes, inner, len);
	sv_suite_xor(&body->key->suite_key, body->counter, body->bytes, len);
	return len;
}

/* Every suite */

/* NULL for a symmetric suite. The others are numbered from `ntru`. */
static const struct scheme *scheme_of(const struct sv_suite *suite)
{
	static const struct scheme schemes[] = {
		{ SV_NTRU_PUBLIC_BYTES, ntru_generate, ntru_import, ntru_body_bytes, ntru_encrypt,
		  ntru_decrypt },
		{ 256, rsa_generate, rsa_import, rsa_body_bytes, rsa_encrypt, rsa_decrypt },
		{ 128, rsa_generate, rsa_import, rsa_body_bytes, rsa_encrypt, rsa_decrypt },
	};

	return suite->calls_only ? &schemes[suite->id - SV_SUITE_NTRU] : NULL;
}

void sv_frame_key_generate(struct sv_frame_key *key, const struct sv_suite *suite)
{
	key->public_key.len = scheme_of(suite)->key_bytes;
	scheme_of(suite)->generate(key);
}

bool sv_frame_key_import(union sv_frame_public *key, const struct sv_suite *suite,
                         const struct sv_frame_key_bytes *sent)
{
	return sent->len == scheme_of(suite)->key_bytes && scheme_of(suite)->import(key, sent);
}

static size_t datagram_bytes(const struct sv_suite *suite, size_t len, size_t usual_len)
{
	const struct scheme *scheme = scheme_of(suite);

	if (!scheme)
		return SV_HEADER_BYTES + sv_suite_sealed_size(suite, len);
	return SV_HEADER_BYTES + scheme->body_bytes(scheme->key_bytes, len, usual_len) +
	       SV_TAG_BYTES;
}

size_t sv_packet_bytes(const struct sv_suite *suite, size_t payload_len)
{
	return datagram_bytes(suite, SV_INBAND_BYTES + payload_len, SV_INBAND_BYTES + payload_len);
}

size_t sv_packet_seal(uint8_t packet[static SV_DATAGRAM_MAX], size_t len, size_t usual_len,
                      const struct sv_epoch_key *key, const union sv_frame_public *peer)
{
	const struct sv_suite_key *suite_key = &key->suite_key;
	const struct scheme *scheme = scheme_of(suite_key->suite);
	struct body body = { packet + SV_HEADER_BYTES, len, usual_len, sv_packet_counter(packet),
		             key };
	size_t size = datagram_bytes(suite_key->suite, len, usual_len);

	if (size > SV_DATAGRAM_MAX || (scheme && !scheme->encrypt(&body, peer)))
		return 0;
	if (scheme)
		sv_suite_append_tag(suite_key, body.counter, packet, SV_HEADER_BYTES, body.bytes,
		                    size - SV_HEADER_BYTES - SV_TAG_BYTES);
	else
		sv_suite_seal(suite_key, body.counter, packet, SV_HEADER_BYTES, body.bytes, len);
	return size;
}

size_t sv_packet_open(uint8_t packet[static SV_DATAGRAM_MAX], size_t size, size_t usual_len,
                      const struct sv_epoch_key *key, const union sv_frame_secret *own)
{
	if (size < SV_HEADER_BYTES + SV_TAG_BYTES)
		return 0;
	const struct sv_suite_key *suite_key = &key->suite_key;
	const struct scheme *scheme = scheme_of(suite_key->suite);
	size_t sealed_len = size - SV_HEADER_BYTES, len;
	struct body body = { packet + SV_HEADER_BYTES, sealed_len - SV_TAG_BYTES, usual_len,
		             sv_packet_counter(packet), key };

	if (!scheme)
		return sv_suite_open(suite_key, body.counter, packet, SV_HEADER_BYTES, body.bytes,
		                     sealed_len, &len)
		               ? len
		               : 0;
	return sv_suite_check_tag(suite_key, body.counter, packet, SV_HEADER_BYTES, body.bytes,
	                          sealed_len)
	               ? scheme->decrypt(&body, own)
	               : 0;
}
