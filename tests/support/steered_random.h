/* Takes the place of libsodium's generator, so that keys and handshakes repeat exactly. */
#pragma once

#include "base/prng.h"

/* Starts libsodium. From now on random bytes come from `prng`, which must stay in place. */
void steered_random_use(struct sv_prng *prng);

/* The next `len` random bytes are these, which must stay in place until they are drawn. */
void steered_random_feed(const uint8_t *bytes, size_t len);
