/* A voice packet under each suite, and its keys. Its contents are a note and then the payload. */
#pragma once

#include "channel/wire.h"
#include "crypto/ntru/ntru.h"
#include "crypto/rsa/rsa.h"
#include "crypto/suite.h"

/* The keys of one direction's voice change every epoch, along a one-way chain. */
struct sv_epoch_key {
	struct sv_suite_key suite_key;
	uint8_t cipher_secret[SV_SECRET_BYTES]; /* `ntru` derives each frame's key from it */
};

/* Gives the next epoch's key, and moves `chain` past it for good. */
void sv_epoch_next(struct sv_epoch_key *key, uint8_t chain[static SV_SECRET_BYTES],
                   const struct sv_suite *suite);

/* The per-frame suites encrypt each packet to a key that its receiver made for this call. */
union sv_frame_public {
	uint8_t ntru[SV_NTRU_PUBLIC_BYTES];
	struct sv_rsa_public rsa;
};

union sv_frame_secret {
	uint8_t ntru[SV_NTRU_SECRET_BYTES];
	struct sv_rsa_private rsa;
};

/* The public half as it is sent. */
struct sv_frame_key_bytes {
	size_t len;
	uint8_t bytes[SV_NTRU_PUBLIC_BYTES];
};

struct sv_frame_key {
	union sv_frame_secret secret;
	struct sv_frame_key_bytes public_key;
};

/* Both take a per-frame suite. */
void sv_frame_key_generate(struct sv_frame_key *key, const struct sv_suite *suite);
SV_MUST_USE bool sv_frame_key_import(union sv_frame_public *key, const struct sv_suite *suite,
                                     const struct sv_frame_key_bytes *sent);

/* The size of the whole datagram, for a payload of the agreed length. */
size_t sv_packet_bytes(const struct sv_suite *suite, size_t payload_len);

/* `packet` holds its header and then `len` bytes of contents, and is sealed in place. `usual_len`
 * is what contents have under the terms: RSA's blocks need no length for that. Returns the size of
 * the datagram, or 0 if it would be too large. */
SV_MUST_USE size_t sv_packet_seal(uint8_t packet[static SV_DATAGRAM_MAX], size_t len,
                                  size_t usual_len, const struct sv_epoch_key *key,
                                  const union sv_frame_public *peer);

/* The reverse, for a datagram of `size` bytes. Returns the length of the contents. With 0 it
 * releases nothing, but may have destroyed the packet. */
SV_MUST_USE size_t sv_packet_open(uint8_t packet[static SV_DATAGRAM_MAX], size_t size,
                                  size_t usual_len, const struct sv_epoch_key *key,
                                  const union sv_frame_secret *own);
