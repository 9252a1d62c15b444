#include "channel/cookie_limiter.h"

#include <sodium.h>

#define COOKIE_PERIOD (120 * SV_SECOND)

static const struct sv_rate rate_without_cookie = { SV_SECOND / 20, 20 };
static const struct sv_rate rate_with_cookie = { SV_SECOND / 50, 20 };
static const struct sv_rate rate_per_host = { SV_SECOND / 10, 10 };

void sv_cookie_limiter_init(struct sv_cookie_limiter *gate)
{
	uint8_t secret[SV_SECRET_BYTES];

	memset(gate, 0, sizeof *gate);
	randombytes_buf(secret, sizeof secret);
	sv_hmac_key_init(&gate->key, secret, sizeof secret);
	sv_wipe(secret, sizeof secret);
}

static void mac_of(uint8_t mac[static SV_SHA256_LEN], const struct sv_cookie_limiter *gate,
                   sv_time now, const void *data, size_t len)
{
	sv_time period = now / COOKIE_PERIOD;
	struct sv_hmac hmac;

	sv_hmac_init(&hmac, &gate->key);
	sv_hmac_update(&hmac, &period, sizeof period);
	sv_hmac_update(&hmac, data, len);
	sv_hmac_final(&hmac, mac);
}

/* An IPv6 host has a whole /64 to choose from. The key hides who shares a bucket. */
static struct sv_bucket *host_bucket(struct sv_cookie_limiter *gate, const struct sv_address *host,
                                     sv_time now)
{
	uint8_t mac[SV_SHA256_LEN];

	mac_of(mac, gate, now, host->ip, sv_address_is_ipv4(host) ? sizeof host->ip : 8);
	return &gate->hosts[sv_load_be32(mac) % SV_COOKIE_LIMITER_HOST_BUCKETS];
}

enum sv_admission sv_cookie_limiter_admit(struct sv_cookie_limiter *gate,
                                          const struct sv_address *from,
                                          const uint8_t shown[static SV_COOKIE_BYTES],
                                          uint8_t wanted[static SV_COOKIE_BYTES], sv_time now)
{
	uint8_t mac[SV_SHA256_LEN];

	if (sv_bucket_take(&gate->without_cookie, rate_without_cookie, now))
		return SV_ADMITTED;
	mac_of(mac, gate, now, from, sizeof *from);
	if (sodium_memcmp(mac, shown, SV_COOKIE_BYTES) != 0) {
		memcpy(wanted, mac, SV_COOKIE_BYTES);
		return SV_NEEDS_COOKIE;
	}
	bool has_share = sv_bucket_take(host_bucket(gate, from, now), rate_per_host, now) &&
	                 sv_bucket_take(&gate->with_cookie, rate_with_cookie, now);

	return has_share ? SV_ADMITTED : SV_OVER_LIMIT;
}
