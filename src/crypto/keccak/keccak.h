/* SHA-3 and SHAKE (FIPS 202). Every function runs in constant time, never allocates, may be called
 * from any thread, and leaves no secret on the stack. Freestanding. */
#pragma once

#include "base/base.h"

enum {
	SV_SHA3_256_BYTES = 32,
	SV_SHA3_512_BYTES = 64,
};

void sv_sha3_256(uint8_t digest[static SV_SHA3_256_BYTES], const void *message, size_t len);
void sv_sha3_512(uint8_t digest[static SV_SHA3_512_BYTES], const void *message, size_t len);
void sv_shake128(uint8_t *out, size_t out_len, const void *message, size_t len);
void sv_shake256(uint8_t *out, size_t out_len, const void *message, size_t len);
