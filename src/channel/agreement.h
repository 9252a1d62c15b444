/* How the terms of a call travel and are settled: the caller proposes, the listener decides, and
 * the caller checks the decision. */
#pragma once

#include "channel/handshake.h"

/* Each writes fields at `out` and returns their end. The suite is not NULL. */
uint8_t *sv_terms_put(uint8_t *out, const struct sv_terms *terms);
uint8_t *sv_suite_put(uint8_t *out, const struct sv_suite *suite);

/* NULL if the payload names none that we know. */
const struct sv_suite *sv_suite_take(const struct sv_payload *payload);

/* Whether a listener with these preferences takes `suite`, which may be NULL. */
bool sv_suite_acceptable(const struct sv_terms *preferences, const struct sv_suite *suite);

/* At the listener, for a proposal whose suite is acceptable. False if no terms suit both. */
SV_MUST_USE bool sv_terms_decide(struct sv_terms *agreed, const struct sv_terms *preferences,
                                 const struct sv_payload *proposal);

/* At the caller. False if the answer changes the suite or asks for more than was proposed. */
SV_MUST_USE bool sv_terms_accept(struct sv_terms *agreed, const struct sv_terms *proposed,
                                 const struct sv_payload *answer);
