/* What one person gives another: a typed list of public keys, and its one-line text form. */
#pragma once

#include "base/error.h"
#include "crypto/ntru/ntru.h"

#define SV_X25519_BYTES 32
#define SV_FINGERPRINT_BYTES 16

/* Sizes of text, with the final NUL. */
#define SV_FINGERPRINT_TEXT_SIZE 40
#define SV_PUBLIC_KEY_TEXT_SIZE 1360

/* The longest typed list that sv_public_key_encode() writes. */
#define SV_PUBLIC_KEY_BYTES_MAX (3 * 3 + 2 * SV_X25519_BYTES + SV_NTRU_PUBLIC_BYTES)

#define SV_PUBLIC_KEY_PREFIX "svoice1:"

struct sv_public_key {
	uint8_t call[SV_X25519_BYTES]; /* the identity: two keys are one person if this is equal */
	bool has_file_keys;            /* false for one who takes calls but no files */
	uint8_t file_x25519[SV_X25519_BYTES];
	uint8_t file_ntru[SV_NTRU_PUBLIC_BYTES];
};

/* Covers the call identity alone, so that other types of key can be added. */
struct sv_fingerprint {
	uint8_t bytes[SV_FINGERPRINT_BYTES];
};

struct sv_fingerprint sv_fingerprint_of(const uint8_t call_key[static SV_X25519_BYTES]);
bool sv_fingerprint_equal(const struct sv_fingerprint *a, const struct sv_fingerprint *b);

/* Eight groups of four hexadecimal digits, joined by dashes. */
void sv_fingerprint_text(char text[static SV_FINGERPRINT_TEXT_SIZE],
                         const struct sv_fingerprint *fingerprint);

/* The same for a key's fingerprint. */
void sv_public_key_fingerprint_text(char text[static SV_FINGERPRINT_TEXT_SIZE],
                                    const struct sv_public_key *key);

/* A second fingerprint, of the file keys, for a key that has them and came by an unsafe way. */
void sv_file_fingerprint_text(char text[static SV_FINGERPRINT_TEXT_SIZE],
                              const struct sv_public_key *key);

bool sv_public_key_same_person(const struct sv_public_key *a, const struct sv_public_key *b);

/* The typed list. Encoding returns its length; decoding skips types that it does not know. */
size_t sv_public_key_encode(uint8_t list[static SV_PUBLIC_KEY_BYTES_MAX],
                            const struct sv_public_key *key);
SV_MUST_USE bool sv_public_key_decode(struct sv_public_key *key, const uint8_t *list, size_t len);

/* One word, with no line end: SV_PUBLIC_KEY_PREFIX, then the list and a checksum in base64. */
void sv_public_key_text(char text[static SV_PUBLIC_KEY_TEXT_SIZE], const struct sv_public_key *key);

/* Reads the key that `text` starts with, and returns its end; NULL if it is damaged. */
SV_MUST_USE const char *sv_public_key_read(struct sv_public_key *key, const char *text);

/* Finds the one key in `text`, which may have other lines around it and may have been wrapped or
 * quoted by a mail program. `source` names the text in errors. */
SV_MUST_USE bool sv_public_key_parse(struct sv_public_key *key, const char *text,
                                     const char *source, struct sv_error *err);

/* The same from a file, or from standard input if `path` is "-". */
SV_MUST_USE bool sv_public_key_load(struct sv_public_key *key, const char *path,
                                    struct sv_error *err);
