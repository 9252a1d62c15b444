/* A voice packet under each suite. Its contents are a note and then the payload. */
#pragma once

#include "base/fields.h"
#include "channel/epoch.h"
#include "crypto/ntru/ntru.h"
#include "crypto/rsa/rsa.h"

/* The calls-only suites encrypt each packet to a key that its receiver made for this call. */
union sv_frame_public {
	uint8_t ntru[SV_NTRU_PUBLIC_BYTES];
	struct sv_rsa_public rsa;
};

union sv_frame_secret {
	uint8_t ntru[SV_NTRU_SECRET_BYTES];
	struct sv_rsa_private rsa;
};

/* Makes such a key, writes its public half as a field at `out`, and returns the field's end.
 * RSA may take some hundreds of milliseconds. */
uint8_t *sv_frame_key_generate(union sv_frame_secret *secret, const struct sv_suite *suite,
                               uint8_t *out);
SV_MUST_USE bool sv_frame_key_take(union sv_frame_public *key, const struct sv_suite *suite,
                                   const struct sv_field *field);

/* The size of the whole datagram. */
size_t sv_packet_bytes(const struct sv_suite *suite, size_t payload_len);

/* `packet` holds its header and then `len` bytes of contents, and is sealed in place. */
SV_MUST_USE bool sv_packet_seal(uint8_t packet[static SV_DATAGRAM_MAX], size_t len,
                                const struct sv_epoch_key *key, const union sv_frame_public *peer);

/* The reverse, for a packet of the size that `len` bytes of contents have. A failure releases
 * nothing but may destroy the packet. */
SV_MUST_USE bool sv_packet_open(uint8_t packet[static SV_DATAGRAM_MAX], size_t len,
                                const struct sv_epoch_key *key, const union sv_frame_secret *own);
