/* HKDF-SHA-256 (RFC 5869). Output may overwrite any input but `info`. A pointer may be NULL where
 * its length is 0. Noise's HKDF is sv_hkdf() with the chaining key as salt and no info. */
#pragma once

#include "crypto/sha256/hmac.h"

#define SV_HKDF_MAX (255 * SV_SHA256_LEN)

void sv_hkdf_extract(uint8_t key[static SV_SHA256_LEN], const void *salt, size_t salt_len,
                     const void *secret, size_t secret_len);

/* `out_len` is at most SV_HKDF_MAX; more is a bug in the caller, and traps. */
void sv_hkdf_expand(void *out, size_t out_len, const uint8_t key[static SV_SHA256_LEN],
                    const void *info, size_t info_len);

/* Extracts, then expands. */
void sv_hkdf(void *out, size_t out_len, const void *salt, size_t salt_len, const void *secret,
             size_t secret_len, const void *info, size_t info_len);
