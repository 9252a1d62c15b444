/* The three handshake datagrams, and the keys that come of them. Each function works on the Noise
 * state that it is given; after a failure that state is of no use. */
#pragma once

#include "base/fields.h"
#include "channel/noise.h"
#include "channel/terms.h"
#include "channel/wire.h"

struct sv_message {
	size_t len;
	uint8_t bytes[SV_DATAGRAM_MAX];
};

/* The fields of an authentic message, and the bytes that they point into. */
struct sv_payload {
	bool understood; /* else the fields are broken or one is critical and unknown */
	struct sv_field fields[SV_FIELD_TYPES];
	uint8_t bytes[SV_DATAGRAM_MAX];
};

/* What message 2 tells the caller. */
struct sv_greeting {
	uint32_t listener_id;
	uint8_t commitment[SV_SECRET_BYTES];
};

struct sv_direction_secrets {
	uint8_t control[SV_SECRET_BYTES];
	uint8_t voice[SV_SECRET_BYTES];
};

struct sv_call_secrets {
	struct sv_direction_secrets sending, receiving;
};

/* A handshake as one end keeps it. */
struct sv_handshake {
	struct sv_noise noise;
	uint32_t own_id, peer_id;
	struct sv_path path;
	sv_time began;
	union {
		uint8_t opening[SV_SECRET_BYTES];    /* at the listener */
		uint8_t commitment[SV_SECRET_BYTES]; /* at the caller */
	};
};

/* A fresh receiver id. */
uint32_t sv_random_id(void);

/* -> e, e1. These two start `noise`. The cookie is left as zeroes, and is not part of the hash. */
void sv_message1_write(struct sv_noise *noise, struct sv_message *out,
                       const struct sv_identity *identity, uint32_t caller_id);
SV_MUST_USE bool sv_message1_read(struct sv_noise *noise, const struct sv_identity *identity,
                                  const uint8_t *bytes, size_t len);

/* <- e, ee, ekem1, s, es */
SV_MUST_USE bool sv_message2_write(struct sv_noise *noise, struct sv_message *out,
                                   uint32_t caller_id, const struct sv_greeting *greeting);
SV_MUST_USE bool sv_message2_read(struct sv_noise *noise, struct sv_greeting *greeting,
                                  const uint8_t *bytes, size_t len);

/* -> s, se, with the caller's random bytes, public key and proposal. */
SV_MUST_USE bool sv_message3_write(struct sv_noise *noise, struct sv_message *out,
                                   uint32_t listener_id, const struct sv_terms *proposal);
SV_MUST_USE bool sv_message3_read(struct sv_noise *noise, struct sv_payload *payload,
                                  const uint8_t *bytes, size_t len);

void sv_handshake_secrets(struct sv_call_secrets *secrets, const struct sv_noise *finished);

/* The whole public key as a field. Reading fails unless its call identity is `proved`. */
uint8_t *sv_public_key_put(uint8_t *out, const struct sv_public_key *key);
SV_MUST_USE bool sv_public_key_take(struct sv_public_key *key, const struct sv_payload *payload,
                                    const uint8_t proved[static SV_X25519_BYTES]);
