/* OpenSSL takes the PEM and the DER apart. This picks the block, and says what is wrong. */
#include "crypto/rsa/pem.h"

#include <openssl/core_names.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <string.h>

#include "crypto/rsa/evp.h"

#define MAKE_A_KEY "make one with: openssl genrsa -out key.pem 3072"
#define COPY_AGAIN "copy the whole file again, with its BEGIN and END lines"

enum {
	MAX_TEXT = 1 << 20
};

/* When a text has several blocks, such as a certificate and its key, the latest kind here wins. */
enum kind {
	NOTHING,
	OTHER,
	CERTIFICATE,
	OPENSSH,
	LOCKED,
	PUBLIC,
	PRIVATE
};

struct found {
	enum kind kind;
	EVP_PKEY *key;  /* NULL unless a PUBLIC or PRIVATE block could be decoded */
	bool has_rival; /* a different key of the same kind */
};

bool sv_is_pem(const void *text, size_t len)
{
	static const char opening[] = "-----BEGIN ";

	return len > 0 && memmem(text, len, opening, sizeof opening - 1);
}

static enum kind classify(const char *label, const char *header)
{
	if (!strcmp(label, PEM_STRING_X509))
		return CERTIFICATE;
	if (!strcmp(label, "OPENSSH PRIVATE KEY"))
		return OPENSSH;
	if (!strcmp(label, PEM_STRING_PKCS8) || strstr(header, "ENCRYPTED"))
		return LOCKED;
	if (strstr(label, "PRIVATE KEY"))
		return PRIVATE;
	return strstr(label, "PUBLIC KEY") ? PUBLIC : OTHER;
}

static EVP_PKEY *decode(enum kind kind, const char *label, const uint8_t *der, long len)
{
	if (kind == PRIVATE)
		return d2i_AutoPrivateKey(NULL, &der, len);
	if (!strcmp(label, PEM_STRING_RSA_PUBLIC))
		return d2i_PublicKey(EVP_PKEY_RSA, NULL, &der, len);
	return kind == PUBLIC ? d2i_PUBKEY(NULL, &der, len) : NULL;
}

/* Keeps `key` or frees it. */
static void consider(struct found *found, enum kind kind, EVP_PKEY *key)
{
	if (kind > found->kind) {
		EVP_PKEY_free(found->key);
		*found = (struct found){ .kind = kind, .key = key };
		return;
	}
	if (kind == found->kind && found->key)
		found->has_rival |= !key || EVP_PKEY_eq(key, found->key) != 1;
	EVP_PKEY_free(key);
}

static struct found find_key(const void *text, size_t len)
{
	BIO *input = len <= MAX_TEXT ? BIO_new_mem_buf(text, (int)len) : NULL;
	struct found found = { .kind = NOTHING };
	char *label, *header;
	uint8_t *der;
	long der_len;

	while (input && PEM_read_bio_ex(input, &label, &header, &der, &der_len,
	                                PEM_FLAG_SECURE | PEM_FLAG_EAY_COMPATIBLE)) {
		enum kind kind = classify(label, header);

		consider(&found, kind, decode(kind, label, der, der_len));
		OPENSSL_secure_free(label);
		OPENSSL_secure_free(header);
		OPENSSL_secure_clear_free(der, (size_t)der_len);
	}
	BIO_free(input);
	return found;
}

static bool check_found(const struct found *found, const char *name, struct sv_error *err)
{
	if (found->kind == CERTIFICATE)
		return sv_fail(err, SV_EXIT_FAILURE,
		               "take its key out with: openssl x509 -pubkey -noout -in FILE",
		               "%s is a certificate, not a key", name);
	if (found->kind == OPENSSH)
		return sv_fail(err, SV_EXIT_FAILURE,
		               "if it is RSA, convert a copy with: ssh-keygen -p -m PEM -f COPY",
		               "%s is in OpenSSH's own format", name);
	if (found->kind == LOCKED)
		return sv_fail(err, SV_EXIT_FAILURE,
		               "decrypt it with: openssl pkey -in FILE -out plain.pem",
		               "%s is encrypted with a passphrase", name);
	if (!found->key)
		return sv_fail(err, SV_EXIT_FAILURE, COPY_AGAIN, "%s holds no key that can be read",
		               name);
	if (found->has_rival)
		return sv_fail(err, SV_EXIT_FAILURE,
		               "put each in a file of its own, and name them all",
		               "%s holds more than one key", name);
	if (!EVP_PKEY_is_a(found->key, "RSA"))
		return sv_fail(err, SV_EXIT_FAILURE, MAKE_A_KEY,
		               "%s is not an RSA key for encryption", name);
	int bits = EVP_PKEY_get_bits(found->key);

	if (bits < SV_RSA_PEM_MIN_BITS || bits > SV_RSA_MAX_BITS)
		return sv_fail(err, SV_EXIT_FAILURE, MAKE_A_KEY,
		               "%s has %d bits, but an RSA key needs %d to %d", name, bits,
		               SV_RSA_PEM_MIN_BITS, SV_RSA_MAX_BITS);
	BIGNUM *third = NULL;

	if (!EVP_PKEY_get_bn_param(found->key, OSSL_PKEY_PARAM_RSA_FACTOR3, &third))
		return true;
	BN_clear_free(third);
	return sv_fail(err, SV_EXIT_FAILURE, MAKE_A_KEY, "%s has more than two primes", name);
}

static bool fail_unusable(const char *name, struct sv_error *err)
{
	return sv_fail(err, SV_EXIT_FAILURE, "check it with openssl pkey, or use another copy",
	               "%s is damaged: its numbers do not make a usable RSA key", name);
}

bool sv_rsa_public_from_pem(struct sv_rsa_public *key, const void *text, size_t len,
                            const char *name, struct sv_error *err)
{
	struct found found = find_key(text, len);
	bool done = check_found(&found, name, err) &&
	            (sv_rsa_public_from_evp(key, found.key) || fail_unusable(name, err));

	EVP_PKEY_free(found.key);
	ERR_clear_error();
	return done;
}

/* The private operation checks its own result, so one trial shows whether the numbers agree. */
static bool works(const struct sv_rsa_private *key)
{
	uint8_t block[SV_RSA_MAX_BYTES] = { 0, 2 };
	bool done = sv_rsa_private_op(key, block, block);

	sv_wipe(block, sizeof block);
	return done;
}

static bool take_private(struct sv_rsa_private *key, const struct found *found, const char *name,
                         struct sv_error *err)
{
	if (found->kind != PRIVATE)
		return sv_fail(err, SV_EXIT_FAILURE, "give the private key that belongs to it",
		               "%s is a public key, which cannot decrypt", name);
	if (sv_rsa_private_from_evp(key, found->key) && works(key))
		return true;
	sv_wipe(key, sizeof *key);
	return fail_unusable(name, err);
}

bool sv_rsa_private_from_pem(struct sv_rsa_private *key, const void *text, size_t len,
                             const char *name, struct sv_error *err)
{
	struct found found = find_key(text, len);
	bool done = check_found(&found, name, err) && take_private(key, &found, name, err);

	EVP_PKEY_free(found.key);
	ERR_clear_error();
	return done;
}
