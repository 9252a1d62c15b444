/* Keys to and from OpenSSL's form. These allocate. */
#pragma once

#include <openssl/evp.h>

#include "crypto/rsa/rsa.h"

/* These fail if a number is missing, even where it must be odd, or beyond the limits in rsa.h.
 * They do not check that the numbers belong together. */
SV_MUST_USE bool sv_rsa_public_from_evp(struct sv_rsa_public *key, const EVP_PKEY *from);
SV_MUST_USE bool sv_rsa_private_from_evp(struct sv_rsa_private *key, const EVP_PKEY *from);

/* The caller frees the result, which is NULL if memory ran out. */
EVP_PKEY *sv_rsa_public_to_evp(const struct sv_rsa_public *key);
EVP_PKEY *sv_rsa_private_to_evp(const struct sv_rsa_private *key);
