#include "file/details.h"

#include <sodium.h>
#include <stdio.h>
#include <string.h>

#include "base/bytes.h"

enum {
	PURPOSE_AT = 8,
	ALGORITHM_AT = 9,
	SIGNER_AT = 10,
	SIGNER_BYTES = SV_X25519_BYTES + SV_SIGNING_PUBLIC_BYTES,
	PROOFS_AT = SIGNER_AT + SIGNER_BYTES,
	PROOF = 16,

	UNSIGNED = 0,
	ED25519 = 1,

	DETAILS_NONCE = 0,
	SIGNATURE_NONCE = 1,
};

_Static_assert(PROOFS_AT + SV_FILE_RECIPIENTS_MAX * PROOF + SV_GCM_TAG <= SV_FILE_DETAILS_MAX,
               "the details fit");
_Static_assert(crypto_sign_BYTES + SV_GCM_TAG == SV_FILE_SIGNATURE, "the signature fits");

static const char proof_label[] = "svoice file 2 recipient";
static const char signature_label[] = "svoice file 2 signature";

struct signed_message {
	char label[sizeof signature_label - 1];
	uint8_t call[SV_X25519_BYTES];
	uint8_t signing[SV_SIGNING_PUBLIC_BYTES];
	uint8_t digest[SV_FILE_DIGEST];
};

bool sv_signer_is(const struct sv_signer *signer, const struct sv_public_key *key)
{
	if (memcmp(signer->call, key->call, sizeof key->call) != 0)
		return false;
	return key->has_v2_keys ? memcmp(signer->signing, key->signing, sizeof key->signing) == 0
	                        : signer->call_is_proven;
}

void sv_signer_text(char text[static SV_SIGNER_TEXT_SIZE], const struct sv_signer *signer)
{
	bool is_proven = signer->call_is_proven;
	struct sv_fingerprint fingerprint =
		sv_fingerprint_of(is_proven ? signer->call : signer->signing);
	char digits[SV_FINGERPRINT_TEXT_SIZE];

	sv_fingerprint_text(digits, &fingerprint);
	snprintf(text, SV_SIGNER_TEXT_SIZE, "%s%s", is_proven ? "" : "signing:", digits);
}

size_t sv_details_size(bool is_signed, size_t entry_count)
{
	return (is_signed ? PROOFS_AT + entry_count * PROOF : SIGNER_AT) + SV_GCM_TAG;
}

static void seal(uint8_t *bytes, size_t len, const uint8_t *key, uint8_t nonce_end)
{
	const uint8_t nonce[SV_GCM_NONCE] = { [SV_GCM_NONCE - 1] = nonce_end };
	struct sv_gcm_key gcm;

	sv_gcm_init(&gcm, key);
	sv_gcm_seal(&gcm, bytes, bytes, len, NULL, 0, nonce);
	sv_gcm_wipe(&gcm);
}

static bool unseal(uint8_t *plain, const uint8_t *sealed, size_t len, const uint8_t *key,
                   uint8_t nonce_end)
{
	const uint8_t nonce[SV_GCM_NONCE] = { [SV_GCM_NONCE - 1] = nonce_end };
	struct sv_gcm_key gcm;

	sv_gcm_init(&gcm, key);

	bool opened = sv_gcm_open(&gcm, plain, sealed, len, NULL, 0, nonce);
	sv_gcm_wipe(&gcm);
	return opened;
}

/* One end of the agreement between the signer's call key and a recipient's, and the recipient's
 * keys. A passphrase has none of these. */
struct addressee {
	const uint8_t *own_secret, *other_public;
	const struct sv_public_key *key;
	const struct sv_rsa_public *rsa;
};

static void add_keys(struct sv_hmac *hmac, const struct addressee *to, unsigned entry_type)
{
	uint8_t modulus[SV_RSA_MAX_BYTES];

	if (to->rsa) {
		sv_rsa_export_modulus(modulus, to->rsa);
		sv_hmac_update(hmac, modulus, to->rsa->bytes);
	}
	if (!to->key)
		return;
	sv_hmac_update(hmac, to->key->call, sizeof to->key->call);
	if (entry_type == SV_ENTRY_XWING) {
		sv_hmac_update(hmac, to->key->file_xwing, sizeof to->key->file_xwing);
	} else {
		sv_hmac_update(hmac, to->key->file_x25519, sizeof to->key->file_x25519);
		sv_hmac_update(hmac, to->key->file_ntru, sizeof to->key->file_ntru);
	}
}

/* Names a recipient under the signature. It is keyed, so that it tells the other recipients
 * nothing, and so that it proves the signer's call key, which is what a fingerprint covers. */
static bool make_proof(uint8_t proof[static PROOF], const uint8_t signer[static SIGNER_BYTES],
                       const struct sv_entry *entry, const struct addressee *to)
{
	uint8_t shared[SV_X25519_BYTES] = { 0 }, mac[SV_SHA256_LEN];
	struct sv_hmac_key key;
	struct sv_hmac hmac;

	if (to->key && crypto_scalarmult(shared, to->own_secret, to->other_public) != 0)
		return false;
	sv_hmac_key_init(&key, shared, sizeof shared);
	sv_hmac_init(&hmac, &key);
	sv_hmac_update(&hmac, proof_label, sizeof proof_label - 1);
	sv_hmac_update(&hmac, signer, SIGNER_BYTES);
	sv_hmac_update(&hmac, entry->body, entry->len);
	add_keys(&hmac, to, entry->type);
	sv_hmac_final(&hmac, mac);
	memcpy(proof, mac, PROOF);
	sv_hmac_key_wipe(&key);
	sv_wipe(shared, sizeof shared);
	return true;
}

static struct addressee as_author(const struct sv_identity *author, const struct sv_recipient *to)
{
	if (to->type == SV_RECIPIENT_HYBRID)
		return (struct addressee){ author->call_secret, to->hybrid.call, &to->hybrid,
			                   NULL };
	return (struct addressee){ .rsa = to->type == SV_RECIPIENT_RSA ? &to->rsa : NULL };
}

static struct addressee as_reader(const struct sv_recipient_secret *secret, const uint8_t *signer)
{
	if (secret->type == SV_RECIPIENT_HYBRID)
		return (struct addressee){ secret->identity->call_secret, signer,
			                   &secret->identity->public_key, NULL };
	return (struct addressee){ .rsa = secret->type == SV_RECIPIENT_RSA
		                                  ? &secret->rsa->public_key
		                                  : NULL };
}

bool sv_details_seal(uint8_t *sealed, const uint8_t key[static SV_GCM_KEY],
                     const struct sv_file_details *details, const struct sv_identity *author,
                     const struct sv_entry *entries, const struct sv_recipient *recipients,
                     size_t count)
{
	uint8_t *signer = sealed + SIGNER_AT;

	sv_store_be64(sealed, (uint64_t)details->date);
	sealed[PURPOSE_AT] = (uint8_t)details->purpose;
	sealed[ALGORITHM_AT] = author ? ED25519 : UNSIGNED;
	if (author) {
		memcpy(signer, author->public_key.call, SV_X25519_BYTES);
		memcpy(signer + SV_X25519_BYTES, author->public_key.signing,
		       SV_SIGNING_PUBLIC_BYTES);
	}
	for (size_t i = 0; author && i < count; i++) {
		struct addressee to = as_author(author, &recipients[i]);

		if (!make_proof(sealed + PROOFS_AT + i * PROOF, signer, &entries[i], &to))
			return false;
	}
	seal(sealed, sv_details_size(author != NULL, count) - SV_GCM_TAG, key, DETAILS_NONCE);
	return true;
}

static bool read_signer(struct sv_signer *signer, const uint8_t *plain,
                        const struct sv_unwrapping *reader)
{
	struct addressee to = as_reader(reader->secret, plain + SIGNER_AT);
	uint8_t proof[PROOF];

	memcpy(signer->call, plain + SIGNER_AT, sizeof signer->call);
	memcpy(signer->signing, plain + SIGNER_AT + sizeof signer->call, sizeof signer->signing);
	signer->call_is_proven = to.key != NULL;
	return make_proof(proof, plain + SIGNER_AT, reader->entry, &to) &&
	       sodium_memcmp(proof, plain + PROOFS_AT + reader->index * PROOF, PROOF) == 0;
}

bool sv_details_open(struct sv_file_details *details, const uint8_t *sealed, size_t len,
                     const uint8_t key[static SV_GCM_KEY], const struct sv_unwrapping *reader,
                     const char *name, struct sv_error *err)
{
	static const char remedy[] = "do not trust it; ask its author for a copy made for you";
	uint8_t plain[SV_FILE_DETAILS_MAX];

	if (len < sv_details_size(false, 0) || len > sizeof plain ||
	    !unseal(plain, sealed, len, key, DETAILS_NONCE))
		return sv_fail(err, SV_EXIT_AUTH, remedy,
		               "%s has been tampered with: its details do not verify", name);
	if (plain[ALGORITHM_AT] > ED25519)
		return sv_fail(err, SV_EXIT_FAILURE, "upgrade svoice",
		               "%s has a signature (algorithm %u) that is newer than this svoice",
		               name, plain[ALGORITHM_AT]);
	*details = (struct sv_file_details){ .date = (int64_t)sv_load_be64(plain),
		                             .purpose = plain[PURPOSE_AT],
		                             .is_signed = plain[ALGORITHM_AT] == ED25519 };
	if (len == sv_details_size(details->is_signed, reader->entry_count) &&
	    (!details->is_signed || read_signer(&details->signer, plain, reader)))
		return true;
	return sv_fail(err, SV_EXIT_AUTH, remedy,
	               "%s was not signed for you: someone has forged or forwarded it", name);
}

static struct signed_message message_of(const uint8_t *call, const uint8_t *signing,
                                        const uint8_t *digest)
{
	struct signed_message message;

	memcpy(message.label, signature_label, sizeof message.label);
	memcpy(message.call, call, sizeof message.call);
	memcpy(message.signing, signing, sizeof message.signing);
	memcpy(message.digest, digest, sizeof message.digest);
	return message;
}

void sv_signature_seal(uint8_t sealed[static SV_FILE_SIGNATURE],
                       const uint8_t key[static SV_GCM_KEY], const struct sv_identity *author,
                       const uint8_t digest[static SV_FILE_DIGEST])
{
	struct signed_message message =
		message_of(author->public_key.call, author->public_key.signing, digest);

	crypto_sign_detached(sealed, NULL, (const uint8_t *)&message, sizeof message,
	                     author->signing_secret);
	seal(sealed, crypto_sign_BYTES, key, SIGNATURE_NONCE);
}

bool sv_signature_check(const uint8_t sealed[static SV_FILE_SIGNATURE],
                        const uint8_t key[static SV_GCM_KEY], const struct sv_signer *signer,
                        const uint8_t digest[static SV_FILE_DIGEST], const char *name,
                        struct sv_error *err)
{
	struct signed_message message = message_of(signer->call, signer->signing, digest);
	uint8_t signature[crypto_sign_BYTES];

	if (!unseal(signature, sealed, SV_FILE_SIGNATURE, key, SIGNATURE_NONCE))
		return sv_fail(err, SV_EXIT_AUTH,
		               "get another copy, or recover it unsigned with svoice decrypt "
		               "--salvage",
		               "%s is damaged in its signature, its last %d bytes", name,
		               SV_FILE_SIGNATURE);
	return crypto_sign_verify_detached(signature, (const uint8_t *)&message, sizeof message,
	                                   signer->signing) == 0 ||
	       sv_fail(err, SV_EXIT_AUTH, "do not trust it; ask its author for another copy",
	               "%s has a false signature: someone who can open it has changed it", name);
}
