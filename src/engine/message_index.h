/* A list of messages as it lies on a server: those that one of a pair offers, or those of which the
 * other gives a receipt. docs/protocol.md is the specification. No I/O. */
#pragma once

#include "base/base.h"

enum {
	SV_MESSAGE_ID_BYTES = 16,
	SV_MESSAGE_BYTES_MAX = 40 << 16,
	SV_MESSAGE_INDEX_MAX = 32,
	SV_MESSAGE_INDEX_KEY = 32,
	SV_MESSAGE_INDEX_BYTES = 24 + 16 + 2 + SV_MESSAGE_INDEX_MAX * (SV_MESSAGE_ID_BYTES + 4 + 8),
};

/* The start of the SHA-256 of the encrypted file. */
struct sv_message_id {
	uint8_t bytes[SV_MESSAGE_ID_BYTES];
};

struct sv_message_id sv_message_id_of(const uint8_t *bytes, size_t len);

/* Use it as sv_message_id_text(id).text. */
struct sv_message_id_text {
	char text[2 * SV_MESSAGE_ID_BYTES + 1];
};

struct sv_message_id_text sv_message_id_text(const struct sv_message_id *id);

struct sv_message_entry {
	struct sv_message_id id;
	size_t len;
	int64_t uploaded; /* in seconds since 1970 */
};

struct sv_message_index {
	struct sv_message_entry entries[SV_MESSAGE_INDEX_MAX];
	size_t count;
};

/* NULL if there is none. */
const struct sv_message_entry *sv_message_index_find(const struct sv_message_index *index,
                                                     const struct sv_message_id *id);

/* Does nothing if the index has it already, or is full. */
void sv_message_index_add(struct sv_message_index *index, const struct sv_message_entry *entry);

bool sv_message_index_equal(const struct sv_message_index *a, const struct sv_message_index *b);

void sv_message_index_seal(uint8_t sealed[static SV_MESSAGE_INDEX_BYTES],
                           const struct sv_message_index *index,
                           const uint8_t key[static SV_MESSAGE_INDEX_KEY]);

/* What does not verify, or is malformed, is an empty index. */
struct sv_message_index sv_message_index_open(const uint8_t *sealed, size_t len,
                                              const uint8_t key[static SV_MESSAGE_INDEX_KEY]);
