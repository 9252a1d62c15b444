/* The four words that two people compare aloud. */
#pragma once

#include "base/base.h"

#define SV_WORD_COUNT 4
#define SV_WORD_LETTERS_MAX 11
#define SV_WORDS_SIZE (SV_WORD_COUNT * (SV_WORD_LETTERS_MAX + 1))

/* Part of the protocol: neither the words nor their order may change. */
extern const char *const sv_word_list[256];

/* What the listener sends in message 2 to bind itself to `opening`. */
void sv_words_commit(uint8_t commitment[static 32], const uint8_t opening[static 32]);

/* Writes the words of a call, with spaces between them. */
void sv_words_derive(char words[static SV_WORDS_SIZE], const uint8_t handshake_hash[static 32],
                     const uint8_t opening[static 32]);
