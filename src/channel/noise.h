/* The Noise framework (revision 34) with its hfs extension and a token for static KEM keys, on
 * X25519, AES-256-GCM and SHA-256, a token at a time. The state is plain data: read into a copy,
 * keep the copy only if the message was authentic, and wipe both. */
#pragma once

#include "base/buffer.h"
#include "keys/identity.h"

#define SV_NOISE_HASH_BYTES 32
#define SV_KEM_SHARED_BYTES 32

/* Each function draws its own randomness. Encapsulation fails on an invalid key. */
struct sv_kem {
	size_t public_bytes, ciphertext_bytes;
	void (*generate)(uint8_t *public_key, uint8_t *secret_key);
	bool (*encapsulate)(uint8_t *ciphertext, uint8_t *shared, const uint8_t *public_key);
	void (*decapsulate)(uint8_t *shared, const uint8_t *ciphertext, const uint8_t *secret_key);
};

extern const struct sv_kem sv_kem_ntru, sv_kem_mlkem;

enum sv_noise_token {
	SV_NOISE_E,
	SV_NOISE_S,
	SV_NOISE_EE,
	SV_NOISE_ES,
	SV_NOISE_SE,
	SV_NOISE_SS,
	SV_NOISE_E1,
	SV_NOISE_EKEM1,
	SV_NOISE_SKEM,
	SV_NOISE_PSK,
};

struct sv_noise {
	const struct sv_identity *identity;
	const struct sv_kem *kem;
	bool initiator;
	uint8_t hash[SV_NOISE_HASH_BYTES];
	uint8_t chain[SV_NOISE_HASH_BYTES];
	bool has_key;
	uint8_t key[32];
	uint64_t nonce;
	uint8_t ephemeral_secret[SV_X25519_BYTES];
	uint8_t remote_ephemeral[SV_X25519_BYTES];
	uint8_t remote_static[SV_X25519_BYTES];
	uint8_t kem_key[SV_MLKEM_SECRET_BYTES]; /* our secret e1, or the peer's public one */

	/* The owner sets these before it writes `skem`, and before `psk`. */
	const uint8_t *remote_static_kem;
	uint8_t psk[32];
};

void sv_noise_start(struct sv_noise *noise, const char *protocol_name, const struct sv_kem *kem,
                    bool initiator, const struct sv_identity *identity);

/* The prologue and any keys that are known beforehand go in through the first. */
void sv_noise_mix_hash(struct sv_noise *noise, const uint8_t *data, size_t len);
void sv_noise_mix_key(struct sv_noise *noise, const uint8_t secret[static 32]);

/* Both fail on a key of the peer's that is invalid or of small order; writing also for want of
 * room, and reading on a cut or forged message. */
SV_MUST_USE bool sv_noise_write_token(struct sv_noise *noise, enum sv_noise_token token,
                                      struct sv_writer *out);
SV_MUST_USE bool sv_noise_read_token(struct sv_noise *noise, enum sv_noise_token token,
                                     struct sv_reader *in);

/* EncryptAndHash, and DecryptAndHash of all that is left: the payload that ends every message. */
SV_MUST_USE bool sv_noise_write_payload(struct sv_noise *noise, const uint8_t *payload, size_t len,
                                        struct sv_writer *out);
SV_MUST_USE bool sv_noise_read_payload(struct sv_noise *noise, struct sv_reader *in,
                                       struct sv_writer *payload);

/* What EncryptAndHash adds at this point. */
size_t sv_noise_tag_bytes(const struct sv_noise *noise);

/* The initiator's sending key, then the responder's. */
void sv_noise_split(const struct sv_noise *noise, uint8_t keys[static 2][32]);

/* Wipes all that is secret, and leaves the handshake hash and the peer's public keys. */
void sv_noise_forget_keys(struct sv_noise *noise);
