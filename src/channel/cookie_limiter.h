/* Decides which HELLOs are worth public-key work. Under load only those with a cookie are,
 * which shows that their sender receives at its address, and each host then gets a share. */
#pragma once

#include "channel/parts.h"
#include "channel/rate.h"
#include "crypto/sha256/hmac.h"

#define SV_COOKIE_LIMITER_HOST_BUCKETS 1024

struct sv_cookie_limiter {
	struct sv_hmac_key key;
	struct sv_bucket without_cookie, with_cookie[2], hosts[SV_COOKIE_LIMITER_HOST_BUCKETS];
};

enum sv_cookie_verdict {
	SV_ADMITTED,
	SV_NEEDS_COOKIE,
	SV_OVER_LIMIT,
};

void sv_cookie_limiter_init(struct sv_cookie_limiter *limiter);

/* Those whose MAC shows that they know our key, or a pairing's, have a share that strangers cannot
 * use up. With SV_NEEDS_COOKIE, `wanted` is the cookie to send back. */
enum sv_cookie_verdict sv_cookie_limiter_admit(struct sv_cookie_limiter *limiter,
                                               const struct sv_path *from,
                                               const struct sv_part *part, bool knows_key,
                                               uint8_t wanted[static SV_COOKIE_BYTES], sv_time now);
