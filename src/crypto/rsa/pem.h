/* RSA keys in the PEM forms that OpenSSL writes: PKCS #1, PKCS #8 and SubjectPublicKeyInfo.
 * Two primes, 2048 to 16384 bits, and any odd exponent from 3 to 2^256. These allocate. */
#pragma once

#include "base/error.h"
#include "crypto/rsa/rsa.h"

enum {
	SV_RSA_PEM_MIN_BITS = 2048
};

/* Whether `text` has a PEM header, and so is meant for the functions below. */
bool sv_is_pem(const void *text, size_t len);

/* `name` stands for the text in errors. A private key's text yields its public half. */
SV_MUST_USE bool sv_rsa_public_from_pem(struct sv_rsa_public *key, const void *text, size_t len,
                                        const char *name, struct sv_error *err);

/* Never asks for a passphrase: an encrypted key is an error that says how to decrypt it. */
SV_MUST_USE bool sv_rsa_private_from_pem(struct sv_rsa_private *key, const void *text, size_t len,
                                         const char *name, struct sv_error *err);
