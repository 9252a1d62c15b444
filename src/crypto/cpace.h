/* CPace on ristretto255 with SHA-512 (draft-irtf-cfrg-cpace), as initiator and responder: two
 * parties who know one short password get one strong key, and anyone else gets one guess. */
#pragma once

#include "base/base.h"

#define SV_CPACE_SHARE_BYTES 32
#define SV_CPACE_SCALAR_BYTES 32
#define SV_CPACE_KEY_BYTES 64
#define SV_CPACE_STRING_MAX 127

/* Of at most SV_CPACE_STRING_MAX bytes; more is a bug in the caller, and traps. */
struct sv_cpace_string {
	const void *bytes;
	size_t len;
};

/* What one party sends: the draft's Y and AD. */
struct sv_cpace_message {
	uint8_t share[SV_CPACE_SHARE_BYTES];
	struct sv_cpace_string associated;
};

/* `scalar` is secret, random and used once. `context` is the draft's CI, and `session` its sid.
 * False if the scalar is zero. */
SV_MUST_USE bool sv_cpace_share(uint8_t share[static SV_CPACE_SHARE_BYTES],
                                const uint8_t scalar[static SV_CPACE_SCALAR_BYTES],
                                struct sv_cpace_string password, struct sv_cpace_string context,
                                struct sv_cpace_string session);

/* The draft's ISK. False if the other party's share is not a valid one. */
SV_MUST_USE bool sv_cpace_key(uint8_t key[static SV_CPACE_KEY_BYTES],
                              const uint8_t scalar[static SV_CPACE_SCALAR_BYTES], bool is_initiator,
                              const struct sv_cpace_message *initiator,
                              const struct sv_cpace_message *responder,
                              struct sv_cpace_string session);
