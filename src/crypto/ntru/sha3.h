/* SHA3-256 (FIPS 202). OpenSSL's allocates, which an audio thread must not. */
#pragma once

#include "base/base.h"

enum {
	SV_SHA3_BYTES = 32
};

/* The Keccak-f[1600] permutation, from one source: for any processor, and with BMI1 and BMI2. */
void sv_keccak_portable(uint64_t state[static 25]);
void sv_keccak_bmi(uint64_t state[static 25]);

/* Leaves its state on the stack for the caller to wipe. */
void sv_sha3_256(uint8_t digest[static SV_SHA3_BYTES], const uint8_t *message, size_t len,
                 void (*keccak)(uint64_t state[static 25]));
