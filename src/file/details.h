/* What a version 2 file tells its recipients alone: when it was made, what for and by whom. These
 * are sealed in the header, and the signature that they announce follows the last chunk. */
#pragma once

#include "file/recipient.h"

/* These numbers are stored. A signed file cannot be passed off as one of another purpose. */
enum sv_file_purpose {
	SV_PURPOSE_FILE = 0,
	SV_PURPOSE_MANIFEST = 1,
	SV_PURPOSE_MESSAGE = 2,
};

struct sv_signer {
	uint8_t call[SV_X25519_BYTES];
	uint8_t signing[SV_SIGNING_PUBLIC_BYTES];
	bool call_is_proven; /* its owner made the file, as only a svoice key can be shown */
};

/* All zeroes in version 1. */
struct sv_file_details {
	int64_t date;     /* in seconds since 1970, by its maker's clock */
	unsigned purpose; /* perhaps one from a later release */
	bool is_signed;
	struct sv_signer signer; /* a mere claim until the whole file has verified */
};

/* Whether the signer is the owner of `key`. */
bool sv_signer_is(const struct sv_signer *signer, const struct sv_public_key *key);

#define SV_SIGNER_TEXT_SIZE (sizeof "signing:" - 1 + SV_FINGERPRINT_TEXT_SIZE)

/* The signer's own fingerprint if that is proven, or else "signing:" and one of the signing key. */
void sv_signer_text(char text[static SV_SIGNER_TEXT_SIZE], const struct sv_signer *signer);

/* The sealed size. */
size_t sv_details_size(bool is_signed, size_t entry_count);

/* Writes the details of a file whose `entries` were made for `recipients`. `author` is NULL unless
 * it is signed. Fails for a recipient's key that no honest program makes. */
SV_MUST_USE bool sv_details_seal(uint8_t *sealed, const uint8_t key[static SV_GCM_KEY],
                                 const struct sv_file_details *details,
                                 const struct sv_identity *author, const struct sv_entry *entries,
                                 const struct sv_recipient *recipients, size_t count);

/* How a reader got the file key. */
struct sv_unwrapping {
	const struct sv_entry *entry;
	size_t index, entry_count;
	const struct sv_recipient_secret *secret;
};

/* Also checks that a signer made the file for this reader. `name` is the file's. */
SV_MUST_USE bool sv_details_open(struct sv_file_details *details, const uint8_t *sealed, size_t len,
                                 const uint8_t key[static SV_GCM_KEY],
                                 const struct sv_unwrapping *reader, const char *name,
                                 struct sv_error *err);

void sv_signature_seal(uint8_t sealed[static SV_FILE_SIGNATURE],
                       const uint8_t key[static SV_GCM_KEY], const struct sv_identity *author,
                       const uint8_t digest[static SV_FILE_DIGEST]);

SV_MUST_USE bool sv_signature_check(const uint8_t sealed[static SV_FILE_SIGNATURE],
                                    const uint8_t key[static SV_GCM_KEY],
                                    const struct sv_signer *signer,
                                    const uint8_t digest[static SV_FILE_DIGEST], const char *name,
                                    struct sv_error *err);
