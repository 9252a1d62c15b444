#include "channel/packet.h"

#include <sodium.h>

#include "crypto/sha256/hkdf.h"

static size_t rsa_block_bytes(const struct sv_suite *suite)
{
	return suite->id == SV_SUITE_RSA_1024 ? 128 : 256;
}

uint8_t *sv_frame_key_generate(union sv_frame_secret *secret, const struct sv_suite *suite,
                               uint8_t *out)
{
	uint8_t key[SV_NTRU_PUBLIC_BYTES];

	if (suite->id == SV_SUITE_NTRU) {
		sv_ntru_keygen(key, secret->ntru);
		return sv_field_put(out, SV_FIELD_FRAME_KEY, key, SV_NTRU_PUBLIC_BYTES);
	}
	sv_rsa_generate(&secret->rsa, 8 * rsa_block_bytes(suite));
	sv_rsa_export_modulus(key, &secret->rsa.public_key);
	return sv_field_put(out, SV_FIELD_FRAME_KEY, key, rsa_block_bytes(suite));
}

bool sv_frame_key_take(union sv_frame_public *key, const struct sv_suite *suite,
                       const struct sv_field *field)
{
	if (suite->id == SV_SUITE_NTRU)
		return sv_field_copy(key->ntru, sizeof key->ntru, field);
	return field->len == rsa_block_bytes(suite) &&
	       sv_rsa_import_modulus(&key->rsa, field->value, field->len);
}

/* All that follows the header, with the tag. */
static size_t sealed_bytes(const struct sv_suite *suite, size_t len)
{
	if (!suite->calls_only)
		return sv_suite_sealed_size(suite, len);
	if (suite->id == SV_SUITE_NTRU)
		return len + SV_NTRU_CIPHERTEXT_BYTES + SV_TAG_BYTES;
	size_t block = rsa_block_bytes(suite), room = block - SV_RSA_OAEP_OVERHEAD;

	return (len + room - 1) / room * block + SV_TAG_BYTES;
}

size_t sv_packet_bytes(const struct sv_suite *suite, size_t payload_len)
{
	return SV_HEADER_BYTES + sealed_bytes(suite, SV_INBAND_BYTES + payload_len);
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

static void ntru_encrypt(uint8_t *body, size_t len, const struct sv_epoch_key *key,
                         const uint8_t *peer)
{
	uint8_t shared[SV_NTRU_SHARED_BYTES];

	sv_ntru_encaps(body + len, shared, peer);
	xor_frame_stream(body, len, key, shared);
}

static void ntru_decrypt(uint8_t *body, size_t len, const struct sv_epoch_key *key,
                         const uint8_t *own)
{
	uint8_t shared[SV_NTRU_SHARED_BYTES];

	sv_ntru_decaps(shared, body + len, own);
	xor_frame_stream(body, len, key, shared);
}

static bool rsa_encrypt(uint8_t *packet, size_t len, const struct sv_epoch_key *key,
                        const struct sv_rsa_public *peer)
{
	uint8_t inner[SV_DATAGRAM_MAX], *block = packet + SV_HEADER_BYTES;
	size_t room = peer->bytes - SV_RSA_OAEP_OVERHEAD;

	sv_suite_xor(&key->suite_key, sv_packet_counter(packet), block, len);
	memcpy(inner, block, len);
	for (size_t at = 0; at < len; at += room, block += peer->bytes)
		if (!sv_rsa_encrypt(peer, block, inner + at, SV_MIN(room, len - at), NULL, 0))
			return false;
	return true;
}

static bool rsa_decrypt(uint8_t *packet, size_t len, const struct sv_epoch_key *key,
                        const struct sv_rsa_private *own)
{
	uint8_t inner[SV_DATAGRAM_MAX], *body = packet + SV_HEADER_BYTES;
	const uint8_t *block = body;
	size_t block_len = own->public_key.bytes, room = block_len - SV_RSA_OAEP_OVERHEAD;

	for (size_t at = 0; at < len; at += room, block += block_len)
		if (!sv_rsa_decrypt(own, inner + at, SV_MIN(room, len - at), block, block_len, NULL,
		                    0))
			return false;
	memcpy(body, inner, len);
	sv_suite_xor(&key->suite_key, sv_packet_counter(packet), body, len);
	return true;
}

bool sv_packet_seal(uint8_t packet[static SV_DATAGRAM_MAX], size_t len,
                    const struct sv_epoch_key *key, const union sv_frame_public *peer)
{
	const struct sv_suite *suite = key->suite_key.suite;
	uint32_t counter = sv_packet_counter(packet);
	uint8_t *body = packet + SV_HEADER_BYTES;

	if (!suite->calls_only) {
		sv_suite_seal(&key->suite_key, counter, packet, SV_HEADER_BYTES, body, len);
		return true;
	}
	if (suite->id == SV_SUITE_NTRU)
		ntru_encrypt(body, len, key, peer->ntru);
	else if (!rsa_encrypt(packet, len, key, &peer->rsa))
		return false;
	sv_suite_append_tag(&key->suite_key, counter, packet, SV_HEADER_BYTES, body,
	                    sealed_bytes(suite, len) - SV_TAG_BYTES);
	return true;
}

bool sv_packet_open(uint8_t packet[static SV_DATAGRAM_MAX], size_t len,
                    const struct sv_epoch_key *key, const union sv_frame_secret *own)
{
	const struct sv_suite *suite = key->suite_key.suite;
	uint32_t counter = sv_packet_counter(packet);
	uint8_t *body = packet + SV_HEADER_BYTES;
	size_t sealed_len = sealed_bytes(suite, len), opened_len;

	if (!suite->calls_only)
		return sv_suite_open(&key->suite_key, counter, packet, SV_HEADER_BYTES, body,
		                     sealed_len, &opened_len) &&
		       opened_len == len;
	if (!sv_suite_check_tag(&key->suite_key, counter, packet, SV_HEADER_BYTES, body,
	                        sealed_len))
		return false;
	if (suite->id != SV_SUITE_NTRU)
		return rsa_decrypt(packet, len, key, &own->rsa);
	ntru_decrypt(body, len, key, own->ntru);
	return true;
}
