/* What one person gives another: a typed list of public keys, and its one-line text form. */
#pragma once

#include "base/error.h"
#include "crypto/ntru/ntru.h"
#include "keys/armour.h"
#include "keys/xwing_key.h"

#define SV_SIGNING_PUBLIC_BYTES 32
#define SV_FINGERPRINT_BYTES 16
#define SV_KEY_HASH_BYTES 32

#define SV_PUBLIC_KEY_PREFIX "svoice1:" /* of every version, so that 1.0 reads what it knows */

/* The longest typed lists that sv_public_key_encode() writes. */
#define SV_PUBLIC_KEY_V1_BYTES (3 * 3 + 2 * SV_X25519_BYTES + SV_NTRU_PUBLIC_BYTES)
#define SV_PUBLIC_KEY_BYTES_MAX                                                                    \
	(SV_PUBLIC_KEY_V1_BYTES + 3 * 3 + SV_MLKEM_PUBLIC_BYTES + SV_XWING_PUBLIC_BYTES +          \
	 SV_SIGNING_PUBLIC_BYTES)

/* Sizes of text, with the final NUL. */
#define SV_FINGERPRINT_TEXT_SIZE 40
#define SV_PUBLIC_KEY_TEXT_SIZE SV_ARMOUR_SIZE(SV_PUBLIC_KEY_PREFIX, SV_PUBLIC_KEY_BYTES_MAX)

/* Plain data. Each group of keys is whole or absent, and comes only with those before it. */
struct sv_public_key {
	uint8_t call[SV_X25519_BYTES]; /* two keys are one person if this is equal */

	bool has_file_keys;
	uint8_t file_x25519[SV_X25519_BYTES];
	uint8_t file_ntru[SV_NTRU_PUBLIC_BYTES];

	bool has_v2_keys; /* a peer who is saved with them is pinned to protocol 2 */
	uint8_t call_mlkem[SV_MLKEM_PUBLIC_BYTES];
	uint8_t file_xwing[SV_XWING_PUBLIC_BYTES];
	uint8_t signing[SV_SIGNING_PUBLIC_BYTES]; /* Ed25519 */
};

enum sv_key_match {
	SV_KEYS_SAME,
	SV_KEYS_FEWER,    /* those shown agree, but more are saved: 1.0 shows no version 2 keys */
	SV_KEYS_MORE,     /* those saved agree, and more are shown: the peer can be upgraded */
	SV_KEYS_CONFLICT, /* one call key, but another key differs: one of the two was altered */
	SV_KEYS_OTHER_PERSON,
};

enum sv_key_match sv_public_key_compare(const struct sv_public_key *saved,
                                        const struct sv_public_key *shown);
bool sv_public_key_same_person(const struct sv_public_key *a, const struct sv_public_key *b);

/* A hash of every key of a version 2 key. No fingerprint gives any of it away. */
void sv_public_key_hash(uint8_t hash[static SV_KEY_HASH_BYTES], const struct sv_public_key *key);

struct sv_fingerprint {
	uint8_t bytes[SV_FINGERPRINT_BYTES];
};

/* Covers the X25519 call key alone, so it is the same in every version. */
struct sv_fingerprint sv_fingerprint_of(const uint8_t call_key[static SV_X25519_BYTES]);
bool sv_fingerprint_equal(const struct sv_fingerprint *a, const struct sv_fingerprint *b);

/* Eight groups of four hexadecimal digits, joined by dashes. */
void sv_fingerprint_text(char text[static SV_FINGERPRINT_TEXT_SIZE],
                         const struct sv_fingerprint *fingerprint);

/* The same for a key's call key, for its version 1 file keys, and for every key of a version 2
 * key. */
void sv_public_key_fingerprint_text(char text[static SV_FINGERPRINT_TEXT_SIZE],
                                    const struct sv_public_key *key);
void sv_file_fingerprint_text(char text[static SV_FINGERPRINT_TEXT_SIZE],
                              const struct sv_public_key *key);
void sv_full_fingerprint_text(char text[static SV_FINGERPRINT_TEXT_SIZE],
                              const struct sv_public_key *key);

/* Writes the typed list of the keys up to `version` (1 or 2), and returns its length. */
size_t sv_public_key_encode(uint8_t list[static SV_PUBLIC_KEY_BYTES_MAX],
                            const struct sv_public_key *key, unsigned version);

/* Skips types that it does not know. Checks ML-KEM keys as FIPS 203 requires. */
SV_MUST_USE bool sv_public_key_decode(struct sv_public_key *key, const uint8_t *list, size_t len);

/* Appends to `list` the fields of `from` that belong to a later version, unless it has that type
 * already. Both are lists that can be decoded. False if there is no room. */
SV_MUST_USE bool sv_key_list_add_unknown(struct sv_key_list *list, const struct sv_key_list *from);

/* One word, with no line end: SV_PUBLIC_KEY_PREFIX, then the list and a checksum in base64. */
void sv_public_key_text(char text[static SV_PUBLIC_KEY_TEXT_SIZE], const struct sv_public_key *key);

/* Finds the one key in `text`, which may have other lines around it and may have been wrapped,
 * quoted or encoded by a mail program. `source` names the text in errors. */
SV_MUST_USE bool sv_public_key_parse(struct sv_public_key *key, const char *text,
                                     const char *source, struct sv_error *err);

/* The same, but gives the list as it came, with any types of a later version. */
SV_MUST_USE bool sv_public_key_find(struct sv_key_list *list, const char *text, const char *source,
                                    struct sv_error *err);
