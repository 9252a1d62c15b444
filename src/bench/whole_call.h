/* All the cryptography of one call in the default suite, in the manner of EEMBC's SecureMark-TLS:
 * the real handshake, key changes and packets, with no codec and no network. */
#pragma once

#include "base/error.h"
#include "bench/energy.h"

#define SV_CALL_MINUTES 3

enum sv_call_part {
	SV_CALL_HANDSHAKE,
	SV_CALL_REKEYING,
	SV_CALL_PACKETS,
	SV_CALL_PARTS
};

/* Figures are for one end: the mean of the caller's and the listener's. */
struct sv_call_cost {
	double ns[SV_CALL_PARTS], total_ns;
	double nanojoules; /* NaN without a meter */
	size_t bytes;      /* sealed and opened */
};

struct sv_call_timing {
	struct sv_call_cost software, accelerated; /* the portable kernels, and the defaults */
	struct sv_call_cost engine;                /* only if OpenSSL hands GCM to one */
	bool has_engine;
};

SV_MUST_USE bool sv_time_whole_call(struct sv_call_timing *timing, const struct sv_meter *meter,
                                    struct sv_error *err);
