/* OpenSSL's AES at its fastest: a context is keyed once, and a message only sets its IV. The
 * `openssl` kernels and the benchmarks share it. These abort if OpenSSL fails, which it does only
 * when it is out of memory or configured without AES. */
#pragma once

#include <openssl/evp.h>

#include "base/base.h"

/* `mode` is "CBC", "CTR" or "GCM". Free the result with EVP_CIPHER_CTX_free(). */
EVP_CIPHER_CTX *sv_evp_new(const char *mode, const uint8_t *secret, size_t secret_len,
                           bool encrypts);

/* Gives a context another secret of the same length. */
void sv_evp_rekey(EVP_CIPHER_CTX *context, const uint8_t *secret);

/* One CBC or CTR message. */
void sv_evp_run(EVP_CIPHER_CTX *context, uint8_t *out, const uint8_t *in, size_t len,
                const uint8_t *iv);

/* One GCM message, its tag following the `len` bytes of ciphertext. */
void sv_evp_seal(EVP_CIPHER_CTX *context, uint8_t *out, const uint8_t *in, size_t len,
                 const uint8_t *header, size_t header_len, const uint8_t *nonce);
SV_MUST_USE bool sv_evp_open(EVP_CIPHER_CTX *context, uint8_t *out, const uint8_t *in, size_t len,
                             const uint8_t *header, size_t header_len, const uint8_t *nonce);
