/* A server's certificate: checking it as a client, and making one. */
#pragma once

#include <openssl/types.h>

#include "net/server.h"

/* What a TLS handshake showed. */
struct sv_certificate_check {
	struct sv_server server;
	bool defers_trust; /* lets the handshake go on whatever it shows */

	bool was_shown;
	struct sv_pin pin;
	const char *distrust; /* why the system's authorities do not vouch for it, or NULL */
};

/* A client's context whose handshakes fill in `check`, which must outlive it, and fail unless
 * the certificate is that of `check->server`. NULL if memory is short. */
SSL_CTX *sv_certificate_checker(struct sv_certificate_check *check);

/* Fails with SV_EXIT_AUTH, saying why, unless the certificate shown is right for `server`. */
SV_MUST_USE bool sv_certificate_fits(const struct sv_certificate_check *check,
                                     const struct sv_server *server, struct sv_error *err);

/* Saves a new key and a certificate that it signs itself, as PEM in one file. */
SV_MUST_USE bool sv_certificate_make(const char *path, struct sv_error *err);

/* Checks that two PEM files, which may be one, hold a certificate and its key. Gives `server` the
 * certificate's pin, unless the system's authorities vouch for it under that server's name. */
SV_MUST_USE bool sv_certificate_describe(struct sv_server *server, const char *certificate_path,
                                         const char *key_path, struct sv_error *err);
