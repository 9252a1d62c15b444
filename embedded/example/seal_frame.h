/* An example of svoice_crypto.h: sealing a frame as svoice's aes-128-ctr suite does. */
#pragma once

#include "svoice_crypto.h"

#define FRAME_KEY_MATERIAL 96
#define FRAME_TAG 16

struct frame_key {
	struct svoice_aes cipher;
	struct svoice_hmac mac;
};

void frame_key_init(struct frame_key *key, const uint8_t material[FRAME_KEY_MATERIAL]);

/* Encrypts `len` bytes in place and writes FRAME_TAG bytes after them, which also cover `counter`
 * and `header`. Never seal twice with one key and counter. */
void seal_frame(const struct frame_key *key, uint64_t counter, const uint8_t *header,
                size_t header_len, uint8_t *frame, size_t len);
