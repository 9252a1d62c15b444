/* Pacing: a token bucket, and a timer for sending again. Zeroed, a bucket is full. */
#pragma once

#include "channel/wire.h"

struct sv_rate {
	sv_time interval; /* between events, in the long run */
	int burst;
};

struct sv_bucket {
	sv_time full_at;
};

/* The earliest time at which a token can be had. */
static inline sv_time sv_bucket_due(const struct sv_bucket *bucket, struct sv_rate rate)
{
	return bucket->full_at - (rate.burst - 1) * rate.interval;
}

static inline bool sv_bucket_take(struct sv_bucket *bucket, struct sv_rate rate, sv_time now)
{
	if (now < sv_bucket_due(bucket, rate))
		return false;
	bucket->full_at = SV_MAX(bucket->full_at, now) + rate.interval;
	return true;
}

struct sv_resend {
	sv_time due, interval;
};

static inline void sv_resend_start(struct sv_resend *resend, sv_time interval, sv_time now)
{
	resend->interval = SV_CLAMP(interval, SV_RESEND_MIN, SV_RESEND_MAX);
	resend->due = now + resend->interval;
}

/* Backs off gently: a lossy link is likelier than one that a handshake congests. */
static inline bool sv_resend_is_due(struct sv_resend *resend, sv_time now)
{
	if (now < resend->due)
		return false;
	sv_resend_start(resend, resend->interval + resend->interval / 8, now);
	return true;
}
