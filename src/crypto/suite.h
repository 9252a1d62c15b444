/* The suites that --cipher names, and authenticated encryption under them, for call packets and
 * file chunks alike. docs/file-format.md gives the constructions. Nothing here allocates. */
#pragma once

#include "base/error.h"
#include "crypto/gcm/gcm.h"
#include "crypto/sha256/hmac.h"
#include "crypto/speedy/speedy.h"

/* These numbers are in stored files and on the wire: they never change. */
enum sv_suite_id {
	SV_SUITE_AES_256_GCM = 1,
	SV_SUITE_AES_128_CBC = 2,
	SV_SUITE_AES_128_CTR = 3,
	SV_SUITE_SPEEDY_7_192 = 4,
	SV_SUITE_NTRU = 5,
	SV_SUITE_RSA_2048 = 6,
	SV_SUITE_RSA_1024 = 7,
};

struct sv_suite {
	const char *name;
	enum sv_suite_id id;
	bool study;      /* not to be trusted with secrets: whoever uses it is warned */
	bool calls_only; /* adds a public-key step to each frame, which is the channel's work */
};

#define SV_SUITE_COUNT 7
#define SV_SUITE_DEFAULT (&sv_suites[0])

extern const struct sv_suite sv_suites[SV_SUITE_COUNT];

/* A NULL `name` gives the default. An unknown one gives NULL and an error that lists the names. */
const struct sv_suite *sv_suite_named(const char *name, struct sv_error *err);

/* NULL if there is none. */
const struct sv_suite *sv_suite_with_id(unsigned id);

/* 32 bytes each for the cipher, MAC and IV keys; a shorter key is the start of its 32. */
#define SV_SUITE_KEY_MATERIAL 96
#define SV_SUITE_TAG 16
#define SV_SUITE_OVERHEAD_MAX (SV_AES_BLOCK + SV_SUITE_TAG)

/* Plain data: it may be copied, and threads may share it. */
struct sv_suite_key {
	const struct sv_suite *suite;
	union {
		struct sv_gcm_key gcm;
		struct {
			struct sv_aes_key aes, iv;
		};
		struct sv_speedy speedy;
	};
	struct sv_hmac_key mac;
};

/* A calls-only suite gets its symmetric part: AES-256 in counter mode, and the HMAC. */
void sv_suite_key_init(struct sv_suite_key *key, const struct sv_suite *suite,
                       const uint8_t material[static SV_SUITE_KEY_MATERIAL]);

/* `len` and the tag; CBC first pads `len` with 1 to 16 bytes. */
size_t sv_suite_sealed_size(const struct sv_suite *suite, size_t len);

/* Encrypts `len` bytes (below 2 GiB) in place and appends the tag, which also covers `counter` and
 * `header`. `data` has room for the sealed size, which is returned. Never seal twice with one key
 * and counter. */
size_t sv_suite_seal(const struct sv_suite_key *key, uint64_t counter, const uint8_t *header,
                     size_t header_len, uint8_t *data, size_t len);

/* The reverse, in place. A failure releases no plaintext, but may destroy `data`: to try a second
 * key, keep a copy. */
SV_MUST_USE bool sv_suite_open(const struct sv_suite_key *key, uint64_t counter,
                               const uint8_t *header, size_t header_len, uint8_t *data,
                               size_t sealed_len, size_t *len);

/* The steps of seal and open in a counter-mode or calls-only suite, for building on: the key
 * stream, either way; the tag of `len` bytes, written after them; and its check, in constant time,
 * where `sealed_len` counts the tag. */
void sv_suite_xor(const struct sv_suite_key *key, uint64_t counter, uint8_t *data, size_t len);
void sv_suite_append_tag(const struct sv_suite_key *key, uint64_t counter, const uint8_t *header,
                         size_t header_len, uint8_t *data, size_t len);
SV_MUST_USE bool sv_suite_check_tag(const struct sv_suite_key *key, uint64_t counter,
                                    const uint8_t *header, size_t header_len, const uint8_t *data,
                                    size_t sealed_len);
