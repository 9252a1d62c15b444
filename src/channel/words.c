#include "channel/words.h"

#include <stdio.h>

#include "crypto/sha256/hkdf.h"

void sv_words_commit(uint8_t commitment[static 32], const uint8_t opening[static 32])
{
	static const char label[] = "svoice 1 commitment";
	struct sv_sha256 hash;

	sv_sha256_init(&hash);
	sv_sha256_update(&hash, label, sizeof label - 1);
	sv_sha256_update(&hash, opening, 32);
	sv_sha256_final(&hash, commitment);
}

void sv_words_derive(char words[static SV_WORDS_SIZE], const uint8_t handshake_hash[static 32],
                     const uint8_t opening[static 32])
{
	static const char label[] = "svoice 1 words";
	uint8_t picks[SV_WORD_COUNT];

	sv_hkdf(picks, sizeof picks, handshake_hash, 32, opening, 32, label, sizeof label - 1);
	snprintf(words, (size_t)SV_WORDS_SIZE, "%s %s %s %s", sv_word_list[picks[0]],
	         sv_word_list[picks[1]], sv_word_list[picks[2]], sv_word_list[picks[3]]);
}
