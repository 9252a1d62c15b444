/* The three messages of each handshake (HELLO, REPLY, CONFIRM), and the keys that come of them.
 * Each function works on the state that it is given; after a failure that state is of no use. */
#pragma once

#include "channel/noise.h"
#include "channel/terms.h"
#include "channel/wire.h"

enum sv_pattern_id {
	SV_PATTERN_V1,
	SV_PATTERN_FIRST_CONTACT,
	SV_PATTERN_PAIRING, /* first contact under a pre-shared key */
	SV_PATTERN_SAVED,   /* the caller has the listener's version 2 key */
};

/* A HELLO or a REPLY, without the datagrams that carry it. */
struct sv_noise_message {
	size_t len;
	uint8_t bytes[SV_NOISE_MESSAGE_MAX];
};

/* A payload, and the fields that point into it. */
struct sv_handshake_payload {
	struct sv_fields fields;
	uint8_t bytes[SV_NOISE_MESSAGE_MAX];
};

struct sv_direction_secrets {
	uint8_t control[SV_SECRET_BYTES];
	uint8_t voice[SV_SECRET_BYTES];
};

struct sv_call_secrets {
	struct sv_direction_secrets sending, receiving;
};

/* A handshake as one end keeps it. Its owner sets the ids, the path and the times. */
struct sv_handshake {
	enum sv_pattern_id pattern;
	struct sv_noise noise;
	uint32_t own_id, peer_id;
	struct sv_path path;
	sv_time began, round_trip;           /* the second is a guess, and may be far too long */
	unsigned common_version;             /* the highest that both ends list */
	bool post_quantum_auth;              /* finishing it proves the peer's ML-KEM key */
	uint8_t pin_hash[SV_KEY_HASH_BYTES]; /* at the listener, of the key that it proves */
	uint8_t hello_mac_key[SV_SECRET_BYTES], reply_mac_key[SV_SECRET_BYTES];
	union {
		uint8_t opening[SV_SECRET_BYTES];    /* at the listener */
		uint8_t commitment[SV_SECRET_BYTES]; /* at the caller */
	};
};

unsigned sv_pattern_protocol(enum sv_pattern_id pattern);
enum sv_datagram_type sv_pattern_hello_type(enum sv_pattern_id pattern);

/* An identity without version 2 keys speaks version 1 alone. */
unsigned sv_highest_protocol(const struct sv_identity *identity);

/* A fresh receiver id. */
uint32_t sv_random_id(void);

/* In all three, `listener` is needed only by the saved pattern, and `psk` only by pairing. */
void sv_hello_mac_key(uint8_t key[static SV_SECRET_BYTES], enum sv_pattern_id pattern,
                      const struct sv_public_key *listener, const uint8_t *psk);

/* These two start the handshake, whose pattern and caller's id are set. */
SV_MUST_USE bool sv_hello_write(struct sv_handshake *handshake, struct sv_noise_message *out,
                                const struct sv_identity *identity,
                                const struct sv_public_key *listener, const uint8_t *psk);
SV_MUST_USE bool sv_hello_read(struct sv_handshake *handshake, const struct sv_noise_message *hello,
                               const struct sv_identity *identity, const uint8_t *psk);

/* Draws the opening. `pin`, the caller's saved key or NULL, counts only in the saved pattern. */
SV_MUST_USE bool sv_reply_write(struct sv_handshake *handshake, struct sv_noise_message *out,
                                const struct sv_public_key *pin);
SV_MUST_USE bool sv_reply_read(struct sv_handshake *handshake,
                               const struct sv_noise_message *reply);

/* A whole datagram. `pin` is the listener's saved key, or NULL. */
SV_MUST_USE bool sv_confirm_write(struct sv_handshake *handshake, struct sv_wire_datagram *out,
                                  const struct sv_terms *proposal, const struct sv_public_key *pin);
SV_MUST_USE bool sv_confirm_read(struct sv_handshake *handshake,
                                 struct sv_handshake_payload *payload, const uint8_t *bytes,
                                 size_t len);

/* These take a finished handshake. The response shows that `shared`, which a challenge
 * encapsulated, is known to this handshake's caller and not to that of another. */
void sv_handshake_secrets(struct sv_call_secrets *secrets, const struct sv_handshake *handshake);
void sv_handshake_response(uint8_t response[static SV_SECRET_BYTES],
                           const struct sv_handshake *handshake,
                           const uint8_t shared[static SV_KEM_SHARED_BYTES]);

/* A public key as a field, with what `protocol` has of it. Taking it fails unless its call key is
 * the one that the handshake proved. */
void sv_public_key_put(struct sv_writer *out, const struct sv_public_key *key, unsigned protocol);
SV_MUST_USE bool sv_public_key_take(struct sv_public_key *key, const struct sv_fields *fields,
                                    const struct sv_handshake *handshake);

/* A field that says which key we have saved for the peer, if `pin` is not NULL; and whether such
 * a field names `key`. */
void sv_saved_key_put(struct sv_writer *out, const struct sv_public_key *pin);
bool sv_saved_key_is(const struct sv_fields *fields, const struct sv_public_key *key);
