/* The Noise framework (revision 34) with its hfs extension, on X25519, NTRU, AES-256-GCM and
 * SHA-256, a token at a time. The state is plain data: read into a copy, keep the copy only if the
 * message was authentic, and wipe both. */
#pragma once

#include "keys/identity.h"

#define SV_NOISE_HASH_BYTES 32

enum sv_noise_token {
	SV_NOISE_E,
	SV_NOISE_S,
	SV_NOISE_EE,
	SV_NOISE_ES,
	SV_NOISE_SE,
	SV_NOISE_SS,
	SV_NOISE_E1,
	SV_NOISE_EKEM1,
};

struct sv_noise {
	const struct sv_identity *identity;
	bool initiator;
	uint8_t hash[SV_NOISE_HASH_BYTES];
	uint8_t chain[SV_NOISE_HASH_BYTES];
	bool has_key;
	uint8_t key[32];
	uint64_t nonce;
	uint8_t ephemeral_secret[SV_X25519_BYTES];
	uint8_t remote_ephemeral[SV_X25519_BYTES];
	uint8_t remote_static[SV_X25519_BYTES];
	uint8_t kem_key[SV_NTRU_SECRET_BYTES]; /* our secret e1, or the peer's public one */
};

/* What is left of a message that is being read. */
struct sv_noise_input {
	const uint8_t *bytes;
	size_t len;
};

void sv_noise_start(struct sv_noise *noise, const char *protocol_name, bool initiator,
                    const struct sv_identity *identity, const uint8_t *prologue,
                    size_t prologue_len);

void sv_noise_mix_hash(struct sv_noise *noise, const uint8_t *data, size_t len);
void sv_noise_mix_key(struct sv_noise *noise, const uint8_t secret[static 32]);

/* Writing appends at `*out`, which has room, and advances it. It fails only if the peer's key is a
 * point of small order. Reading also fails on a cut or forged message. */
SV_MUST_USE bool sv_noise_write_token(struct sv_noise *noise, enum sv_noise_token token,
                                      uint8_t **out);
SV_MUST_USE bool sv_noise_read_token(struct sv_noise *noise, enum sv_noise_token token,
                                     struct sv_noise_input *in);

/* EncryptAndHash, and DecryptAndHash of all that is left: the payload that ends every message.
 * `payload` has room for in->len bytes. */
void sv_noise_write_payload(struct sv_noise *noise, const uint8_t *payload, size_t len,
                            uint8_t **out);
SV_MUST_USE bool sv_noise_read_payload(struct sv_noise *noise, struct sv_noise_input *in,
                                       uint8_t *payload, size_t *len);

/* The initiator's sending key, then the responder's. */
void sv_noise_split(const struct sv_noise *noise, uint8_t keys[static 2][32]);

/* Wipes all that is secret, and leaves the handshake hash and the peer's public keys. */
void sv_noise_forget_keys(struct sv_noise *noise);
