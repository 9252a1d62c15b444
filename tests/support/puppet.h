/* A peer that has the keys and need not follow the rules: a test says what it sends. */
#pragma once

#include "channel/control.h"
#include "channel/epoch.h"
#include "world.h"

struct puppet {
	struct party *other;
	struct sv_identity *identity;
	struct sv_address address;
	struct sv_noise noise;
	uint32_t other_id;
	uint8_t opening[SV_SECRET_BYTES];
	struct sv_call_secrets secrets;
	struct sv_control control;
};

/* Calls a listener, with these fields in message 3. NULL fields are an honest proposal of `terms`.
 */
void puppet_call(struct puppet *puppet, struct party *listener, const struct sv_terms *terms,
                 const uint8_t *fields, size_t len);

/* Has `caller` dial, and takes the call as far as message 3. */
void puppet_listen(struct puppet *puppet, struct party *caller);

/* A listener's next two steps. */
void puppet_ring(struct puppet *puppet);
void puppet_answer(struct puppet *puppet, const struct sv_terms *terms);

/* Seals and sends any control plaintext: kind, number, fields. */
void puppet_send_control(struct puppet *puppet, const uint8_t *plain, size_t len);

/* Seals and sends any contents under a symmetric suite. The counter is below 2^16. */
void puppet_send_voice(struct puppet *puppet, const struct sv_suite *suite, uint32_t counter,
                       const uint8_t *contents, size_t len);

void puppet_free(struct puppet *puppet);
