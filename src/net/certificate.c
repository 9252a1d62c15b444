#include "net/certificate.h"

#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include "base/atomic_file.h"
#include "base/io.h"
#include "crypto/sha256/sha256.h"

static bool pin_of(struct sv_pin *pin, const X509 *certificate)
{
	uint8_t digest[SV_SHA256_LEN], *key = NULL;
	int len = i2d_X509_PUBKEY(X509_get_X509_PUBKEY(certificate), &key);

	if (len <= 0)
		return false;
	sv_sha256(digest, key, (size_t)len);
	memcpy(pin->bytes, digest, sizeof pin->bytes);
	OPENSSL_free(key);
	return true;
}

/* NULL if the system's authorities vouch for the certificate under the name of `host`. */
static const char *why_distrusted(X509 *certificate, STACK_OF(X509) * chain,
                                  const struct sv_host *host)
{
	X509_STORE *authorities = X509_STORE_new();
	X509_STORE_CTX *check = X509_STORE_CTX_new();
	const char *reason = "it cannot be checked";

	if (authorities && check && X509_STORE_set_default_paths(authorities) &&
	    X509_STORE_CTX_init(check, authorities, certificate, chain) &&
	    X509_STORE_CTX_set_default(check, "ssl_server")) {
		X509_VERIFY_PARAM *wanted = X509_STORE_CTX_get0_param(check);

		if (sv_host_is_literal(host) ? X509_VERIFY_PARAM_set1_ip_asc(wanted, host->name)
		                             : X509_VERIFY_PARAM_set1_host(wanted, host->name, 0))
			reason = X509_verify_cert(check) == 1
			                 ? NULL
			                 : X509_verify_cert_error_string(
						   X509_STORE_CTX_get_error(check));
	}
	X509_STORE_CTX_free(check);
	X509_STORE_free(authorities);
	return reason;
}

static int on_certificate(X509_STORE_CTX *shown, void *argument)
{
	struct sv_certificate_check *check = argument;
	X509 *certificate = X509_STORE_CTX_get0_cert(shown);
	struct sv_error ignored;

	check->was_shown = pin_of(&check->pin, certificate);
	/* Reading the authorities takes longer than the whole handshake. */
	check->distrust =
		check->server.has_pin
			? "it was not checked"
			: why_distrusted(certificate, X509_STORE_CTX_get0_untrusted(shown),
	                                 &check->server.host);
	if (check->defers_trust || sv_certificate_fits(check, &check->server, &ignored))
		return 1;
	X509_STORE_CTX_set_error(shown, X509_V_ERR_CERT_REJECTED);
	return 0;
}

/* libmosquitto would name the address that it was given, and a shared port 443 needs the host. */
static void name_server(const SSL *connection, int stage, int result)
{
	const struct sv_certificate_check *check =
		SSL_CTX_get_app_data(SSL_get_SSL_CTX(connection));
	const struct sv_host *host = &check->server.host;

	(void)result;
	if (stage & SSL_CB_HANDSHAKE_START)
		SSL_set_tlsext_host_name((SSL *)connection,
		                         sv_host_is_literal(host) ? NULL : (char *)host->name);
}

SSL_CTX *sv_certificate_checker(struct sv_certificate_check *check)
{
	SSL_CTX *context = SSL_CTX_new(TLS_client_method());

	if (!context)
		return NULL;
	SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
	SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION);
	SSL_CTX_set_verify(context, SSL_VERIFY_PEER, NULL);
	SSL_CTX_set_cert_verify_callback(context, on_certificate, check);
	SSL_CTX_set_app_data(context, check);
	SSL_CTX_set_info_callback(context, name_server);
	return context;
}

bool sv_certificate_fits(const struct sv_certificate_check *check, const struct sv_server *server,
                         struct sv_error *err)
{
	const char *name = server->host.name;

	if (!check->was_shown)
		return sv_fail(err, SV_EXIT_AUTH, "check the server's name and port",
		               "the server %s showed no certificate", name);
	if (server->has_pin && memcmp(&server->pin, &check->pin, sizeof check->pin) != 0)
		return sv_fail(
			err, SV_EXIT_AUTH,
			"someone may be posing as it; if its operator made a new one, pair again",
			"the certificate of the server %s is wrong: it does not match the pin",
			name);
	if (!server->has_pin && check->distrust)
		return sv_fail(err, SV_EXIT_AUTH,
		               "write the server as svoice server prints it, with its /PIN",
		               "the certificate of the server %s is wrong: %s", name,
		               check->distrust);
	return true;
}

static bool sign_itself(X509 *certificate, EVP_PKEY *key)
{
	X509_NAME *name = X509_get_subject_name(certificate);

	/* It is known by its pin, so it need name nobody; this date is RFC 5280's "never". */
	return X509_set_version(certificate, X509_VERSION_3) &&
	       ASN1_INTEGER_set(X509_get_serialNumber(certificate), 1) &&
	       X509_NAME_add_entry_by_txt(name, "CN", MBSTRING_ASC, (const uint8_t *)"localhost",
	                                  -1, -1, 0) &&
	       X509_set_issuer_name(certificate, name) &&
	       X509_gmtime_adj(X509_getm_notBefore(certificate), 0) &&
	       ASN1_TIME_set_string(X509_getm_notAfter(certificate), "99991231235959Z") &&
	       X509_set_pubkey(certificate, key) && X509_sign(certificate, key, EVP_sha256());
}

bool sv_certificate_make(const char *path, struct sv_error *err)
{
	EVP_PKEY *key = EVP_PKEY_Q_keygen(NULL, NULL, "EC", "P-256");
	X509 *certificate = X509_new();
	BIO *text = BIO_new(BIO_s_secmem());
	char *bytes;
	bool ok = (key && certificate && text && sign_itself(certificate, key) &&
	           PEM_write_bio_X509(text, certificate) &&
	           PEM_write_bio_PrivateKey(text, key, NULL, NULL, 0, NULL, NULL)) ||
	          sv_fail(err, SV_EXIT_FAILURE, "check OpenSSL's configuration",
	                  "cannot make a certificate");

	if (ok) {
		long len = BIO_get_mem_data(text, &bytes);

		ok = sv_atomic_file_save(path, bytes, (size_t)len, false, err);
	}
	BIO_free(text);
	X509_free(certificate);
	EVP_PKEY_free(key);
	return ok;
}

static bool is_readable(const char *path, struct sv_error *err)
{
	FILE *file = fopen(path, "re");

	return file ? fclose(file) == 0 : sv_fail_errno(err, "read", path);
}

bool sv_certificate_describe(struct sv_server *server, const char *certificate_path,
                             const char *key_path, struct sv_error *err)
{
	STACK_OF(X509) *chain = NULL;

	if (!is_readable(certificate_path, err) || !is_readable(key_path, err))
		return false;
	SSL_CTX *context = SSL_CTX_new(TLS_server_method());
	if (!context)
		return sv_fail_memory(err);
	SSL_CTX_set_default_passwd_cb_userdata(context, (void *)""); /* or OpenSSL would ask */
	bool ok = SSL_CTX_use_certificate_chain_file(context, certificate_path) == 1 &&
	          SSL_CTX_use_PrivateKey_file(context, key_path, SSL_FILETYPE_PEM) == 1 &&
	          SSL_CTX_check_private_key(context) == 1 &&
	          SSL_CTX_get0_chain_certs(context, &chain) &&
	          pin_of(&server->pin, SSL_CTX_get0_certificate(context));

	server->has_pin =
		ok && why_distrusted(SSL_CTX_get0_certificate(context), chain, &server->host);
	SSL_CTX_free(context);
	return ok ||
	       sv_fail(err, SV_EXIT_FAILURE,
	               "give PEM files with no passphrase, such as fullchain.pem and privkey.pem",
	               "%s and %s are not a certificate and its key", certificate_path, key_path);
}
