/* A peer that has the keys and need not follow the rules: a test says what it sends. It speaks the
 * highest version that its world does, as a stranger. */
#pragma once

#include "channel/control.h"
#include "channel/packet.h"
#include "world.h"

struct puppet {
	struct party *other;
	struct sv_identity *identity;
	struct sv_address address;
	unsigned protocol;
	struct sv_handshake handshake;
	struct sv_call_secrets secrets;
	struct sv_control control;
	uint32_t numbered; /* messages or segments so far */
};

/* Calls a listener, with these fields in CONFIRM. NULL fields are an honest proposal of `terms`. */
void puppet_call(struct puppet *puppet, struct party *listener, const struct sv_terms *terms,
                 const uint8_t *fields, size_t len);

/* Has `caller` dial, and takes the call as far as CONFIRM. */
void puppet_listen(struct puppet *puppet, struct party *caller);

/* A listener's next two steps, and what version 2 has either end send after the answer. */
void puppet_ring(struct puppet *puppet);
void puppet_answer(struct puppet *puppet, const struct sv_terms *terms);
void puppet_send_key(struct puppet *puppet);

/* Sends the next message, or any control plaintext. */
void puppet_send_message(struct puppet *puppet, unsigned type, const uint8_t *bytes, size_t len);
void puppet_send_control(struct puppet *puppet, const uint8_t *plain, size_t len);

/* Seals and sends any contents under a symmetric suite, in a call of speech. */
void puppet_send_voice(struct puppet *puppet, const struct sv_suite *suite, uint32_t counter,
                       const uint8_t *contents, size_t len);

void puppet_free(struct puppet *puppet);
