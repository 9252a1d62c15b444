#include "channel/cookie_limiter.h"

#include "channel/shared.h"

#define COOKIE_PERIOD (120 * SV_SECOND)

static const struct sv_rate rate_without_cookie = { SV_SECOND / 20, 20 };
static const struct sv_rate rate_with_cookie = { SV_SECOND / 50, 20 };
static const struct sv_rate rate_per_host = { SV_SECOND / 10, 10 };

void sv_cookie_limiter_init(struct sv_cookie_limiter *limiter)
{
	uint8_t secret[SV_SECRET_BYTES];

	memset(limiter, 0, sizeof *limiter);
	randombytes_buf(secret, sizeof secret);
	sv_hmac_key_init(&limiter->key, secret, sizeof secret);
	sv_wipe(secret, sizeof secret);
}

/* Of the transport and the first `len` bytes of the remote address. */
static void mac_of(uint8_t mac[static SV_SHA256_LEN], const struct sv_cookie_limiter *limiter,
                   const struct sv_path *from, size_t len, sv_time now)
{
	sv_time period = now / COOKIE_PERIOD;
	struct sv_hmac hmac;

	sv_hmac_init(&hmac, &limiter->key);
	sv_hmac_update(&hmac, &period, sizeof period);
	sv_hmac_update(&hmac, &from->transport, sizeof from->transport);
	sv_hmac_update(&hmac, &from->remote, len);
	sv_hmac_final(&hmac, mac);
}

/* An IPv6 host has a whole /64 to choose from; other transports name the sender outright. The key
 * hides who shares a bucket. */
static struct sv_bucket *host_bucket(struct sv_cookie_limiter *limiter, const struct sv_path *from,
                                     sv_time now)
{
	bool is_ipv6 = sv_path_is_udp(from) && !sv_address_is_ipv4(&from->remote);
	uint8_t mac[SV_SHA256_LEN];

	mac_of(mac, limiter, from, is_ipv6 ? 8 : sizeof from->remote.ip, now);
	return &limiter->hosts[sv_load_be32(mac) % SV_COOKIE_LIMITER_HOST_BUCKETS];
}

enum sv_cookie_verdict sv_cookie_limiter_admit(struct sv_cookie_limiter *limiter,
                                               const struct sv_path *from,
                                               const struct sv_part *part, bool knows_key,
                                               uint8_t wanted[static SV_COOKIE_BYTES], sv_time now)
{
	uint8_t mac[SV_SHA256_LEN];

	if (sv_bucket_take(&limiter->without_cookie, rate_without_cookie, now))
		return SV_ADMITTED;
	mac_of(mac, limiter, from, sizeof from->remote, now);
	if (sodium_memcmp(mac, part->cookie, part->cookie_len) != 0) {
		memcpy(wanted, mac, SV_COOKIE_BYTES);
		return SV_NEEDS_COOKIE;
	}
	bool has_share = sv_bucket_take(host_bucket(limiter, from, now), rate_per_host, now) &&
	                 sv_bucket_take(&limiter->with_cookie[knows_key], rate_with_cookie, now);

	return has_share ? SV_ADMITTED : SV_OVER_LIMIT;
}
