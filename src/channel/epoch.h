/* The keys of one direction's voice change every 4096 packets, along a one-way chain. */
#pragma once

#include "channel/wire.h"
#include "crypto/suite.h"

struct sv_epoch_key {
	struct sv_suite_key suite_key;
	uint8_t cipher_secret[SV_SECRET_BYTES]; /* `ntru` derives each frame's key from it */
};

static inline uint32_t sv_epoch_of(uint32_t counter)
{
	return counter >> SV_EPOCH_SHIFT;
}

/* Gives the next epoch's key, and moves `chain` past it for good. */
void sv_epoch_next(struct sv_epoch_key *key, uint8_t chain[static SV_SECRET_BYTES],
                   const struct sv_suite *suite);
