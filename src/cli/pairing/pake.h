/* The first step of pairing: CPace turns the code's words into a key, and each end takes one
 * attempt only. No I/O. */
#pragma once

#include "cli/pairing/code.h"
#include "crypto/cpace.h"

#define SV_PAKE_DATAGRAM_BYTES 69
#define SV_PAKE_KEY_BYTES 32

enum sv_pake_state {
	SV_PAKE_WAITING,
	SV_PAKE_KEYED, /* the joiner knows that the words agree; the maker only that they were tried
	                */
	SV_PAKE_WRONG,
};

/* Wipe it. */
struct sv_pake {
	enum sv_pake_state state;
	uint8_t key[SV_PAKE_KEY_BYTES];
	uint8_t outgoing[SV_PAKE_DATAGRAM_BYTES]; /* a joiner repeats it while it waits */

	bool is_maker;
	unsigned nameplate;
	uint8_t words[SV_PAIRING_WORDS], scalar[SV_CPACE_SCALAR_BYTES], session[16];
	struct sv_cpace_message joiner, maker;
};

void sv_pake_init(struct sv_pake *pake, const struct sv_pairing_code *code, bool is_maker);

/* Takes any bytes, and yields whether `outgoing` is to be sent in answer. */
bool sv_pake_take(struct sv_pake *pake, const uint8_t *bytes, size_t len);
