#include "channel/noise.h"

#include <sodium.h>

#include "base/bytes.h"
#include "crypto/gcm/gcm.h"
#include "crypto/sha256/hkdf.h"

/* KEMs. ML-KEM's keys and ciphertext are the larger. */

static void ntru_generate(uint8_t *public_key, uint8_t *secret_key)
{
	uint8_t coins[SV_NTRU_KEYGEN_COINS];

	randombytes_buf(coins, sizeof coins);
	sv_ntru_keygen_from_coins(public_key, secret_key, coins);
	sv_wipe(coins, sizeof coins);
}

static bool ntru_encapsulate(uint8_t *ciphertext, uint8_t *shared, const uint8_t *public_key)
{
	uint8_t coins[SV_NTRU_ENCAPS_COINS];

	randombytes_buf(coins, sizeof coins);
	sv_ntru_encaps_from_coins(ciphertext, shared, public_key, coins);
	sv_wipe(coins, sizeof coins);
	return true;
}

static void mlkem_generate(uint8_t *public_key, uint8_t *secret_key)
{
	uint8_t seed[SV_MLKEM_SEED_BYTES];

	randombytes_buf(seed, sizeof seed);
	sv_mlkem_keygen(public_key, secret_key, seed);
	sv_wipe(seed, sizeof seed);
}

static bool mlkem_encapsulate(uint8_t *ciphertext, uint8_t *shared, const uint8_t *public_key)
{
	uint8_t coins[SV_MLKEM_COINS_BYTES];

	randombytes_buf(coins, sizeof coins);
	bool is_valid = sv_mlkem_encaps(ciphertext, shared, public_key, coins);

	sv_wipe(coins, sizeof coins);
	return is_valid;
}

const struct sv_kem sv_kem_ntru = { SV_NTRU_PUBLIC_BYTES, SV_NTRU_CIPHERTEXT_BYTES, ntru_generate,
	                            ntru_encapsulate, sv_ntru_decaps };
const struct sv_kem sv_kem_mlkem = { SV_MLKEM_PUBLIC_BYTES, SV_MLKEM_CIPHERTEXT_BYTES,
	                             mlkem_generate, mlkem_encapsulate, sv_mlkem_decaps };

/* The symmetric state */

void sv_noise_start(struct sv_noise *noise, const char *protocol_name, const struct sv_kem *kem,
                    bool initiator, const struct sv_identity *identity)
{
	size_t name_len = strlen(protocol_name);

	*noise = (struct sv_noise){ .identity = identity, .kem = kem, .initiator = initiator };
	if (name_len <= sizeof noise->hash)
		memcpy(noise->hash, protocol_name, name_len);
	else
		sv_sha256(noise->hash, protocol_name, name_len);
	memcpy(noise->chain, noise->hash, sizeof noise->chain);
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

size_t sv_noise_tag_bytes(const struct sv_noise *noise)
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

bool sv_noise_write_payload(struct sv_noise *noise, const uint8_t *payload, size_t len,
                            struct sv_writer *out)
{
	size_t sealed_len = len + sv_noise_tag_bytes(noise);
	uint8_t *sealed = sv_write_space(out, sealed_len);

	if (!sealed)
		return false;
	if (noise->has_key) {
		struct sv_gcm_key key;
		uint8_t nonce[SV_GCM_NONCE];

		next_cipher(noise, &key, nonce);
		sv_gcm_seal(&key, sealed, payload, len, noise->hash, sizeof noise->hash, nonce);
		sv_gcm_wipe(&key);
	} else {
		memcpy(sealed, payload, len);
	}
	sv_noise_mix_hash(noise, sealed, sealed_len);
	return true;
}

static bool decrypt_and_hash(struct sv_noise *noise, struct sv_reader *in, uint8_t *plain,
                             size_t len)
{
	size_t sealed_len = len + sv_noise_tag_bytes(noise);
	const uint8_t *sealed = sv_read_span(in, sealed_len);
	bool authentic = true;

	if (!sealed)
		return false;
	if (noise->has_key) {
		struct sv_gcm_key key;
		uint8_t nonce[SV_GCM_NONCE];

		next_cipher(noise, &key, nonce);
		authentic = sv_gcm_open(&key, plain, sealed, sealed_len, noise->hash,
		                        sizeof noise->hash, nonce);
		sv_gcm_wipe(&key);
	} else {
		memcpy(plain, sealed, len);
	}
	sv_noise_mix_hash(noise, sealed, sealed_len);
	return authentic;
}

bool sv_noise_read_payload(struct sv_noise *noise, struct sv_reader *in, struct sv_writer *payload)
{
	size_t len = in->len - SV_MIN(in->len, sv_noise_tag_bytes(noise));
	uint8_t *plain = sv_write_space(payload, len);

	return plain && decrypt_and_hash(noise, in, plain, len);
}

/* Tokens */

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

static bool write_e(struct sv_noise *noise, struct sv_writer *out)
{
	uint8_t ephemeral[SV_X25519_BYTES];

	randombytes_buf(noise->ephemeral_secret, sizeof noise->ephemeral_secret);
	crypto_scalarmult_base(ephemeral, noise->ephemeral_secret);
	sv_noise_mix_hash(noise, ephemeral, sizeof ephemeral);
	sv_write_bytes(out, ephemeral, sizeof ephemeral);
	return !out->failed;
}

static bool read_e(struct sv_noise *noise, struct sv_reader *in)
{
	sv_read_bytes(in, noise->remote_ephemeral, SV_X25519_BYTES);
	sv_noise_mix_hash(noise, noise->remote_ephemeral, SV_X25519_BYTES);
	return !in->failed;
}

static bool write_e1(struct sv_noise *noise, struct sv_writer *out)
{
	uint8_t public_key[SV_MLKEM_PUBLIC_BYTES];

	noise->kem->generate(public_key, noise->kem_key);
	return sv_noise_write_payload(noise, public_key, noise->kem->public_bytes, out);
}

static bool write_ciphertext(struct sv_noise *noise, const uint8_t *public_key,
                             struct sv_writer *out)
{
	uint8_t ciphertext[SV_MLKEM_CIPHERTEXT_BYTES], shared[SV_KEM_SHARED_BYTES];
	bool is_written =
		noise->kem->encapsulate(ciphertext, shared, public_key) &&
		sv_noise_write_payload(noise, ciphertext, noise->kem->ciphertext_bytes, out);

	sv_noise_mix_key(noise, shared);
	sv_wipe(shared, sizeof shared);
	return is_written;
}

static bool read_ciphertext(struct sv_noise *noise, const uint8_t *secret_key, struct sv_reader *in)
{
	uint8_t ciphertext[SV_MLKEM_CIPHERTEXT_BYTES], shared[SV_KEM_SHARED_BYTES];

	if (!decrypt_and_hash(noise, in, ciphertext, noise->kem->ciphertext_bytes))
		return false;
	noise->kem->decapsulate(shared, ciphertext, secret_key);
	sv_noise_mix_key(noise, shared);
	sv_wipe(shared, sizeof shared);
	return true;
}

/* The tokens that put nothing in the message. */
static bool mix_token(struct sv_noise *noise, enum sv_noise_token token)
{
	if (token != SV_NOISE_PSK)
		return mix_diffie_hellman(noise, token);
	sv_noise_mix_key(noise, noise->psk);
	return true;
}

bool sv_noise_write_token(struct sv_noise *noise, enum sv_noise_token token, struct sv_writer *out)
{
	switch (token) {
	case SV_NOISE_E:
		return write_e(noise, out);
	case SV_NOISE_S:
		return sv_noise_write_payload(noise, noise->identity->public_key.call,
		                              SV_X25519_BYTES, out);
	case SV_NOISE_E1:
		return write_e1(noise, out);
	case SV_NOISE_EKEM1:
		return write_ciphertext(noise, noise->kem_key, out);
	case SV_NOISE_SKEM:
		sv_noise_mix_hash(noise, noise->remote_static_kem, SV_MLKEM_PUBLIC_BYTES);
		return write_ciphertext(noise, noise->remote_static_kem, out);
	default:
		return mix_token(noise, token);
	}
}

bool sv_noise_read_token(struct sv_noise *noise, enum sv_noise_token token, struct sv_reader *in)
{
	switch (token) {
	case SV_NOISE_E:
		return read_e(noise, in);
	case SV_NOISE_S:
		return decrypt_and_hash(noise, in, noise->remote_static, SV_X25519_BYTES);
	case SV_NOISE_E1:
		return decrypt_and_hash(noise, in, noise->kem_key, noise->kem->public_bytes);
	case SV_NOISE_EKEM1:
		return read_ciphertext(noise, noise->kem_key, in);
	case SV_NOISE_SKEM:
		sv_noise_mix_hash(noise, noise->identity->public_key.call_mlkem,
		                  SV_MLKEM_PUBLIC_BYTES);
		return read_ciphertext(noise, noise->identity->call_mlkem_secret, in);
	default:
		return mix_token(noise, token);
	}
}

void sv_noise_forget_keys(struct sv_noise *noise)
{
	sv_wipe(noise->chain, sizeof noise->chain);
	sv_wipe(noise->key, sizeof noise->key);
	sv_wipe(noise->ephemeral_secret, sizeof noise->ephemeral_secret);
	sv_wipe(noise->kem_key, sizeof noise->kem_key);
	sv_wipe(noise->psk, sizeof noise->psk);
}
