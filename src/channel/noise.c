#include "channel/noise.h"

#include <sodium.h>
#include <string.h>

#include "base/bytes.h"
#include "crypto/gcm/gcm.h"
#include "crypto/sha256/hkdf.h"

void sv_noise_start(struct sv_noise *noise, const char *protocol_name, bool initiator,
                    const struct sv_identity *identity, const uint8_t *prologue,
                    size_t prologue_len)
{
	size_t name_len = strlen(protocol_name);

	*noise = (struct sv_noise){ .identity = identity, .initiator = initiator };
	if (name_len <= sizeof noise->hash)
		memcpy(noise->hash, protocol_name, name_len);
	else
		sv_sha256(noise->hash, protocol_name, name_len);
	memcpy(noise->chain, noise->hash, sizeof noise->chain);
	sv_noise_mix_hash(noise, prologue, prologue_len);
}

void sv_noise_mix_hash(struct sv_noise *noise, const uint8_t *data, size_t len)
{
	struct sv_sha256 hash;

	sv_sha256_init(&hash);
	sv_sha256_update(&hash, noise->hash, sizeof noise->hash);
	sv_sha256_update(&hash, data, len);
	sv_sha256_final(&hash, noise->hash);
}

void sv_noise_mix_key(struct sv_noise *noise, const uint8_t secret[static 32])
{
	uint8_t outputs[2][32];

	sv_hkdf(outputs, sizeof outputs, noise->chain, sizeof noise->chain, secret, 32, NULL, 0);
	memcpy(noise->chain, outputs[0], sizeof noise->chain);
	memcpy(noise->key, outputs[1], sizeof noise->key);
	noise->has_key = true;
	noise->nonce = 0;
	sv_wipe(outputs, sizeof outputs);
}

void sv_noise_split(const struct sv_noise *noise, uint8_t keys[static 2][32])
{
	sv_hkdf(keys, 2 * sizeof keys[0], noise->chain, sizeof noise->chain, NULL, 0, NULL, 0);
}

static size_t tag_bytes(const struct sv_noise *noise)
{
	return noise->has_key ? SV_GCM_TAG : 0;
}

static void next_cipher(struct sv_noise *noise, struct sv_gcm_key *key,
                        uint8_t nonce[static SV_GCM_NONCE])
{
	sv_gcm_init(key, noise->key);
	sv_store_be32(nonce, 0);
	sv_store_be64(nonce + 4, noise->nonce++);
}

void sv_noise_write_payload(struct sv_noise *noise, const uint8_t *payload, size_t len,
                            uint8_t **out)
{
	if (noise->has_key) {
		struct sv_gcm_key key;
		uint8_t nonce[SV_GCM_NONCE];

		next_cipher(noise, &key, nonce);
		sv_gcm_seal(&key, *out, payload, len, noise->hash, sizeof noise->hash, nonce);
		sv_gcm_wipe(&key);
	} else {
		memcpy(*out, payload, len);
	}
	sv_noise_mix_hash(noise, *out, len + tag_bytes(noise));
	*out += len + tag_bytes(noise);
}

static void consume(struct sv_noise *noise, struct sv_noise_input *in, size_t len)
{
	sv_noise_mix_hash(noise, in->bytes, len);
	in->bytes += len;
	in->len -= len;
}

static bool decrypt_and_hash(struct sv_noise *noise, struct sv_noise_input *in, uint8_t *plain,
                             size_t len)
{
	size_t sealed_len = len + tag_bytes(noise);
	bool authentic = true;

	if (in->len < sealed_len)
		return false;
	if (noise->has_key) {
		struct sv_gcm_key key;
		uint8_t nonce[SV_GCM_NONCE];

		next_cipher(noise, &key, nonce);
		authentic = sv_gcm_open(&key, plain, in->bytes, sealed_len, noise->hash,
		                        sizeof noise->hash, nonce);
		sv_gcm_wipe(&key);
	} else {
		memcpy(plain, in->bytes, len);
	}
	consume(noise, in, sealed_len);
	return authentic;
}

bool sv_noise_read_payload(struct sv_noise *noise, struct sv_noise_input *in, uint8_t *payload,
                           size_t *len)
{
	if (in->len < tag_bytes(noise))
		return false;
	*len = in->len - tag_bytes(noise);
	return decrypt_and_hash(noise, in, payload, *len);
}

/* In a token's name the first letter is the initiator's key and the second the responder's. */
static bool mix_diffie_hellman(struct sv_noise *noise, enum sv_noise_token token)
{
	bool initiator_static = token == SV_NOISE_SE || token == SV_NOISE_SS;
	bool responder_static = token == SV_NOISE_ES || token == SV_NOISE_SS;
	bool ours_static = noise->initiator ? initiator_static : responder_static;
	bool theirs_static = noise->initiator ? responder_static : initiator_static;
	const uint8_t *ours = ours_static ? noise->identity->call_secret : noise->ephemeral_secret;
	const uint8_t *theirs = theirs_static ? noise->remote_static : noise->remote_ephemeral;
	uint8_t shared[SV_X25519_BYTES];

	if (crypto_scalarmult(shared, ours, theirs) != 0)
		return false;
	sv_noise_mix_key(noise, shared);
	sv_wipe(shared, sizeof shared);
	return true;
}

static void write_e(struct sv_noise *noise, uint8_t **out)
{
	randombytes_buf(noise->ephemeral_secret, sizeof noise->ephemeral_secret);
	crypto_scalarmult_base(*out, noise->ephemeral_secret);
	sv_noise_mix_hash(noise, *out, SV_X25519_BYTES);
	*out += SV_X25519_BYTES;
}

static void write_e1(struct sv_noise *noise, uint8_t **out)
{
	uint8_t coins[SV_NTRU_KEYGEN_COINS], public_key[SV_NTRU_PUBLIC_BYTES];

	randombytes_buf(coins, sizeof coins);
	sv_ntru_keygen_from_coins(public_key, noise->kem_key, coins);
	sv_wipe(coins, sizeof coins);
	sv_noise_write_payload(noise, public_key, sizeof public_key, out);
}

static void write_ekem1(struct sv_noise *noise, uint8_t **out)
{
	uint8_t coins[SV_NTRU_ENCAPS_COINS], shared[SV_NTRU_SHARED_BYTES];
	uint8_t ciphertext[SV_NTRU_CIPHERTEXT_BYTES];

	randombytes_buf(coins, sizeof coins);
	sv_ntru_encaps_from_coins(ciphertext, shared, noise->kem_key, coins);
	sv_noise_write_payload(noise, ciphertext, sizeof ciphertext, out);
	sv_noise_mix_key(noise, shared);
	sv_wipe(coins, sizeof coins);
	sv_wipe(shared, sizeof shared);
}

bool sv_noise_write_token(struct sv_noise *noise, enum sv_noise_token token, uint8_t **out)
{
	switch (token) {
	case SV_NOISE_E:
		write_e(noise, out);
		return true;
	case SV_NOISE_S:
		sv_noise_write_payload(noise, noise->identity->public_key.call, SV_X25519_BYTES,
		                       out);
		return true;
	case SV_NOISE_E1:
		write_e1(noise, out);
		return true;
	case SV_NOISE_EKEM1:
		write_ekem1(noise, out);
		return true;
	default:
		return mix_diffie_hellman(noise, token);
	}
}

static bool read_e(struct sv_noise *noise, struct sv_noise_input *in)
{
	if (in->len < SV_X25519_BYTES)
		return false;
	memcpy(noise->remote_ephemeral, in->bytes, SV_X25519_BYTES);
	consume(noise, in, SV_X25519_BYTES);
	return true;
}

static bool read_ekem1(struct sv_noise *noise, struct sv_noise_input *in)
{
	uint8_t ciphertext[SV_NTRU_CIPHERTEXT_BYTES], shared[SV_NTRU_SHARED_BYTES];

	if (!decrypt_and_hash(noise, in, ciphertext, sizeof ciphertext))
		return false;
	sv_ntru_decaps(shared, ciphertext, noise->kem_key);
	sv_noise_mix_key(noise, shared);
	sv_wipe(noise->kem_key, sizeof noise->kem_key);
	sv_wipe(shared, sizeof shared);
	return true;
}

bool sv_noise_read_token(struct sv_noise *noise, enum sv_noise_token token,
                         struct sv_noise_input *in)
{
	switch (token) {
	case SV_NOISE_E:
		return read_e(noise, in);
	case SV_NOISE_S:
		return decrypt_and_hash(noise, in, noise->remote_static, SV_X25519_BYTES);
	case SV_NOISE_E1:
		return decrypt_and_hash(noise, in, noise->kem_key, SV_NTRU_PUBLIC_BYTES);
	case SV_NOISE_EKEM1:
		return read_ekem1(noise, in);
	default:
		return mix_diffie_hellman(noise, token);
	}
}

void sv_noise_forget_keys(struct sv_noise *noise)
{
	sv_wipe(noise->chain, sizeof noise->chain);
	sv_wipe(noise->key, sizeof noise->key);
	sv_wipe(noise->ephemeral_secret, sizeof noise->ephemeral_secret);
	sv_wipe(noise->kem_key, sizeof noise->kem_key);
}
