/* A pairing code: 4821-walrus-tulip-radio@HOST[:PORT]. No I/O. */
#pragma once

#include "channel/words.h"
#include "net/server.h"

#define SV_PAIRING_WORDS 3
#define SV_NAMEPLATES 10000
#define SV_PAIRING_CODE_SIZE                                                                       \
	(4 + SV_PAIRING_WORDS * (1 + SV_WORD_LETTERS_MAX) + 1 + SV_HOST_TEXT_SIZE)

/* Wipe it. */
struct sv_pairing_code {
	unsigned nameplate;              /* public: it alone says where the two meet */
	uint8_t words[SV_PAIRING_WORDS]; /* the password, as places in sv_word_list */
	bool has_server;                 /* if not, they meet on the LAN */
	struct sv_server server;
};

/* Leaves out the server's pin, which is too long to read aloud. */
void sv_pairing_code_write(char text[static SV_PAIRING_CODE_SIZE],
                           const struct sv_pairing_code *code);

/* Finds the code in `text`, whatever its capitals, separators and the words around it. */
SV_MUST_USE bool sv_pairing_code_read(struct sv_pairing_code *code, const char *text,
                                      struct sv_error *err);
